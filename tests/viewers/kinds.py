"""Streams of blocks, particles, moving grids and metadata. Each number tells where it belongs."""

import itertools

import numpy as np
from solver import CELLS, POINTS, pointer, texts

STEPS = (1, 2, 3)
INPUT = "[mesh]\r\nnx = 4 # <&\"'>\n" + "é" * 70000
# The axes, whether only the leaves are kept, and whether the blocks are uneven.
FORESTS = {"amr2": (2, False, False), "leaves3": (3, True, False), "uneven2": (2, False, True)}
SPACING = 0.5


def value_at(xyz, step):
    return np.asarray(xyz) @ [1, 100, 10000][: np.shape(xyz)[-1]] + step


def blocks_of(name, step):
    """Two roots of four cells along each axis. Step n has n levels."""
    axes, leaves, uneven = FORESTS[name]
    blocks = []
    for level in range(step):
        for corner in itertools.product((0, 4), repeat=axes):
            if leaves and level < step - 1 and not any(corner):
                continue
            cuts = (0, 1, 4) if uneven else (0, 4)
            for first, end in itertools.pairwise(cuts):
                blocks.append(
                    (level, (corner[0] + first, *corner[1:]), (end - first,) + (4,) * (axes - 1))
                )
    return blocks


def centres(level, start, count):
    """With x first, in C order."""
    index = np.moveaxis(np.indices(count), 0, -1) + start
    return (index[..., ::-1] + 0.5) * SPACING / 2**level


def write_forest(job, name, options="", change=0):
    out = job.open(name + ("-changed" if change else ""), options)
    axes = FORESTS[name][0]
    for step in STEPS:
        layout = out.blocks((8,) * axes, blocks_of(name, step))
        if step == 1:
            out.uniform(layout, CELLS, [0] * axes, [SPACING] * axes)
        places = [centres(*block) for block in layout.mine]
        levels = [block[0] for block in layout.mine]
        values = [
            value_at(xyz, step) + change * (n == 2) for xyz, n in zip(places, levels, strict=True)
        ]
        out.add_blocks("rho", layout, values)
        out.add_blocks("place", layout, places, axes)
        out.add_blocks("minus", layout, [-value for value in values])
        if step == 1:
            out.vector("both", "rho", "minus")
            out.attribute("rho", "units", "kg/m³")
        out.step(step)
    out.call("close")


def particles_at(step):
    """None at step 2."""
    number = np.arange({1: 40, 2: 0, 3: 57}[step])
    return np.column_stack([number / 8, number % 5, number % 3 + step])


def write_particles(job):
    for name, axes in (("particles", 3), ("flat-particles", 2)):
        out = job.open(name)
        layout = out.particles()
        arrays = {"q": np.zeros(99), "xyz": np.zeros((99, 3)), "x": np.zeros(99), "y": np.zeros(99)}
        for field, array in arrays.items():
            out.call("add_field", field.encode(), pointer(array), 2, array[0].size, layout)
        out.vector("x y", "x", "y")
        out.call("mesh_from_field", layout, b"xyz" if axes == 3 else b"x y")
        for step in STEPS:
            xyz = particles_at(step)[job.share(len(particles_at(step)))]
            layout.count.value = count = len(xyz)
            for field, rows in (
                ("q", value_at(xyz[:, :axes], step)),
                ("xyz", xyz),
                ("x", xyz[:, 0]),
                ("y", xyz[:, 1]),
            ):
                arrays[field][:count] = rows
            out.step(step)
        out.call("close")


def sheared(shape):
    """At step 0. The solver adds the step to every number, so the grid moves."""
    xyz = np.moveaxis(np.indices(shape, "f8"), 0, -1)[..., ::-1].copy()
    xyz[..., 0] += xyz[..., 1] / 4
    return xyz


CURVED = {
    "curved-points3": ((3, 5, 6), POINTS),
    "curved-cells3": ((3, 5, 6), CELLS),
    "curved-points2": ((5, 6), POINTS),
    "curved-cells2": ((5, 6), CELLS),
}


