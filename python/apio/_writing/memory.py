"""How a NumPy array lies in memory, in the terms of a box layout."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._numbers import Array, DType
from .arguments import Shape


class Frame(NamedTuple):
    """A box's place in a larger array in C order: a layout's memory_shape and memory_start."""

    shape: Shape
    start: Shape

    @staticmethod
    def packed(count: Shape) -> "Frame":
        return Frame(count, (0,) * len(count))

    def cut(self, whole: Array, count: Shape) -> Array:
        return whole[tuple(slice(s, s + n) for s, n in zip(self.start, count, strict=True))]


def address_of(array: Array) -> int:
    return int(array.__array_interface__["data"][0])


def bounds_of(array: Array) -> tuple[int, int]:
    """The first byte, and the one after the last."""
    low = address_of(array)
    if array.flags.forc:
        return low, low + array.nbytes
    reaches = [(n - 1) * stride for n, stride in zip(array.shape, array.strides, strict=True)]
    below = sum(reach for reach in reaches if reach < 0)
    return low + below, low + sum(reaches) - below + array.itemsize


def owner_of(array: Array) -> Array:
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array


def _strides(shape: Shape, itemsize: int) -> list[int]:
    strides = []
    for length in reversed(shape):
        strides.append(itemsize)
        itemsize *= length
    return strides[::-1]


def origin_in(frame: Frame, box: Array, dtype: DType) -> int | None:
    """The address at which the frame starts, if AP-IO can borrow `box` as the box in it.

    AP-IO may look at the whole frame, so that must lie in the memory which `box` keeps alive.
    """
    if box.dtype != dtype or not box.flags.aligned:
        return None
    axes = len(frame.shape)
    if frame.shape == box.shape[:axes]:
        return address_of(box) if box.flags.c_contiguous else None
    strides = _strides(frame.shape + box.shape[axes:], box.itemsize)
    for length, has, needs in zip(box.shape, box.strides, strides, strict=True):
        if length > 1 and has != needs:
            return None
    origin = address_of(box) - sum(s * n for s, n in zip(frame.start, strides, strict=False))
    owner = owner_of(box)
    low, high = bounds_of(owner)
    inside = low <= origin and origin + frame.shape[0] * strides[0] <= high
    return origin if inside and owner.flags.forc else None


def frame_of(box: Array, axes: int, dtype: DType) -> Frame | None:
    """A frame in which `box` can be borrowed. Any axis after the first `axes` has components."""
    count = box.shape[:axes]
    if origin_in(Frame.packed(count), box, dtype) is not None:
        return Frame.packed(count)
    strides = box.strides[:axes]
    if min(strides) <= 0:
        return None
    owner = owner_of(box)
    offset = address_of(box) - address_of(owner)
    # A view with as many axes as its owner gets the owner's address, which marks also go by. One
    # variable of q[variable, ...] must not take in the others.
    whole = owner.ndim == box.ndim
    shape = [owner.nbytes // strides[0] if whole else count[0]]
    start = [offset // strides[0] if whole else 0]
    for outer, inner in pairwise(strides):
        shape.append(outer // inner)
        start.append(offset % outer // inner)
    frame = Frame(tuple(shape), tuple(start))
    fits = all(0 <= s <= length - n for s, n, length in zip(start, count, shape, strict=True))
    return frame if fits and origin_in(frame, box, dtype) is not None else None
