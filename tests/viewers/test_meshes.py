"""Each number must be shown at its place."""

import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from solver import CELLS, POINTS, TYPES, ApioError
from viewer import Viewer


def counting(shape, dtype="f8"):
    return (np.arange(np.prod(shape)) % 199).reshape(shape).astype(dtype)


class RandomGrid:
    def __init__(self, seed):
        random = np.random.default_rng(seed)
        self.kind = ("uniform", "rectilinear", "none")[seed % 3]
        self.shape = tuple(int(n) for n in random.integers(1, 6, 1 + seed // 3 % 3))
        self.center = CELLS if self.kind == "none" else (CELLS, POINTS)[seed // 9 % 2]
        self.options = "files=2" if seed % 4 == 0 else ""
        origin, spacing = random.normal(size=3), random.uniform(0.1, 2, 3)
        self.origin, self.spacing = origin[: len(self.shape)], spacing[: len(self.shape)]
        self.axes = []
        for axis, length in enumerate(self.shape):
            steps = np.arange(length + (self.center == CELLS), dtype="f8")
            if self.kind == "rectilinear":
                steps += random.uniform(0, 0.9, len(steps))
            self.axes.append(steps if self.kind == "none" else origin[axis] + spacing[axis] * steps)
        self.fields = {}
        for i, components in enumerate((1, 2, 3, 4, 6, 9)):
            shape = self.shape + ((components,) if components > 1 else ())
            self.fields[f"a{components}"] = counting(shape, TYPES[(seed + i) % 5])

    def places(self):
        axes = [(a[1:] + a[:-1]) / 2 if self.center == CELLS else a for a in self.axes]
        z, y, x = np.meshgrid(*[[0.0]] * (3 - len(axes)), *axes, indexing="ij")
        return np.column_stack([x.ravel(), y.ravel(), z.ravel()])


def as_shown(name, rows):
    count = rows.shape[1]
    if count == 1:
        return {name: rows.ravel().tolist()}
    if count == 2:
        return {name: np.pad(rows, [(0, 0), (0, 1)]).tolist()}
    if count in (3, 9):
        return {name: rows.tolist()}
    return {f"{name}[{i}]": rows[:, i].tolist() for i in range(count)}


SEEDS = range(36)


def write_grids(job):
    for seed in SEEDS:
        grid = RandomGrid(seed)
        out = job.open(str(seed), grid.options)
        layout = out.box(grid.shape)
        if grid.kind == "uniform":
            out.uniform(layout, grid.center, grid.origin, grid.spacing)
        if grid.kind == "rectilinear":
            out.rectilinear(layout, grid.center, grid.axes)
        for name, whole in grid.fields.items():
            out.add(name, layout, whole)
        out.finish(1, 2)


@pytest.fixture(scope="module")
def grids(solve, tmp_path_factory):
    """Moved after they were written, to a path with odd characters."""
    return shutil.move(solve(2, write_grids), tmp_path_factory.mktemp("moved") / "a & <b> é")


@pytest.mark.parametrize("seed", SEEDS)
def test_grids(grids, seed):
    grid = RandomGrid(seed)
    viewer = Viewer(f"{grids}/{seed}")
    assert viewer.times == [0.25, 0.5]
    shown = viewer.grid(0.5)
    on_cells = grid.center == CELLS
    places, ndims = shown.centres() if on_cells else shown.points, len(grid.shape)
    assert_allclose(places[:, :ndims], grid.places()[:, :ndims], atol=1e-12)
    arrays = shown.on_cells if on_cells else shown.on_points
    expected = {}
    for name, whole in grid.fields.items():
        expected.update(as_shown(name, whole.reshape(len(places), -1) + 2))
    assert {name: array.tolist() for name, array in arrays.items()} == expected


@pytest.mark.parametrize("seed", range(18))
def test_the_third_version_of_the_reader(grids, seed):
    grid = RandomGrid(seed)
    shown = Viewer(f"{grids}/{seed}", version=3).grid(0.5)
    places, ndims = shown.centres() if grid.center == CELLS else shown.points, len(grid.shape)
    assert_allclose(places[:, :ndims], grid.places()[:, :ndims], atol=1e-5)
    arrays = shown.on_cells if grid.center == CELLS else shown.on_points
    for name in ("a1", "a2", "a3", "a9"):
        assert_array_equal(arrays[name].ravel(), grid.fields[name].ravel() + 2)
    for name in ("a4", "a6"):
        for i in range(int(name[1])):
            assert_array_equal(arrays[f"{name}[{i}]"], grid.fields[name][..., i].ravel() + 2)


SPLIT = [(shape, center) for shape in ((40,), (6, 10), (4, 6, 8)) for center in (CELLS, POINTS)]


def write_to_split(job):
    for i, (shape, center) in enumerate(SPLIT):
        out = job.open(str(i))
        layout = out.box(shape)
        out.uniform(layout, center, [0] * len(shape), [1] * len(shape))
        for components in (1, 3, 5):
            out.add(f"a{components}", layout, counting(shape + (components,) * (components > 1)))
        out.finish(0)


def test_a_grid_reads_in_pieces_and_with_a_stride(solve):
    directory = solve(2, write_to_split)
    for i, (shape, center) in enumerate(SPLIT):

        def count_right(grid, stride=1, shape=shape, center=center):
            places = grid.centres() - stride / 2 if center == CELLS else grid.points
            index = tuple(places[:, : len(shape)].T[::-1].round().astype(int))
            arrays = grid.on_cells if center == CELLS else grid.on_points
            assert_array_equal(arrays["a1"], counting(shape)[index])
            assert_array_equal(arrays["a3"], counting((*shape, 3))[index])
            assert_array_equal(arrays["a5[4]"], counting((*shape, 5))[..., 4][index])
            return len(grid.cells)

        viewer = Viewer(directory / str(i))
        cells = [count_right(*viewer.grids(0, piece, 3)) for piece in range(3)]
        assert sum(cells) == count_right(viewer.grid(0))
        viewer.reader.SetStride([2 if axis < len(shape) else 1 for axis in range(3)])
        lengths = np.array(shape) - (center == POINTS)
        assert count_right(viewer.grid(0), stride=2) == np.prod(lengths // 2)


NAMES = [
    *("a b", " lead", "trail ", "x:y", "<&>", "&amp;", "\"q'", "?>", "]]>", "a--b", "%s{}", "\\"),
    *("a|b", "#", "λ·u²", "温度", "😀", "a.h5:b", "x" * 255),
]


def write_odd_names(job):
    out = job.open()
    layout = out.box((2, 3))
    for i, name in enumerate(NAMES):
        out.add(name, layout, counting((2, 3)) + 10 * i)
    out.finish(1)


def test_odd_names(solve):
    shown = Viewer(solve(2, write_odd_names)).grid(0.25).on_cells
    expected = {name: list(range(10 * i + 1, 10 * i + 7)) for i, name in enumerate(NAMES)}
    assert {name: list(array) for name, array in shown.items()} == expected


# VTK's number for each shape, and its corners.
SHAPES = [(1, 1), (3, 2), (5, 3), (7, 5), (9, 4), (10, 4), (12, 8), (13, 6), (14, 5), (7, 7)]
COORDINATES = np.random.default_rng(1).normal(size=(20, 3))
CORNERS = [np.random.default_rng(i).permutation(20)[:n] for i, (_, n) in enumerate(SHAPES)]


def describe_cells(out, ndims):
    """The last rank has nothing, and the others share points."""
    mine = [i for i in range(len(SHAPES)) if i % (out.job.ranks - 1) == out.job.rank]
    ids = sorted({int(point) for i in mine for point in CORNERS[i]}, reverse=True)
    corners = []
    for i in mine:
        corners += [SHAPES[i][1]] * (SHAPES[i][0] == 7) + [ids.index(p) for p in CORNERS[i]]
    points, cells = out.list(ids), out.list(mine)
    out.unstructured(points, COORDINATES[ids, :ndims], cells, [SHAPES[i][0] for i in mine], corners)
    out.add("point", points, np.arange(20))
    out.add("place", points, COORDINATES)
    out.add("cell", cells, np.arange(len(SHAPES)))
    out.add("state", cells, counting((len(SHAPES), 5)))


def write_unstructured(job):
    for ndims in (2, 3):
        out = job.open(str(ndims), f"files={ndims - 1}")
        describe_cells(out, ndims)
        out.finish(0, 1)

    out = job.open("particles")
    ids = np.arange(20)[job.share(20)]
    layout = out.list(ids)
    out.add("point", layout, np.arange(20))
    for step in (0, 1):
        out.unstructured(layout, COORDINATES[ids] + step)
        out.step(step)
    out.finish()


@pytest.fixture(scope="module")
def unstructured(solve):
    return solve(3, write_unstructured)


@pytest.mark.parametrize("ndims", [2, 3])
def test_cells_of_every_shape(unstructured, ndims):
    shown = Viewer(unstructured / str(ndims)).grid(0)
    ids = shown.on_points["point"]
    assert_array_equal(shown.points, COORDINATES[ids] * (np.arange(3) < ndims))
    assert_array_equal(shown.on_points["place"], COORDINATES[ids])
    assert sorted(shown.on_cells["cell"]) == list(range(len(SHAPES)))
    assert_array_equal(shown.on_cells["state[3]"], 5 * shown.on_cells["cell"] + 3)
    # XDMF has only the general forms of a vertex and a line.
    for i, (shape, corners) in zip(shown.on_cells["cell"], shown.cells, strict=True):
        assert {2: 1, 4: 3}.get(shape, shape) == SHAPES[i][0]
        assert_array_equal(ids[corners], CORNERS[i])


def test_each_snapshot_keeps_its_mesh(unstructured):
    viewer = Viewer(unstructured / "particles")
    for step in (0, 1):
        shown = viewer.grid(step / 4)
        assert_array_equal(shown.centres(), COORDINATES + step)
        assert_array_equal(shown.on_points["point"], np.arange(20) + step)


def write_several_grids(job):
    out = job.open()
    cells, points, faces = out.box((1, 2, 3)), out.box((2, 3, 4)), out.box((2, 4))
    out.uniform(cells, CELLS, (1, 1, 1), (2, 2, 2))
    out.uniform(points, POINTS, (1, 1, 1), (2, 2, 2))
    out.uniform(faces, POINTS, (2, 1), (2, 2))
    out.add("p", cells, counting((1, 2, 3)))
    out.add("psi", points, counting((2, 3, 4)))
    out.add("u", faces, counting((2, 4)))
    out.add("f", out.box((2, 3, 2, 2)), counting((2, 3, 2, 2)))
    out.add("list", out.list(np.arange(5)[job.share(5)]), counting(5))
    out.add("nothing", out.list([]), counting(0))
    out.finish(1, 2)


def test_several_grids(solve):
    viewer = Viewer(solve(2, write_several_grids))
    assert viewer.times == [0.25, 0.5]
    shared, faces, stacked, line = viewer.grids(0.5)
    assert_array_equal(shared.on_cells["p"], counting(6) + 2)
    assert_array_equal(shared.on_points["psi"], counting(24) + 2)
    assert_array_equal(faces.on_points["u"], counting(8) + 2)
    assert_array_equal(faces.points[[0, -1]], [(1, 2, 0), (7, 4, 0)])
    assert_array_equal(stacked.on_cells["f"], counting(24) + 2)
    assert_array_equal(stacked.points[-1], (2, 2, 6))
    assert_array_equal(line.on_cells["list"], counting(5) + 2)


def write_or_go_on(job):
    out = job.open(options="keep=2")
    layout = out.box((4,))
    out.rectilinear(layout, POINTS, [(0, 1, 3, 7)])
    out.add("p", layout, counting(4))
    out.finish(*range(3 * job.ranks, 3 * job.ranks + 3))


def test_a_mesh_is_stored_once_and_mended(solve):
    directory = solve(1, write_or_go_on)
    (stored,) = directory.glob("meshes/*/*.h5")
    before = stored.stat()
    solve(2, write_or_go_on, directory)
    assert list(directory.glob("meshes/*/*.h5")) == [stored]
    assert stored.stat().st_mtime_ns == before.st_mtime_ns

    stored.write_bytes(stored.read_bytes()[:5000])
    solve(3, write_or_go_on, directory)
    assert_array_equal(Viewer(directory).grid(2.5).points[:, 0], (0, 1, 3, 7))


def describe_badly(job):
    out = job.open()
    box, deep, points, cells = out.box((2, 2)), out.box((1, 1, 1, 2)), out.list([0]), out.list([0])
    place, last = [(0.0, 0.0)], job.rank == job.ranks - 1

    def refused(words, call, *arguments):
        with pytest.raises(ApioError, match=words):
            call(*arguments)

    refused("box layout of 1 to 3 axes", out.uniform, deep, CELLS, [0] * 4, [1] * 4)
    refused("box layout", out.uniform, points, CELLS, [0], [1])
    refused("layout is NULL", out.uniform, None, CELLS, (0, 0), (1, 1))
    refused("center is 0", out.uniform, box, 0, (0, 0), (1, 1))
    refused("2 axes", out.uniform, box, CELLS, None, (1, 1))
    refused("axis 1.*spacing is 0", out.uniform, box, CELLS, (0, 0), (1, 0 if last else 1))
    refused("origin is nan", out.uniform, box, CELLS, (np.nan, 0), (1, 1))
    refused("global grid", out.uniform, box, CELLS, (job.rank, 0), (1, 1))
    refused("axis 1 of 2 needs a list of 3", out.rectilinear, box, CELLS, [(0, 1, 2), None])
    refused("number 1 is 0", out.rectilinear, box, POINTS, [(0, 1), (0, 0)])
    refused("global grid", out.rectilinear, box, POINTS, [(0, 1), (0, 1 + job.rank)])
    refused("list layouts", out.unstructured, box, place * 2)
    refused("ndims is 1", out.unstructured, points, [(0.0,)])
    refused("coordinate inf", out.unstructured, points, [(0, np.inf)])
    refused("one layout", out.unstructured, points, place, points, [1], [0])
    refused("shape 2", out.unstructured, points, place, cells, [2], [0])
    refused("polygon of 2", out.unstructured, points, place, cells, [7], [2, 0, 0])
    refused("point 1 as a corner", out.unstructured, points, place, cells, [1], [int(last)])
    refused("corners is NULL", out.unstructured, points, place, cells, [1], None)
    refused("cells is NULL", out.unstructured, points, place, cells if last else None, [1], [0])
    out.add("p", box, counting((2, 2)))
    out.finish(1)


def test_a_refused_mesh_changes_nothing(solve):
    directory = solve(2, describe_badly)
    assert not (directory / "meshes").exists()
    assert_array_equal(Viewer(directory).grid(0.25).points[-1], (2, 2, 1))
