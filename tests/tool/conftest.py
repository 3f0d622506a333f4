"""Runs the apio tool, on snapshots that known_solver.c writes."""

import json
import resource
import shutil
import subprocess
from pathlib import Path

import pytest


class Tool:
    def __init__(self, path):
        self.path = path

    def __call__(self, *words, status=0, memory=256 << 20):
        """Every call has little memory, so a huge allocation shows as another message."""
        result = subprocess.run(
            [self.path, *map(str, words)],
            capture_output=True,
            text=True,
            timeout=60,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (memory, memory)),
        )
        output = result.stdout + result.stderr
        assert result.returncode == status, output
        assert "out of memory" not in output
        return result.stdout if "--json" in words else output

    def json(self, *words, **arguments):
        return json.loads(self(*words, "--json", **arguments))


@pytest.fixture(scope="session")
def apio(build):
    return Tool(build / "bin/apio")


@pytest.fixture(scope="session")
def solve(build, mpirun, tmp_path_factory):
    """Returns the stream's directory."""

    def run(ranks, action="write", options="", rows=4, directory=None):
        directory = directory or tmp_path_factory.mktemp("run") / "results"
        mpirun(ranks, build / "tests/bin/known_solver", directory, options, rows, action)
        return directory

    return run


@pytest.fixture(scope="session")
def sound(solve):
    return solve(3)


@pytest.fixture
def copy(sound, tmp_path):
    return Path(shutil.copytree(sound, tmp_path / "copy"))
