"""Runs the apio tool, on snapshots that known_solver.c writes."""

import json
import os
import re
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


@pytest.fixture(scope="session")
def mesh_solver(build, mpirun):
    """Runs mesh_solver.c, and returns the stream's directory."""

    def run(directory, commands, ranks=2, options="", side=12, shift=0):
        program = build / "tests/bin/mesh_solver"
        # A numbered list would restore only on as many ranks.
        env = {"NO_NUMBERED_LIST": "1", "SHIFT": str(shift)}
        mpirun(ranks, program, directory, options, side, *commands.split(), env=env)
        return directory

    return run


@pytest.fixture(scope="session")
def meshed(mesh_solver, tmp_path_factory):
    """Steps 1 and 2, with every kind of mesh."""
    return mesh_solver(tmp_path_factory.mktemp("meshed") / "results", "w1 w2", ranks=3)


@pytest.fixture
def paused_job(build):
    """Starts mesh_solver.c. `job.paused()` waits for its next `p`, and `job.go()` ends that."""
    jobs = []

    def start(directory, commands, options=""):
        program = build / "tests/bin/mesh_solver"
        job = subprocess.Popen(
            [os.environ["MPIEXEC"], "-n", "2", program, directory, options, "6", *commands.split()],
            env={**os.environ, "MPIEXEC_TIMEOUT": "120"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

        def paused():
            assert job.stdout.readline() == "paused\n"

        job.paused = paused
        job.go = lambda: print(file=job.stdin, flush=True)
        jobs.append(job)
        return job

    yield start
    for job in jobs:
        job.communicate(timeout=130)


@pytest.fixture(scope="session")
def stumble(apio, build):
    """Runs the tool under stumble.c. Returns its status, and its calls as (kind, path)."""

    def run(fault, *words):
        result = subprocess.run(
            [apio.path, *map(str, words)],
            env={**os.environ, "LD_PRELOAD": build / "tests/bin/libstumble.so", "STUMBLE": fault},
            capture_output=True,
            text=True,
            timeout=60,
        )
        return result.returncode, re.findall(r"^call: (\S+) (.*)$", result.stderr, re.MULTILINE)

    return run
