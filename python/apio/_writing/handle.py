"""A stream's handle in the C API, and how the package's own errors reach every rank."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

from .. import _capi
from ..errors import ArgumentError, Error, OrderError
from .layouts import Layout

ALL_BITS = 2**64 - 1


class Handle:
    def __init__(self) -> None:
        self._stream = ctypes.c_void_p()
        self._in_step = False

    @property
    def _handle(self) -> int:
        handle = self._stream.value
        if handle is None:
            raise OrderError("the stream is closed")
        return handle

    @contextmanager
    def _checking(self, call: str) -> Iterator[ctypes.c_uint64]:
        """Collective. If the body raises on any rank, every rank gets an ArgumentError.

        The number that it yields then becomes the AND of all ranks' numbers.
        """
        handle, name = self._handle, f"apio_{call}".encode()
        bits = ctypes.c_uint64(ALL_BITS)
        try:
            yield bits
        except Exception as error:
            ours = isinstance(error, Error)
            cause = str(error) if ours else f"in {call}: {type(error).__name__}: {error}"
            try:
                _capi.agree(handle, name, cause.encode(errors="replace"), bits)
            except Error as agreed:
                raise agreed from None if ours else error
        _capi.agree(handle, name, None, bits)

    def _own(self, layout: Layout) -> Layout:
        if not isinstance(layout, Layout) or layout._stream is not self._stream:
            raise ArgumentError(f"{layout!r} is not a layout of this stream")
        if not layout._handles:
            raise ArgumentError("the layout has been freed")
        return layout
