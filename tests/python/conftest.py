"""./dev python runs these tests from a copy, against the installed package."""

import os
import sys
from pathlib import Path

import pytest

# A job that a test starts must not see what MPI_Init adds to this process's environment. Python's
# copy, which the fixtures pass on, does not have it.
os.environ.setdefault("OMPI_MCA_ess_singleton_isolated", "1")


@pytest.fixture
def job(mpirun, tmp_path):
    """Runs a script of this folder in the test's directory."""

    def run(ranks, script, *words, **options):
        path = Path(__file__).parent / script
        return mpirun(ranks, sys.executable, "-B", path, *words, cwd=tmp_path, **options)

    return run
