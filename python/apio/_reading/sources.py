"""Where a variable's numbers lie in the snapshots of one kind, and how to read them."""

import os
from dataclasses import dataclass

import numpy as np

from .. import _format
from .._numbers import Array, DType, page_aligned


def _encode(name: str) -> bytes:
    return name.encode(errors="surrogateescape")


def _as_slice(indices: range) -> slice:
    return slice(indices.start, indices.stop, indices.step)


@dataclass(frozen=True)
class FieldSource:
    name: str
    dtype: DType
    components: int = 1
    level: int = 0
    ids: bool = False  # In place of the field, the ids of its list.
    mesh_file: str = ""  # Read from this file, in place of the snapshot.

    def read(self, path: bytes, identity: int, indices: list[range]) -> Array:
        """`indices` has a range that is not empty for each axis, also for that of components."""
        several = self.components > 1
        axes = indices[:-1] if several else indices
        count = [len(axis) for axis in axes]
        out = page_aligned((*count, self.components), self.dtype)
        _format.read_field(
            os.fsencode(self.mesh_file) or path,
            None if self.mesh_file else identity,
            _encode(self.name),
            self.level,
            self.ids,
            [axis.start for axis in axes],
            count,
            [axis.step for axis in axes],
            out.reshape(-1).view(np.uint8),
        )
        picked = out[..., _as_slice(indices[-1])] if several else out[..., 0]
        return picked if picked.size == out.size else picked.copy()


@dataclass(frozen=True)
class VectorSource:
    fields: tuple[FieldSource, ...]
    dtype: DType

    def read(self, path: bytes, identity: int, indices: list[range]) -> Array:
        parts = [self.fields[each].read(path, identity, indices[:-1]) for each in indices[-1]]
        return np.stack(parts, axis=-1)


@dataclass(frozen=True)
class ValueSource:
    name: str
    dtype: DType

    def read(self, path: bytes, identity: int, indices: list[range]) -> Array:
        numbers = np.frombuffer(_format.read_value(path, identity, _encode(self.name)), self.dtype)
        return (numbers[_as_slice(indices[0])] if indices else numbers.reshape(())).copy()


@dataclass(frozen=True)
class AxisSource:
    """Coordinates that differ between snapshots."""

    coordinates: bytes
    dtype: DType

    def read(self, path: bytes, identity: int, indices: list[range]) -> Array:
        return np.frombuffer(self.coordinates, self.dtype)[_as_slice(indices[0])].copy()


Source = FieldSource | VectorSource | ValueSource | AxisSource
