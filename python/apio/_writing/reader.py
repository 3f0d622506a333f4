"""The collective reader of one snapshot, for use in a solver."""

import ctypes
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _capi
from .._numbers import CODES, DTYPES, TEXT, Array, Attribute, DType, attribute_of
from ..errors import ArgumentError, OrderError
from . import arguments, mpi
from .arguments import Block, Moment, PathLike, Shape, integers

Names = Literal["fields", "values", "vectors", "attributes", "components"]
_NAMES = ("fields", "values", "vectors", "attributes", "components")


def _name(name: str | None) -> bytes | None:
    return None if name is None else arguments.text(name, "the name")


def _copy_of(address: ctypes.c_void_p, count: int, dtype: DType) -> Array:
    return np.frombuffer(ctypes.string_at(address, count * dtype.itemsize), dtype)


class Reader:
    """Reads one snapshot, and verifies its checksums. Only `Reader.open` is collective."""

    def __init__(self) -> None:
        self._reader = ctypes.c_void_p()

    @classmethod
    def open(
        cls, comm: mpi.Comm | None, path: PathLike, step: int | None = None
    ) -> "Reader | None":
        """Opens that step, or the latest. Returns None for a directory that has no snapshot."""
        self = cls()
        wanted = arguments.step_or_latest(step)
        if not _capi.read_open(mpi.handle_of(comm), arguments.path(path), wanted, self._reader):
            return None
        _capi.read_set_language(self._handle, _capi.LANGUAGE)
        return self

    @property
    def _handle(self) -> int:
        if self._reader.value is None:
            raise OrderError("the reader is closed")
        return self._reader.value

    def close(self) -> None:
        handle, self._reader.value = self._reader.value, None
        if handle is not None:
            _capi.read_close(handle)

    __del__ = close

    def __enter__(self) -> "Reader":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def moment(self) -> Moment:
        step, time = ctypes.c_int64(), ctypes.c_double()
        _capi.read_step(self._handle, step, time)
        return Moment(step.value, time.value)

    def steps(self) -> list[int]:
        """All steps of the directory, rising."""
        count, steps = ctypes.c_int64(), ctypes.c_void_p()
        _capi.read_steps(self._handle, count, steps)
        return [int(step) for step in _copy_of(steps, count.value, np.dtype(np.int64))]

    def names(self, kind: Names = "fields", of: str | None = None) -> list[str]:
        """`of` is the owner of the attributes or components, or None for the snapshot."""
        if kind not in _NAMES:
            raise ArgumentError(f"kind must be one of {_NAMES}, and is {kind!r}")
        count, names = ctypes.c_int(), ctypes.c_void_p()
        _capi.read_names(self._handle, _NAMES.index(kind) + 1, _name(of), count, names)
        addresses = _copy_of(names, count.value, np.dtype(np.uintp)).tolist()
        return [ctypes.string_at(each).decode(errors="surrogateescape") for each in addresses]

    def _describe(self, name: str) -> tuple[Shape, Shape, DType]:
        """The shape, the axis of components if there is one, and the type."""
        ndims, code, components = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
        shape = (ctypes.c_int64 * 8)()
        _capi.read_shape(self._handle, _name(name), ndims, shape, code, components)
        cell = (components.value,) if components.value > 1 else ()
        return tuple(shape[: ndims.value]), cell, DTYPES[code.value]

    def shape(self, name: str) -> Shape:
        """The global shape of a field or value, without the components."""
        return self._describe(name)[0]

    def dtype(self, name: str) -> DType:
        return self._describe(name)[2]

    def components(self, name: str) -> int:
        return max(self._describe(name)[1], default=1)

    def field(self, name: str) -> Array:
        shape = self.shape(name)
        return self.box(name, [0] * len(shape), shape)

    def box(self, name: str, start: ArrayLike, count: ArrayLike) -> Array:
        shape, cell, dtype = self._describe(name)
        first, cells = integers(start, "start", len(shape)), integers(count, "count", len(shape))
        out = np.empty((*cells.clip(0, shape), *cell), dtype)  # AP-IO refuses any other count.
        _capi.read_box(self._handle, _name(name), first, cells, out)
        return out

    def _blocks(self, name: str) -> tuple[int, Array]:
        refinement, count, blocks = ctypes.c_int(), ctypes.c_int64(), ctypes.c_void_p()
        _capi.read_blocks(self._handle, _name(name), refinement, count, blocks)
        return refinement.value, _copy_of(blocks, count.value, arguments.BLOCK)

    def refinement(self, name: str) -> int:
        return self._blocks(name)[0]

    def blocks(self, name: str) -> list[Block]:
        """The blocks that the field was written from, rank after rank."""
        ndims = len(self.shape(name))
        return [
            Block(level, tuple(start[:ndims].tolist()), tuple(count[:ndims].tolist()))
            for level, start, count in self._blocks(name)[1].tolist()
        ]

    def block(self, name: str, block: Block) -> Array:
        """Any box of any level that the stored blocks cover."""
        shape, cell, dtype = self._describe(name)
        table = arguments.blocks([block], len(shape))
        out = np.empty((*table["count"][0, : len(shape)].clip(0), *cell), dtype)
        _capi.read_block(self._handle, _name(name), table, out)
        return out

    def ids(self, name: str, start: int = 0, count: int | None = None) -> Array:
        """The ids of a list field's entries."""
        total = self.shape(name)[0]
        count = total - start if count is None else count
        out = np.empty(min(max(count, 0), total), np.int64)
        _capi.read_ids(self._handle, _name(name), start, count, out)
        return out

    def axis(self, name: str, axis: int) -> Array:
        """The coordinate of each of the field's entries along an axis."""
        shape = self.shape(name)
        out = np.empty(shape[axis] if 0 <= axis < len(shape) else 1)
        _capi.read_axis(self._handle, _name(name), axis, out)
        return out

    def value(self, name: str) -> Array:
        """It has one axis, even for a single number."""
        shape, _, dtype = self._describe(name)
        if name not in self.names("values"):
            raise ArgumentError(f"{name!r} is not a value")
        out = np.empty(shape, dtype)
        _capi.read_value(self._handle, _name(name), out, CODES[dtype], out.size)
        return out

    def attribute(self, field: str | None, key: str) -> Attribute:
        """Text, a number or an array, of a field or with None of the snapshot."""
        which = self._handle, _name(field), _name(key)
        code, count, text = ctypes.c_int(), ctypes.c_int(), ctypes.c_char_p()
        _capi.read_attribute_shape(*which, code, count)
        if code.value == TEXT:
            _capi.read_text(*which, text)
            return attribute_of(TEXT, text.value or b"")
        out = np.empty(count.value, DTYPES[code.value])
        _capi.read_attribute(*which, out, code.value, count.value)
        return attribute_of(code.value, out.tobytes())
