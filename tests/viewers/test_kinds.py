"""Blocks, particles, moving grids and metadata, as ParaView, h5py and xarray show them."""

import itertools
import pickle
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import h5py
import kinds
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from viewer import Viewer


def check_forest(grids, axes, step):
    """Every place is shown once, by the finest block that is there."""
    volume = 0
    for grid in grids:
        places = grid.centres()[:, :axes]
        assert_allclose(grid.on_cells["rho"], kinds.value_at(places, step))
        assert_allclose(grid.on_cells["place"][:, :axes], places)
        assert_allclose(grid.on_cells["both"][:, 1], -grid.on_cells["rho"])
        volume += np.ptp(grid.points[:, :axes], axis=0).prod()
    assert volume == pytest.approx(4**axes)
    finest = 8**axes + (step - 1) * (8**axes - 4**axes)
    assert sum(len(grid.cells) for grid in grids) == finest


def check_particles(grids, axes, step):
    xyz = kinds.particles_at(step) * [1, 1, axes == 3]
    shown = [
        (grid.points[at], grid.on_points["q"][at])
        for grid in grids
        for _, cell in grid.cells
        for at in cell
    ]
    shown.sort(key=lambda each: each[0][0])
    assert_allclose(np.reshape([point for point, _ in shown], (-1, 3)), xyz)
    assert_allclose([value for _, value in shown], kinds.value_at(xyz, step))


def check_places(grids, count):
    """The field "place" holds where each entry must be shown."""
    shown = set()
    for grid in grids:
        for values, places in ((grid.on_cells, grid.centres()), (grid.on_points, grid.points)):
            if "place[0]" in values:
                values["place"] = np.column_stack([values["place[0]"], values["place[1]"]])
            if "place" in values:
                assert_allclose(values["place"], places[:, : values["place"].shape[1]], atol=1e-6)
                shown |= set(map(tuple, places))
    assert len(shown) == count


def check_described(grids, step):
    values = {
        name: np.concatenate([g.on_cells[name] for g in grids if name in g.on_cells])
        for name in ("u", "U", "q[m<]")
    }
    assert sorted(values["u"]) == list(np.arange(12) + step)
    assert_array_equal(values["U"], np.outer(values["u"] - step, [1, 2, 3]) + step)
    assert_array_equal(values["q[m<]"], 2 * step - values["u"])


def check(name, grids, step):
    if name in kinds.FORESTS:
        check_forest(grids, kinds.FORESTS[name][0], step)
    elif "particles" in name:
        check_particles(grids, 2 if "flat" in name else 3, step)
    elif name == "described":
        check_described(grids, step)
    else:
        check_places(grids, np.prod(kinds.CURVED[name][0]) if name in kinds.CURVED else 2)


NAMES = [*kinds.FORESTS, *kinds.CURVED, "particles", "flat-particles", "moving", "described"]


@pytest.mark.parametrize("ranks", [1, 2])
def test_paraview_shows_every_number_at_its_place(every_kind, mpirun, tmp_path, ranks):
    script = Path(__file__).with_name("show_in_paraview.py")
    directories = [every_kind / name for name in NAMES]
    result = mpirun(ranks, "pvbatch", "--symmetric", script, tmp_path / "shown", *directories)
    assert "ERR" not in result.stderr.upper()
    pieces = [pickle.loads((tmp_path / f"shown.{rank}").read_bytes()) for rank in range(ranks)]
    assert len(pieces[0]) == 3 * len(NAMES)
    for directory, reader in pieces[0]:
        for step in kinds.STEPS:
            print(directory, reader, step)
            for visit in zip(
                *(piece[directory, reader][step / 4] for piece in pieces), strict=True
            ):
                check(Path(directory).name, [grid for piece in visit for grid in piece], step)


@pytest.mark.parametrize("version", [2, 3])
def test_a_viewer_reads_only_the_blocks_of_a_deep_level(every_kind, version):
    grids = Viewer(every_kind / "deep", version).grids(0.25)
    assert sum(len(grid.cells) for grid in grids) == 14 * 56 + 64
    for grid in grids:
        assert_allclose(grid.on_cells["rho"], kinds.value_at(grid.centres(), 1))


@pytest.mark.parametrize("name", kinds.FORESTS)
def test_each_level_is_one_array_with_its_own_axes(every_kind, name):
    import xarray  # Not at the top, since a job imports this file.

    axes = kinds.FORESTS[name][0]
    path = every_kind / name / "step-0000000003.h5"
    for level, group in enumerate(["", "levels/1/", "levels/2/"]):
        shape = (8 << level,) * axes
        wanted = np.full(shape, np.nan)
        for block in kinds.blocks_of(name, 3):
            where = tuple(slice(first, first + n) for first, n in zip(*block[1:], strict=True))
            if block[0] == level:
                wanted[where] = kinds.value_at(kinds.centres(*block), 3)
        with h5py.File(path) as file:
            assert_array_equal(file[f"{group}fields/rho"][()], wanted)
            assert_array_equal(file[f"{group}vectors/both"][..., 1], -wanted)
        with xarray.open_dataset(path, engine="h5netcdf", group=group or None) as data:
            assert_array_equal(data.rho, wanted)
            assert_array_equal(data.x, (np.arange(shape[0]) + 0.5) * kinds.SPACING / 2**level)
            assert data.rho.units == "kg/m³"


@pytest.mark.parametrize("name", ["described", "described-changed"])
def test_h5py_and_xarray_see_the_metadata(every_kind, name):
    import xarray

    path = every_kind / name / "step-0000000001.h5"
    with h5py.File(path) as file:
        assert file.attrs["input"] == kinds.INPUT.replace("4", "8" if "changed" in name else "4")
        assert file["fields/q"].attrs["range"].tolist() == [1, 2]
        assert list(file["fields/q"].attrs["component_names"]) == ["rho", "m<", "E", "T"]
        assert file["vectors/U"].attrs["long_name"] == "velocity"
        assert file["fields/u"].dims[1][0][:].tolist() == [0.5, 2, 5, 7.5]
        assert h5py.h5ds.is_attached(file["fields/u"].id, file["x"].id, 1)
    with xarray.open_dataset(path, engine="h5netcdf") as data:
        assert data.attrs["Re"] in (100, 200)
        assert data.u.units == "m/s"
        assert data.u.sel(y=3, x=5) == 7
        assert data.q.sel(y=3, x=5, component="m<") == -5
        assert data.flux.dims == ("y", "x_1")
        assert_array_equal(data.x_1, kinds.X)
    subprocess.run(["h5dump", path], check=True, stdout=subprocess.DEVNULL)


def write_large_entries(job):
    """Each entry of series.xmf takes about a megabyte."""
    out = job.open()
    fine = [(1, (4 * i,), (2,)) for i in range(700)]
    layout = out.blocks((1400,), [(0, (0,), (1400,)), *fine])
    out.add_blocks("rho", layout, [np.zeros(block[2]) for block in layout.mine])
    inodes = []
    for step in range(1, 33):
        out.step(step)
        out.call("flush")
        inodes.append((Path(job.directory) / "series.xmf").stat().st_ino)
    replaced = sum(a != b for a, b in itertools.pairwise(inodes))
    assert replaced <= 5, replaced
    assert (
        len(
            ElementTree.parse(f"{job.directory}/series.xmf").findall(
                "Domain/Grid/Grid[@Name='snapshot']"
            )
        )
        == 32
    )
    out.call("close")


def test_a_series_of_large_entries_is_replaced_only_when_it_has_doubled(solve):
    solve(1, write_large_entries)
