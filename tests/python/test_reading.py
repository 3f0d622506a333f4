"""apio.open and the engine "apio", against h5py and the arrays that were written."""

import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import apio
import h5py
import numpy as np
import pytest
import xarray

STORED = Path(__file__).parents[1] / "data"
SHAPE = (24, 128, 256)  # Large enough for several threads.
CELLS = np.arange(np.prod(SHAPE), dtype=float).reshape(SHAPE)


def write(directory, steps, offset=0, restore=None, **options):
    p = np.zeros(SHAPE)
    with apio.Stream(None, directory, every=1, **options) as out:
        out.add_field("p", p, out.box_layout(SHAPE, (0, 0, 0), SHAPE))
        if restore:
            out.restore(restore)
        for step in steps:
            with out.step(step, step / 2):
                p[:] = CELLS + step + offset
    return directory


@pytest.fixture(scope="module", params=["off", "on"])
def results(request, tmp_path_factory):
    return write(tmp_path_factory.mktemp("results"), [1, 2, 3], compress=request.param)


def test_any_index_gives_what_numpy_gives(results):
    lazy = xarray.open_dataset(results, engine="apio", cache=False).p
    known = xarray.DataArray(np.stack([CELLS + step for step in (1, 2, 3)]), dims=lazy.dims)
    assert np.array_equal(lazy, known) and lazy.time.values.tolist() == [0.5, 1, 1.5]
    random = np.random.default_rng(1)

    def index(length):
        low, high = sorted(random.integers(0, length + 1, 2).tolist())
        step = int(random.integers(1, 4))
        lists = random.integers(-length, length, random.integers(1, 4))
        return [lists[0], slice(low, high, step), slice(None, None, -step), lists][
            random.integers(4)
        ]

    for _ in range(150):
        key = tuple(index(length) for length in lazy.shape)
        assert np.array_equal(lazy[key], known[key]), key
    probes = {
        "x": xarray.DataArray([9, 3], dims="probe"),
        "y": xarray.DataArray([1, 7], dims="probe"),
    }
    assert np.array_equal(lazy.isel(probes), known.isel(probes))
    with pytest.raises(IndexError):
        lazy[0, SHAPE[0]].load()


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


def test_a_slice_reads_only_that_slice(results):
    apio.open(results).p[0, 0].load()  # Imports what that needs.
    before = bytes_read()
    assert np.array_equal(apio.open(results).p.sel(time=1)[5], CELLS[5] + 2)
    assert bytes_read() - before < 2 * CELLS[5].nbytes


@pytest.mark.parametrize("scheduler", ["threads", "processes"])
def test_dask(results, scheduler):
    series = pickle.loads(pickle.dumps(apio.open(results, chunks={})))
    assert series.p.chunks[0] == (1, 1, 1)
    least = series.p.min(["x", "y", "z"]).compute(scheduler=scheduler, num_workers=2)
    assert least.values.tolist() == [1, 2, 3]


def test_reading_loads_no_mpi(results):
    code = f"""import xarray
assert xarray.open_dataset({str(results)!r}).p[2, 0, 0, 0] == 3
assert "libmpi" not in open("/proc/self/maps").read()"""
    assert subprocess.run([sys.executable, "-c", code], env=os.environ).returncode == 0