def write_curved(job):
    for name, (shape, center) in CURVED.items():
        out = job.open(name)
        layout = points = out.box(shape)
        xyz = places = sheared(shape)
        if center == CELLS:
            points, xyz = out.box([n + 1 for n in shape]), sheared([n + 1 for n in shape])
            places = places + [0.625, 0.5, 0.5][: len(shape)]
        out.add("xyz", points, xyz)
        out.add("place", layout, places)
        out.call("mesh_from_field", layout, b"xyz")
        out.finish(*STEPS)


def write_moving_mesh(job):
    out = job.open("moving")
    corners = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], "f8")
    points, cells = out.list(3 * job.rank + np.arange(3)), out.list([job.rank])
    everyone = np.concatenate([corners + 2 * rank for rank in range(job.ranks)])
    out.unstructured(points, corners + 2 * job.rank, cells, [5], [0, 1, 2])
    out.add("xyz", points, everyone)
    out.add("place", cells, everyone.reshape(-1, 3, 3).mean(axis=1))
    out.call("mesh_from_field", points, b"xyz")
    out.finish(*STEPS)


X, Y = np.array([0, 1, 3, 7, 8.0]), np.array([0, 2, 4, 8.0])


def write_described(job, name="described", options="", reynolds=100):
    out = job.open(name, options)
    cells, faces = out.box((3, 4)), out.box((3, 5))
    out.rectilinear(cells, CELLS, [Y, X])
    out.rectilinear(faces, POINTS, [(Y[1:] + Y[:-1]) / 2, X])
    numbers = np.arange(12.0).reshape(3, 4)
    for field, factor in (("u", 1), ("v", 2), ('=w%,"', 3)):
        out.add(field, cells, factor * numbers)
    out.add("q", cells, np.stack([numbers, -numbers, 0 * numbers, numbers], axis=-1).astype("f4"))
    out.add("flux", faces, np.ones((3, 5)))
    out.vector("U", "u", "v", '=w%,"')
    out.call("name_components", b"q", texts(["rho", "m<", "E", "T"]))
    out.attribute("u", "units", "m/s")
    out.attribute("U", "long_name", "velocity")
    out.attribute(None, "input", INPUT.replace("nx = 4", f"nx = {reynolds // 25}"))
    out.attribute(None, "Re", np.array(float(reynolds)))
    out.attribute("q", "range", np.array([1, 2], "i4"))
    out.finish(*STEPS)


def write_deep(job):
    """Its finest level would take a petabyte, if a reader took all of it."""
    out = job.open("deep")
    layout = out.blocks((4, 4, 4), [(level, (0, 0, 0), (4, 4, 4)) for level in range(15)])
    out.uniform(layout, CELLS, [0] * 3, [SPACING] * 3)
    out.add_blocks("rho", layout, [value_at(centres(*block), 1) for block in layout.mine])
    out.finish(1)


def write_all(job):
    for name in FORESTS:
        write_forest(job, name)
    write_forest(job, "amr2", "files=2", change=1)
    write_particles(job)
    write_curved(job)
    write_moving_mesh(job)
    write_described(job)
    write_described(job, "described-changed", "files=2", reynolds=200)
    write_deep(job)


def write_faces_with_no_mesh(job):
    out = job.open()
    cells, faces = out.box((3, 4)), out.box((3, 5))
    out.uniform(cells, CELLS, [-1, -1], [SPACING] * 2)
    out.add("p", cells, np.ones((3, 4)))
    out.add("flux", faces, np.ones((3, 5)))
    out.finish(1)


def restore_blocks(job):
    out = job.open()
    layout = out.blocks((8, 8), blocks_of("amr2", 3))
    out.add_blocks("rho", layout, [np.zeros(block[2]) for block in layout.mine])
    out.restore(3)
    for block, array in zip(layout.mine, out.arrays["rho"], strict=True):
        np.testing.assert_allclose(array, value_at(centres(*block), 3))
    out.call("close")
