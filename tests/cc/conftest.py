"""A scratch project that is built by apio-cc and real compilers."""

import os
import re
import subprocess

import pytest
from placement import STOPWATCH

# Takes libapio's place in a program, to print each call with the array's first number.
SPY = r"""
#include <stdio.h>
int apio_iwait(const void* data) { return printf("FU%g ", *(const double*)data); }
int apio_iwrite(const void* data) { return printf("LU%g ", *(const double*)data); }
"""


class Project:
    def __init__(self, root, scratch, tool, spy):
        self.root = root
        self.scratch = scratch
        self.tool = tool
        self.spy = spy

    def write(self, files):
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())

    def read(self, name):
        return (self.root / name).read_bytes()

    def run(self, *command, check=True, env=None, stdin=""):
        result = subprocess.run(
            [str(word) for word in command],
            cwd=self.root,
            env={**os.environ, "LC_ALL": "C", "TMPDIR": str(self.scratch), **(env or {})},
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=300,
        )
        assert not check or result.returncode == 0, result.stdout + result.stderr
        assert not list(self.scratch.glob("apio-cc-*")), "temporary files were left"
        return result

    def cc(self, *arguments, **options):
        return self.run(self.tool, *arguments, **options)

    def trace(self, *arguments, **options):
        """Builds and runs a program, and returns what it and its directives print."""
        self.cc(*arguments, "-x", "none", self.spy, "-o", "program", **options)
        return self.run("./program").stdout.strip()


@pytest.fixture(scope="session")
def spy(tmp_path_factory):
    path = tmp_path_factory.mktemp("spy") / "spy.o"
    subprocess.run(["gcc", "-xc", "-c", "-", "-o", path], input=SPY, text=True, check=True)
    return path


@pytest.fixture(scope="session")
def stopwatch(tmp_path_factory):
    path = tmp_path_factory.mktemp("stopwatch") / "stopwatch.o"
    subprocess.run(["gcc", "-xc", "-c", "-", "-o", path], input=STOPWATCH, text=True, check=True)
    return [path, *(f"-Wl,--wrap={name}" for name in re.findall(r"__wrap_(\w+)", STOPWATCH))]


@pytest.fixture
def project(tmp_path, build, spy):
    root, scratch = tmp_path / "project", tmp_path / "temporary files"
    root.mkdir()
    scratch.mkdir()
    return Project(root, scratch, build / "bin" / "apio-cc", spy)