@pytest.mark.parametrize("folder", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_every_stored_version(folder):
    series = apio.open(folder)
    assert series.identical(apio.open(folder / "step-0000000003.h5"))
    with h5py.File(folder / "step-0000000003.h5") as file:
        assert (series.step, series.time) == (file["step"][()], file["time"][()])
        for name, stored in (*file["fields"].items(), *file["values"].items()):
            assert series[name].dtype == stored.dtype
            assert series[name].values.tobytes() == stored[()].tobytes()
        for name, stored in file.get("ids", {}).items():
            assert np.array_equal(series[f"{series[name].dims[1]}_id"][0], stored)


def flip(path, offset):
    with path.open("r+b") as file:
        byte = os.pread(file.fileno(), 1, offset)
        os.pwrite(file.fileno(), bytes([byte[0] ^ 1]), offset)


def test_damage_is_found(results, tmp_path):
    copy = shutil.copytree(results, tmp_path / "copy")
    second = copy / "step-0000000002.h5"
    with h5py.File(second) as file:
        stored = file["fields/p" if file["fields/p"].chunks else "apio/chunks/0"]
        offset = stored.id.get_chunk_info(0).byte_offset
    flip(second, offset + 10)
    series = apio.open(copy)
    assert np.array_equal(series.p[0], CELLS + 1)
    with pytest.raises(apio.DamagedError, match=r"0002\.h5.*field 'p'.*wrong checksum"):
        series.p[1].load()
    flip(second, 4200)
    with pytest.raises(apio.DamagedError, match="header"):
        apio.open(copy)
    with pytest.warns(match="left out"):
        assert apio.open(copy, skip_damaged=True).step.values.tolist() == [1, 3]


def test_branches(tmp_path):
    before = apio.open(write(tmp_path, [1, 2, 3]))
    write(tmp_path, [2], offset=100, restore=1)
    assert apio.branches(tmp_path) == [(1, tmp_path / "branches/1", 1, [2, 3])]
    assert apio.open(tmp_path).p[:, 0, 0, 0].values.tolist() == [1, 102]
    assert apio.open(tmp_path, branch=1).p[:, 0, 0, 0].values.tolist() == [2, 3]
    with pytest.raises(apio.MismatchError, match="replaced since the series was opened"):
        before.p[1].load()
    with pytest.raises(apio.ArgumentError, match=r"no branch 2; it has \[1\]"):
        apio.open(tmp_path, branch=2)


def test_a_layout_that_changes_and_a_field_that_comes_late(tmp_path):
    with apio.Stream(None, tmp_path, every=1) as out:
        for step, cells in enumerate([2, 4, 3]):
            layout = out.box_layout([cells], [0], [cells])
            out.uniform_mesh(layout, "points", [0], [12 / cells])
            (out.set_layout if step else out.add_field)("p", np.full(cells, step + 1.0), layout)
            if step == 2:
                out.add_field("x", np.ones(3, "i4"), layout)
            with out.step(step, step):
                pass
    series = apio.open(tmp_path)
    assert series.p.dims == series.x.dims == ("time", "x_1")
    assert series.x_1_count.values.tolist() == [2, 4, 3]
    assert series.p.fillna(0).values.tolist() == [[1, 1, 0, 0], [2, 2, 2, 2], [3, 3, 3, 0]]
    assert series.x_1_position.max("x_1").values.tolist() == [6, 9, 8]
    assert series.x[:, 0].values.tolist() == [-(2**31), -(2**31), 1]


def test_an_extract_keeps_its_coordinates(tmp_path):
    with apio.Stream(None, tmp_path / "all", every=1) as out:
        layout = out.box_layout([8], [0], [8])
        out.rectilinear_mesh(layout, "points", [np.arange(8) ** 2])
        out.add_field("p", np.arange(8.0), layout)
        with out.step(1, 1):
            pass
    command = ["apio", "extract", tmp_path / "all", tmp_path / "few", "--region", "2:7"]
    subprocess.run(command, check=True, env=os.environ)
    assert apio.open(tmp_path / "few").p.equals(apio.open(tmp_path / "all").p[:, 2:7])


def test_paths_that_hold_no_series(results, tmp_path):
    with pytest.raises(FileNotFoundError):
        apio.open(tmp_path / "missing")
    with pytest.raises(apio.ArgumentError, match="holds no snapshots"):
        apio.open(tmp_path)
    with pytest.raises(apio.DamagedError, match="not an AP-IO snapshot"):
        apio.open(__file__)
    with pytest.raises(apio.ArgumentError, match="no level 1"):
        apio.open(results, level=1)
