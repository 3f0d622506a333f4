import tempfile

import pytest

pytest.register_assert_rewrite("driven")

from driven import Job  # noqa: E402
from placing import TURNS, mpiexec  # noqa: E402
from waiting import PATIENCE  # noqa: E402


@pytest.fixture
def results(tmp_path):
    return tmp_path.resolve() / "disk" / "results"


@pytest.fixture
def scratch():
    """The environment that keeps MPI's own files together: a killed mpiexec cannot remove them."""
    with tempfile.TemporaryDirectory() as place:
        yield {"TMPDIR": place, "OMPI_MCA_btl_vader_backing_directory": place}


@pytest.fixture
def launch(build, results, scratch):
    """Starts jobs on `results`, and ends what is left of them after the test.

    `odd_disk` is the environment for programs/odd_disk.c, `wrapper` goes before mpiexec, `flags`
    after it, and `prefix` before the solver. On a shared file system, each job has its rank 0 on
    the other node than the job before, unless `only_on` names one node for all of its ranks.
    """
    jobs = []
    results.parent.mkdir()
    scratch["MPIEXEC_TIMEOUT"] = str(PATIENCE)

    def start(
        options="",
        ranks=2,
        odd_disk=None,
        wrapper=(),
        flags=(),
        prefix=(),
        opened=True,
        only_on=None,
    ):
        command = [*wrapper, *mpiexec(ranks, only_on or next(TURNS), not only_on), *flags]
        if odd_disk is not None:
            command += ["env", f"LD_PRELOAD={build}/tests/bin/libodd_disk.so"]
            command += [
                f"{key}={value}" for key, value in {"ODD_DISK": results, **odd_disk}.items()
            ]
        job = Job([*command, *prefix, build / "tests/bin/driven_solver", results, options], scratch)
        jobs.append(job)
        job.ranks = job.read_processes()
        if opened:
            job.do("open")
        return job

    yield start
    for job in jobs:
        job.dispose()
