"""Random histories of layouts, meshes and restarts, by value, in ParaView on 1 to 3 ranks."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from solver import CELLS, POINTS

SEEDS = range(24)
KINDS = ["uniform", "rectilinear", "none", "particles", "triangles", "list"]


class Field:
    """Component c of entry i holds 1000 * i + 100 * c + the step."""

    def __init__(self, random, kind, components):
        self.kind, self.components = kind, components
        self.center = POINTS if kind == "particles" else CELLS
        if kind in ("particles", "triangles", "list"):
            self.shape = (int(random.choice([0, 1, 7, 20])),)
        else:
            ndims = random.integers(1, 4)
            self.shape = tuple(int(n) for n in random.integers(1, (40, 9, 6)[ndims - 1], ndims))
        if kind in ("uniform", "rectilinear"):
            self.center = int(random.choice([CELLS, POINTS]))
        self.count = int(np.prod(self.shape))
        self.corners = random.normal(size=(self.count, 3 if kind == "triangles" else 1, 3))
        self.axes = [np.arange(n + (self.center == CELLS), dtype="f8") for n in self.shape]
        self.origin, self.spacing = random.uniform(0.5, 2, (2, len(self.shape)))
        if kind == "uniform":
            self.axes = [
                o + h * a for o, h, a in zip(self.origin, self.spacing, self.axes, strict=True)
            ]
        if kind == "rectilinear":
            self.axes = [a + random.uniform(0, 0.9, len(a)) for a in self.axes]

    def values(self):
        return np.add.outer(1000.0 * np.arange(self.count), 100 * np.arange(self.components))

    def places(self):
        if self.kind in ("particles", "triangles"):
            return self.corners.mean(axis=1)
        axes = [(a[1:] + a[:-1]) / 2 if self.center == CELLS else a for a in self.axes]
        return np.column_stack([x.ravel() for x in np.meshgrid(*axes, indexing="ij")[::-1]])

    def add_to(self, out, name):
        ids = np.arange(self.count)[out.job.share(self.count)]
        layout = out.list(ids) if self.kind in KINDS[3:] else out.box(self.shape)
        if self.kind == "uniform":
            out.uniform(layout, self.center, self.origin, self.spacing)
        if self.kind == "rectilinear":
            out.rectilinear(layout, self.center, self.axes)
        points = self.corners[ids].reshape(-1, 3)
        if self.kind == "particles":
            out.unstructured(layout, points)
        if self.kind == "triangles":
            corners = np.arange(len(points))
            point_ids = 3 * ids.repeat(3) + corners % 3
            out.unstructured(out.list(point_ids), points, layout, [5] * len(ids), corners)
        shape = self.shape + (self.components,) * (self.components > 1)
        out.add(name, layout, self.values().reshape(shape))


def history(seed):
    """Runs, each a list of (step, fields). One seed in three keeps one mesh throughout."""
    random = np.random.default_rng(seed)
    steady = seed % 3 == 0
    components = {name: int(random.choice([1, 2, 3, 4, 5, 9])) for name in "abc"}

    def make(name):
        if steady:
            return Field(np.random.default_rng(seed), KINDS[seed // 3 % 6], components[name])
        return Field(random, str(random.choice(KINDS)), components[name])

    runs, step = [], 0
    for _ in range(random.integers(2, 4)):
        names = list(random.permutation(list("abc"))[: random.integers(int(steady), 4)])
        step = max(0, step - int(random.choice([0, 0, 2])))
        fields, run = {name: make(name) for name in names[:1]}, []
        for _ in range(random.integers(1, 4)):
            fields = fields | {name: make(name) for name in names if random.random() < 0.4}
            run.append((step := step + 1, fields))
        runs.append(run)
    return runs


def write_histories(job):
    for seed in SEEDS:
        for run in history(seed):
            out, before = job.open(str(seed), "files=2" if seed % 4 == 1 else ""), {}
            for step, fields in run:
                for name, field in fields.items():
                    if before.get(name) is not field:
                        field.add_to(out, name)
                before = fields
                out.step(step)
            out.finish()


def rows_of(arrays, name, components):
    if components in (4, 5):
        return np.column_stack([arrays[f"{name}[{i}]"] for i in range(components)])
    return arrays[name].reshape(len(arrays[name]), -1)[:, :components]


def check_field(grids, name, field, step):
    found = []
    for grid in grids:
        arrays = grid.on_cells if field.center == CELLS else grid.on_points
        if name not in arrays and f"{name}[0]" not in arrays:
            continue
        rows = rows_of(arrays, name, field.components) - step
        entries = (rows[:, 0] // 1000).astype(int)
        assert_array_equal(rows, field.values()[entries])
        wanted = field.places()[entries]
        places = grid.centres() if field.center == CELLS else grid.points
        assert_allclose(places[:, : wanted.shape[1]], wanted, atol=1e-5)
        found += list(entries)
    # The pieces of a grid share the points between them, but no cell.
    shares_points = field.center == POINTS and field.kind != "particles"
    assert sorted(set(found) if shares_points else found) == list(range(field.count))


@pytest.fixture(scope="module")
def written(solve):
    return solve(3, write_histories)


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_every_time_shows_its_own_values_once(written, mpirun, tmp_path, ranks):
    script = Path(__file__).with_name("show_in_paraview.py")
    directories = [written / str(seed) for seed in SEEDS]
    result = mpirun(ranks, "pvbatch", "--symmetric", script, tmp_path / "shown", *directories)
    assert "ERR" not in result.stderr.upper()
    pieces = [pickle.loads((tmp_path / f"shown.{rank}").read_bytes()) for rank in range(ranks)]
    assert len(pieces[0]) == 3 * len(SEEDS)
    for (directory, reader), shown in pieces[0].items():
        stored = {}
        for run in history(int(Path(directory).name)):
            stored = {step: it for step, it in stored.items() if step < run[0][0]} | dict(run)
        assert list(shown) == [step / 4 for step in stored], (directory, reader)
        for step, fields in stored.items():
            print(directory, reader, step)
            for visit in zip(
                *(piece[directory, reader][step / 4] for piece in pieces), strict=True
            ):
                grids = [grid for piece in visit for grid in piece]
                names = {name[0] for grid in grids for name in (*grid.on_cells, *grid.on_points)}
                assert names == {name for name, field in fields.items() if field.count > 0}
                for name, field in fields.items():
                    check_field(grids, name, field, step)
