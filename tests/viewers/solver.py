"""The C API for Python. Under mpiexec, `solver.py MODULE FUNCTION DIRECTORY` runs that function."""

import ctypes
import importlib
import os
import sys

import numpy as np

CELLS, POINTS = 1, 2
TYPES = ["f4", "f8", "i4", "i8", "u1"]
LOCATE = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64)


class ApioError(Exception):
    pass


def pointer(array, dtype=None):
    """It keeps the array alive."""
    if array is None:
        return None
    return np.ascontiguousarray(array, dtype).ctypes.data_as(ctypes.c_void_p)


def texts(names):
    return (ctypes.c_char_p * len(names))(*(name.encode() for name in names))


class Job:
    def __init__(self, directory):
        path = f"{os.environ['APIO_BUILD_DIR']}/tests/bin/libpython_mpi.so"
        self.library = ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
        self.library.apio_last_error.restype = ctypes.c_char_p
        rank, ranks = ctypes.c_int(), ctypes.c_int()
        self.library.start_mpi(ctypes.byref(rank), ctypes.byref(ranks))
        self.rank, self.ranks = rank.value, ranks.value
        self.directory = directory

    def call(self, name, *arguments):
        if getattr(self.library, name)(*arguments) != 0:
            raise ApioError(self.library.apio_last_error().decode())

    def share(self, length):
        return slice(length * self.rank // self.ranks, length * (self.rank + 1) // self.ranks)

    def open(self, name="", options=""):
        return Stream(self, f"{self.directory}/{name}", options)


class Stream:
    def __init__(self, job, directory, options):
        self.job = job
        self.handle = ctypes.c_void_p()
        self.fields, self.arrays, self.locates = {}, {}, []
        job.call("open_on_world", directory.encode(), options.encode(), ctypes.byref(self.handle))

    def call(self, name, *arguments):
        self.job.call(f"apio_{name}", self.handle, *arguments)

    def box(self, shape):
        """The ranks split the last axis."""
        mine = self.job.share(shape[-1])
        start = [0] * (len(shape) - 1) + [mine.start]
        count = [*shape[:-1], mine.stop - mine.start]
        layout = ctypes.c_void_p()
        lists = [pointer(axes, "i8") for axes in (shape, start, count, None, None)]
        self.call("box_layout", len(shape), *lists, ctypes.byref(layout))
        layout.mine = (slice(None),) * (len(shape) - 1) + (mine,)
        return layout

    def list(self, ids):
        layout = ctypes.c_void_p()
        self.call("list_layout", ctypes.c_int64(len(ids)), pointer(ids, "i8"), ctypes.byref(layout))
        layout.mine = (np.asarray(ids, "i8"),)
        return layout

    def particles(self):
        """Set `count.value` of the result."""
        layout = ctypes.c_void_p()
        layout.count = ctypes.c_int64()
        self.call("particle_layout", ctypes.byref(layout.count), ctypes.byref(layout))
        return layout

    def blocks(self, shape, blocks):
        """Each of all ranks' blocks is a level, a start and a count. The ranks take turns."""
        layout = ctypes.c_void_p()
        layout.mine = blocks[self.job.rank :: self.job.ranks]
        rows = [[n, *np.resize(start, 3), *np.resize(count, 3)] for n, start, count in layout.mine]
        domain = len(shape), pointer(shape, "i8"), 2, None
        given = ctypes.c_int64(len(rows)), pointer(rows, "i8")
        self.call("block_layout", *domain, *given, ctypes.byref(layout))
        return layout

    def add_blocks(self, name, layout, arrays, components=1):
        """A field that is there already gets the new layout."""
        known = name in self.arrays
        self.arrays[name] = [np.ascontiguousarray(array, "f8") for array in arrays]
        if known:
            return self.call("set_layout", name.encode(), None, layout)
        self.locates.append(LOCATE(lambda _, block: self.arrays[name][block].ctypes.data))
        return self.call(
            "add_block_field", name.encode(), self.locates[-1], None, 2, components, layout
        )

    def vector(self, name, *fields):
        self.call("add_vector", name.encode(), len(fields), texts(fields))

    def attribute(self, field, key, value):
        owner = field and field.encode()
        if isinstance(value, str):
            return self.call("set_text", owner, key.encode(), value.encode())
        kind = TYPES.index(value.dtype.str[1:]) + 1
        return self.call("set_attribute", owner, key.encode(), pointer(value), kind, value.size)

    def uniform(self, layout, center, origin, spacing):
        self.call("uniform_mesh", layout, center, pointer(origin, "f8"), pointer(spacing, "f8"))

    def rectilinear(self, layout, center, axes):
        each = [pointer(axis, "f8") for axis in axes]
        self.call("rectilinear_mesh", layout, center, (ctypes.c_void_p * len(each))(*each))

    def unstructured(self, points, coordinates, cells=None, shapes=None, corners=None):
        lists = pointer(shapes, "i4"), pointer(corners, "i8")
        ndims = np.shape(coordinates)[1]
        self.call("unstructured_mesh", points, ndims, pointer(coordinates, "f8"), cells, *lists)

    def add(self, name, layout, whole):
        """`whole` is the global array at step 0. At each step, that number is added to it.
        A field that is there already gets the new layout."""
        start = np.ascontiguousarray(whole[layout.mine])
        data = start.copy()
        known = name in self.fields
        if known:
            self.call("set_layout", name.encode(), pointer(data), layout)
        self.fields[name] = start, data
        components = whole.shape[-1] if whole.ndim > len(layout.mine) else 1
        kind = TYPES.index(whole.dtype.str[1:]) + 1
        if not known:
            self.call("add_field", name.encode(), pointer(data), kind, components, layout)

    def step(self, step, time=None):
        time = step / 4 if time is None else time
        self.call("begin_step", ctypes.c_int64(step), ctypes.c_double(time))
        for start, data in self.fields.values():
            data[...] = start + step
        self.call("end_step")

    def restore(self, step):
        self.call("restore", ctypes.c_int64(step), None, None)

    def finish(self, *steps):
        for step in steps:
            self.step(step)
        self.call("close")


def main():
    module, function, directory = sys.argv[1:]
    job = Job(directory)
    # The module's own `solver` must be this one, for its exceptions.
    sys.modules["solver"] = sys.modules["__main__"]
    getattr(importlib.import_module(module), function)(job)
    job.library.finish_mpi()


if __name__ == "__main__":
    main()
