"""Seeded arrays of every kind of stride, order and dtype, which differ between the ranks."""

import sys

import apio
import h5py
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
DTYPES = ["f8", "f8", "f8", "f4", "i4", "i8", "u1", ">f8", ">i4", "?", "i1", "i2", "u2", "u4", "f2"]


def random_view(random, shape, dtype):
    """A view of that shape, and the memory that it lies in."""
    axes = len(shape)
    kind = random.choice(["packed", "ghosts", "ghosts", "variable", "fortran", "any", "unaligned"])
    dtype = np.dtype(dtype)
    if kind == "unaligned":
        memory = np.zeros(np.prod(shape) * dtype.itemsize + 1, np.uint8)
        return memory[1:].view(dtype).reshape(shape), memory
    low, high = random.integers(0, 1 if kind == "packed" else 3, (2, axes))
    steps = random.choice([1, -1, 2, -3], axes) if kind == "any" else np.ones(axes, int)
    order = {"any": random.permutation(axes), "fortran": np.arange(axes)[::-1]}
    order = order.get(kind, np.arange(axes))
    padded = low + shape * abs(steps) + high
    memory = np.zeros((3, *padded[order]) if kind == "variable" else padded[order], dtype)
    view = (memory[random.integers(3)] if kind == "variable" else memory).transpose(order.argsort())
    view = view[tuple(slice(a, n - b) for a, b, n in zip(low, high, padded, strict=True))]
    return view[tuple(slice(None, None, step) for step in steps)], memory


def trial(seed):
    shared, own = np.random.default_rng(seed), np.random.default_rng([seed, comm.rank])
    shape = shared.integers(1, 8, shared.integers(1, 5))
    axis = shared.integers(len(shape))
    cuts = [0, *sorted(shared.integers(0, shape[axis] + 1, comm.size - 1)), shape[axis]]
    start, count = np.zeros_like(shape), shape.copy()
    start[axis], count[axis] = cuts[comm.rank], cuts[comm.rank + 1] - cuts[comm.rank]
    mine = tuple(slice(s, s + n) for s, n in zip(start, count, strict=True))
    cells = {f"f{n}": [(), (), (2,), (3,)][shared.integers(4)] for n in range(8)}
    dtypes = {name: shared.choice(DTYPES) for name in cells}
    arrays, expected = {}, {}

    def allocate(name):
        arrays[name] = random_view(own, np.array([*count, *cells[name]]), dtypes[name])

    directory = f"seed-{seed}"
    with apio.Stream(comm, directory, every=1, check=shared.choice(["guard", "on", "off"])) as out:
        layout = out.box_layout(shape, start, count)
        if len(shape) <= 3:
            out.rectilinear_mesh(layout, "points", [np.arange(n) ** 2 for n in shape])
        for name in cells:
            allocate(name)
            if name < "f2":
                out.add_moving_field(name, lambda name=name: arrays[name][0], layout)
            else:
                out.add_field(name, arrays[name][0], layout)
        for step in range(1, 5):
            allocate("f2")
            out.set_layout("f2", arrays["f2"][0], layout)
            with out.step(step, step):
                allocate("f0")
                for name, (view, _) in arrays.items():
                    whole = shared.integers(0, 100, (*shape, *cells[name])).astype(dtypes[name])
                    expected[step, name] = whole
                    apio.iwait(view)
                    view[...] = whole[mine]
                    if own.integers(3):
                        apio.iwrite(view)
        out.flush()
        for (step, name), whole in expected.items():
            with h5py.File(f"{directory}/step-{step:010}.h5") as file:
                assert np.array_equal(file["fields"][name], whole), (seed, step, name)

        for step in (2, 4):
            wanted = {}
            for name, (view, memory) in arrays.items():
                memory[...] = 1
                view[...] = expected[step, name][mine]
                wanted[name] = memory.tobytes()
                view[...] = 0
            assert out.restore(step) == (step, step)
            for name, (_, memory) in arrays.items():
                assert memory.tobytes() == wanted[name], (seed, step, name)
    if comm.rank == 0:
        series = apio.open(directory)
        for (step, name), whole in expected.items():
            assert np.array_equal(series[name].sel(time=step), whole), (seed, step, name)
        assert len(shape) > 3 or np.array_equal(series.x, np.arange(shape[-1]) ** 2)


for seed in range(int(sys.argv[1]), int(sys.argv[2])):
    trial(seed)
