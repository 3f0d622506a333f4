"""Whole MPI jobs."""

import subprocess
from pathlib import Path

import apio
import numpy as np
import pytest


def test_a_solver_restarts_on_other_ranks(job, tmp_path):
    job(2, "heat.py", "whole", 40)
    job(1, "heat.py", "pieces", 20)
    job(2, "heat.py", "pieces", 40)
    whole = apio.open(tmp_path / "whole")
    assert whole.identical(apio.open(tmp_path / "pieces"))
    assert whole.step.values.tolist() == [10, 20, 30, 40]
    assert (whole["T"].dims, whole["T"].units) == (("time", "y", "x"), "K")
    assert (np.diff(whole["T"].max(["x", "y"])) < 0).all()
    subprocess.run(["apio", "verify", tmp_path / "whole"], check=True)


def test_the_package_is_the_installed_one():
    folder = Path(apio.__file__).parent
    assert folder.parent.name == "site-packages"
    assert {"py.typed", "_capi.pyi", "libapio-python.so"} <= {p.name for p in folder.iterdir()}


@pytest.mark.parametrize(("ranks", "first"), [(1, 0), (2, 100)])
def test_any_array_is_stored_as_numpy_indexes_it(job, tmp_path, ranks, first):
    job(ranks, "programs/strides.py", first, first + 40)
    assert len(list(tmp_path.glob("seed-*"))) == 40


def test_a_job_needs_no_mpi4py(job, tmp_path):
    job(2, "programs/no_mpi4py.py")
    assert apio.open(tmp_path / "out")["rank"].values.tolist() == [[0, 1]]


def stored(directory):
    series = apio.open(directory / "out")
    assert (series.p == series.step).all() and series.p.shape[1] == 8
    return series.step.values.tolist()


@pytest.mark.parametrize(
    ("scene", "steps"),
    [
        ("retry", [2, 4]),
        ("one_leaves", [2]),
        ("all_leave", [1, 2]),
        ("never_closed", [1, 2]),
        ("finalized_first", [1, 2]),
        ("one_bad_argument", [1, 2]),
        ("gil", [1, 2]),
        ("subfiles", [1, 2]),
        ("io_rank", [1, 2]),
    ],
)
def test_the_job_ends_with_its_snapshots(job, tmp_path, scene, steps):
    job(3 if scene == "io_rank" else 2, "programs/ranks.py", scene, timeout=60)
    assert stored(tmp_path) == steps


@pytest.mark.parametrize(
    ("scene", "cause"), [("others_go_on", "it diverged"), ("one_skips_a_step", "ranks disagree")]
)
def test_an_exception_on_one_rank_hangs_nobody(job, tmp_path, scene, cause):
    result = job(2, "programs/ranks.py", scene, check=False, timeout=60)
    assert result.returncode != 0 and cause in result.stderr, result.stderr
    assert stored(tmp_path) == [1, 2]
