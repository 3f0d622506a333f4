"""The types of numbers that a snapshot stores."""

import math
import mmap
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .errors import ArgumentError

Array = NDArray[Any]
DType = np.dtype[Any]
Attribute = str | np.generic | Array

PAGE = mmap.PAGESIZE
TEXT = 0
# By their numbers in apio_type.
DTYPES: dict[int, DType] = {
    code: np.dtype(name) for code, name in enumerate(("f4", "f8", "i4", "i8", "u1"), start=1)
}
CODES = {dtype: code for code, dtype in DTYPES.items()}
_WIDER = {"b1": "u1", "i1": "i4", "i2": "i4", "u2": "i4", "u4": "i8", "f2": "f4"}


def stored_type(given: DTypeLike, what: str) -> DType:
    """The narrowest stored type that holds every number of the given one."""
    dtype = np.dtype(given)
    name = f"{dtype.kind}{dtype.itemsize}"
    for stored in CODES:
        if stored.str[1:] == _WIDER.get(name, name):
            return stored
    hint = "; add its .real and its .imag" if dtype.kind == "c" else ""
    raise ArgumentError(f"{what} has the dtype {dtype}, which a snapshot cannot store{hint}")


def no_data(dtype: DType) -> float:
    """What readers are shown where an array has no data."""
    if dtype.kind == "f":
        return np.nan
    return np.iinfo(dtype).min if dtype.kind == "i" else np.iinfo(dtype).max


def attribute_of(code: int, stored: bytes) -> Attribute:
    if code == TEXT:
        return stored.decode(errors="replace")
    numbers = np.frombuffer(stored, DTYPES[code]).copy()
    found: Attribute = numbers[0] if numbers.size == 1 else numbers
    return found


def page_aligned(shape: tuple[int, ...], dtype: DType) -> Array:
    """An empty array that direct I/O can use."""
    size = math.prod(shape) * dtype.itemsize
    raw = np.empty(size + PAGE, np.uint8)
    return raw[-raw.ctypes.data % PAGE :][:size].view(dtype).reshape(shape)
