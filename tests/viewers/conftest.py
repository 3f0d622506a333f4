import sys
from pathlib import Path

import kinds
import pytest
from tool.conftest import Tool


@pytest.fixture(scope="session")
def apio(build):
    return Tool(build / "bin/apio")


@pytest.fixture(scope="session")
def solve(mpirun, tmp_path_factory):
    """Runs a function on some ranks, each with a solver.Job, and gives the job's directory."""

    def run(ranks, function, directory=None, **options):
        directory = directory or tmp_path_factory.mktemp(function.__name__)
        program = Path(__file__).with_name("solver.py")
        words = [sys.executable, "-B", program, function.__module__, function.__name__, directory]
        run.output = mpirun(ranks, *words, **options)
        return directory

    return run


@pytest.fixture(scope="session")
def every_kind(solve):
    return solve(2, kinds.write_all)
