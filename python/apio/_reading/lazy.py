"""A variable over all times, which reads only what an index selects."""

from typing import Any

import numpy as np
from xarray.backends import BackendArray
from xarray.core import indexing

from .._numbers import Array, no_data
from .series import Files
from .sources import Source

Index = int | slice | Array


def _from_the_front(index: Index, length: int) -> Index:
    """The same entries, with no negative index or step."""
    if isinstance(index, slice):
        return index if (index.step or 1) > 0 else np.arange(*index.indices(length))
    if np.any((index < -length) | (index >= length)):
        raise IndexError(f"index {index} is out of bounds for an axis of length {length}")
    return index % max(length, 1)


def _hull(index: Index, length: int) -> range:
    """Evenly spaced indices that include the given ones."""
    if isinstance(index, slice):
        return range(length)[index]
    numbers = np.atleast_1d(index)
    if numbers.size == 0:
        return range(0)
    least = int(numbers.min())
    return range(least, int(numbers.max()) + 1, int(np.gcd.reduce(numbers - least)) or 1)


class LazyVariable(BackendArray):
    """Where a snapshot has less than `shape`, or lacks the variable, it reads as "no data"."""

    def __init__(self, files: Files, sources: dict[int, Source], lengths: list[Array]) -> None:
        """`sources` is by kind of snapshot, and `lengths` has each snapshot's along each axis."""
        self._files = files
        self._sources = sources
        self._lengths = lengths
        self.shape = (len(files.names), *(int(each.max()) for each in lengths))
        self.dtype = np.result_type(*{source.dtype for source in sources.values()})

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        # Older versions of xarray's adapter get slices that run backwards wrong.
        if not isinstance(key, indexing.VectorizedIndexer):
            return self._select(key.tuple)
        support = indexing.IndexingSupport.OUTER
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._select)

    def _select(self, key: tuple[Index, ...]) -> Array:
        key = tuple(_from_the_front(*each) for each in zip(key, self.shape, strict=True))
        snapshots = np.atleast_1d(np.arange(self.shape[0])[key[0]]).tolist()
        hulls = [_hull(*each) for each in zip(key[1:], self.shape[1:], strict=True)]
        picks = [
            (axis, (index - hull.start) // hull.step)
            for axis, (index, hull) in enumerate(zip(key[1:], hulls, strict=True))
            if isinstance(index, np.ndarray) and index.ndim > 0
        ]
        shape = [len(hull) for hull in hulls]
        for axis, places in picks:
            shape[axis] = len(places)

        def read(snapshot: int) -> Array:
            numbers = self._read(snapshot, hulls)
            for axis, places in picks:
                numbers = numbers.take(places, axis)
            return numbers

        if len(snapshots) == 1:
            out = read(snapshots[0])[np.newaxis]
        else:
            out = np.empty((len(snapshots), *shape), self.dtype)
            for place, snapshot in enumerate(snapshots):
                out[place] = read(snapshot)
        kept = (slice(None) if isinstance(each, slice) or np.ndim(each) else 0 for each in key)
        return out[(*kept, ...)]

    def _read(self, snapshot: int, wanted: list[range]) -> Array:
        source = self._sources.get(int(self._files.kinds[snapshot]))
        stored = [
            range(each.start, min(each.stop, int(lengths[snapshot])), each.step)
            for each, lengths in zip(wanted, self._lengths, strict=True)
        ]
        shape = tuple(len(each) for each in wanted)
        if source is None or not all(stored):
            return np.full(shape, no_data(self.dtype), self.dtype)
        identity = int(self._files.identities[snapshot])
        numbers = source.read(self._files.path(snapshot), identity, stored)
        if numbers.shape == shape:
            return numbers.astype(self.dtype, copy=False)
        out = np.full(shape, no_data(self.dtype), self.dtype)
        out[tuple(slice(length) for length in numbers.shape)] = numbers
        return out
