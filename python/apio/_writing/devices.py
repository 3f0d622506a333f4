"""The caller's functions for an array on a device, as C functions."""

import ctypes
from collections.abc import Callable

import numpy as np

from .._numbers import Array, DType

Transfer = Callable[[Array, int], object]
_C_TRANSFER = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t
)


class DeviceTransfer:
    """`address` is valid while this lives. What the function raises is given to `failed`."""

    def __init__(self, function: Transfer, dtype: DType, failed: Callable[[BaseException], None]):
        def call(_context: int, host: int, offset: int, size: int) -> int:
            try:
                piece = np.frombuffer(memoryview((ctypes.c_char * size).from_address(host)), dtype)
                function(piece, offset // dtype.itemsize)
            except BaseException as error:
                failed(error)
                return 1
            return 0

        self._callback = _C_TRANSFER(call)
        self.address = ctypes.cast(self._callback, ctypes.c_void_p).value
