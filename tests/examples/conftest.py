import pytest
from solver_output import read_snapshots


@pytest.fixture(scope="session")
def solve(build, mpirun, tmp_path_factory):
    """Runs a case with no pictures, in a new directory unless given one. Gives its snapshots."""

    def run(case, *flags, ranks=1, output=None):
        output = output or tmp_path_factory.mktemp(case)
        mpirun(ranks, build / "bin" / case, "--output", output, "--no-pictures", *flags)
        assert not (output / "pictures").exists()
        return read_snapshots(output)

    return run
