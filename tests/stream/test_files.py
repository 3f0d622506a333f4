"""Snapshots, as h5py, h5dump and a solver's own HDF5 see them."""

import shutil
import subprocess

import h5py
import numpy as np
import pytest

RANKS = 3


@pytest.fixture(scope="module")
def run(solve):
    run = solve("every=2", ranks=RANKS)
    assert "returned" not in run.output
    return run


def true_contents(step):
    pressure = 100.0 * step + np.arange(24).reshape(4, 6)
    return {
        "step": np.int64(step),
        "time": np.float64(step / 4),
        "fields/p": pressure,
        "fields/U": (pressure[..., None] + [0, 0.25, 0.5]).astype("f4"),
        "fields/owner": np.array([0, 0, -1, -1, -2, -2], "i4"),
        "fields/serial": 2**60 + np.arange(6),
        "fields/flags": np.full(6, 200 + step, "u1"),
        "ids/owner": np.array([100, 7, 101, 7, 102, 7]),
        "ids/serial": np.arange(6),
        "ids/flags": np.arange(6),
        "values/dt": np.array([0.25]),
        "values/seed": np.array([step, step + 1]),
    }


def assert_true_contents(path, step):
    wanted = true_contents(step)
    with h5py.File(path) as file:
        groups = ("fields", "ids", "values")
        names = {f"{group}/{name}" for group in groups for name in file[group]}
        assert names == {name for name in wanted if "/" in name}
        for name, value in wanted.items():
            assert (file[name].shape, file[name].dtype) == (value.shape, value.dtype), name
            np.testing.assert_array_equal(file[name][()], value, name)


def test_h5py_reads_every_snapshot(run):
    assert run.steps() == [0, 2, 4, 6]
    assert not list(run.directory.glob(".*"))
    for step in run.steps():
        assert_true_contents(run.file(step), step)


def test_h5py_reads_a_slice_across_ranks(run):
    with h5py.File(run.file(4)) as file:
        np.testing.assert_array_equal(file["fields/U"][2, 1:6:2, 1], [413.25, 415.25, 417.25])


def test_a_snapshot_survives_copy_and_rename(solve, tmp_path):
    run = solve("every=6", ranks=RANKS)
    shutil.copy(run.file(6), tmp_path / "copy.h5")
    run.file(0).rename(tmp_path / "100%b renamed.h5")
    shutil.rmtree(run.directory)
    assert_true_contents(tmp_path / "copy.h5", 6)
    assert_true_contents(tmp_path / "100%b renamed.h5", 0)


def test_h5dump_reads_every_dataset(run, tmp_path):
    whole = subprocess.run(["h5dump", run.file(2)], capture_output=True, text=True, check=True)
    assert whole.stderr == ""
    assert "( 4, 6, 3 ) / ( 4, 6, 3 )" in whole.stdout
    raw = tmp_path / "raw"
    for name, value in true_contents(2).items():
        command = ["h5dump", "-d", name, "-b", "NATIVE", "-o", raw, run.file(2)]
        subprocess.run(command, capture_output=True, check=True)
        assert raw.read_bytes() == value.tobytes(), name


def test_a_solver_may_use_hdf5_itself(build, mpirun, tmp_path):
    mpirun(2, build / "tests/bin/hdf5_solver", tmp_path / "out", tmp_path / "log")
    with h5py.File(tmp_path / "log0.h5") as first, h5py.File(tmp_path / "log1.h5") as second:
        for folder, step in [("out", step) for step in range(1, 9)] + [("out/again", 8)]:
            logged = np.concatenate([first[str(step)], second[str(step)]])
            np.testing.assert_array_equal(logged, np.arange(100000) + step)
            with h5py.File(tmp_path / folder / f"step-{step:010}.h5") as snapshot:
                np.testing.assert_array_equal(snapshot["fields/T"], logged)
