"""Runs programs/sample_solver.c."""

import re

import pytest


class Run:
    """A finished job and its stream's directory."""

    def __init__(self, result, directory):
        self.status = result.returncode
        self.output = result.stdout + result.stderr
        self.directory = directory

    def file(self, step):
        return self.directory / f"step-{step:010}.h5"

    def steps(self):
        return sorted(int(path.stem[5:]) for path in self.directory.glob("step-*.h5"))

    def errors(self, rank):
        """The calls that failed on a rank, as (call, code)."""
        found = re.findall(rf"rank {rank}: (\w+) returned (\d+)", self.output)
        return [(call, int(code)) for call, code in found]


@pytest.fixture(scope="session")
def solve(build, mpirun, tmp_path_factory):
    def run(options="", twist="", ranks=2, directory=None, **arguments):
        directory = directory or tmp_path_factory.mktemp("run") / "results"
        solver = build / "tests/bin/sample_solver"
        return Run(mpirun(ranks, solver, directory, options, twist, **arguments), directory)

    return run
