"""Checks a caller's arguments, and gives them the form that the C API takes."""

import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._numbers import Array
from ..errors import ArgumentError

PathLike = str | os.PathLike[str]
Shape = tuple[int, ...]
LATEST = -1
# apio_block
BLOCK = np.dtype([("level", "i4"), ("start", "i8", 3), ("count", "i8", 3)], align=True)


class Moment(NamedTuple):
    """The step and time of a snapshot."""

    step: int
    time: float


class Block(NamedTuple):
    """A box on one level. `start` counts the cells of that level."""

    level: int
    start: Sequence[int]
    count: Sequence[int]  # type: ignore[assignment]  # It hides tuple.count.


def text(given: str, what: str) -> bytes:
    if not isinstance(given, str):
        raise ArgumentError(f"{what} must be a str, and is {given!r}")
    if "\0" in given:
        raise ArgumentError(f"{what} has a NUL character")
    return given.encode(errors="surrogateescape")


def texts(given: Iterable[str], what: str) -> list[bytes]:
    if isinstance(given, str):
        raise ArgumentError(f"{what} must be a list of str, and is {given!r}")
    return [text(each, f"each of {what}") for each in given]


def path(given: PathLike) -> bytes:
    return text(os.fsdecode(given), "the path")


def options(whole: str, pairs: Mapping[str, object]) -> bytes:
    """Joins keyword arguments to a text of options. Those that are None are left out."""
    parts = [whole] if whole else []
    for key, value in pairs.items():
        if isinstance(value, bool):
            parts.append(f"{key}={'on' if value else 'off'}")
        elif "," in str(value):
            raise ArgumentError(f"the option {key} is {value!r}, and must not have a comma")
        elif value is not None:
            parts.append(f"{key}={value}")
    return text(",".join(parts), "the options")


def step_or_latest(step: int | None) -> int:
    return LATEST if step is None else int(np.int64(operator.index(step)))


def integers(given: ArrayLike, what: str, length: int | None = None) -> Array:
    numbers = np.atleast_1d(given)
    if numbers.size > 0 and numbers.dtype.kind not in "iu":
        raise ArgumentError(f"{what} must be integers, and has {numbers.dtype}")
    return _one_axis(np.ascontiguousarray(numbers, np.int64), what, length)


def reals(given: ArrayLike, what: str, length: int | None = None) -> Array:
    return _one_axis(np.ascontiguousarray(given, np.float64), what, length)


def _one_axis(numbers: Array, what: str, length: int | None) -> Array:
    if numbers.ndim != 1 or length not in (None, numbers.size):
        wanted = "one axis" if length is None else f"{length} numbers"
        raise ArgumentError(f"{what} must have {wanted}, and has the shape {numbers.shape}")
    return numbers


def ndarray(given: object, what: str) -> Array:
    """A view of its own, which the caller cannot reshape."""
    if not isinstance(given, np.ndarray):
        raise ArgumentError(
            f"{what} must be a NumPy array, which the stream can read again at each snapshot, "
            f"and is a {type(given).__name__}"
        )
    return given.view(np.ndarray)


def blocks(given: Iterable[Block], ndims: int) -> Array:
    listed = list(given)
    table = np.zeros(len(listed), BLOCK)
    if not 1 <= ndims <= 3:
        raise ArgumentError(f"blocks have 1 to 3 axes, and not {ndims}")
    for index, (level, start, count) in enumerate(listed):
        table["level"][index] = operator.index(level)
        table["start"][index, :ndims] = integers(start, f"the start of block {index}", ndims)
        table["count"][index, :ndims] = integers(count, f"the count of block {index}", ndims)
    return table
