"""One array of the caller's, as AP-IO gets to see it: borrowed, or else through a packed copy."""

import numpy as np

from .. import _capi
from .._numbers import Array, DType, page_aligned
from . import marks
from .memory import Frame, address_of, bounds_of, origin_in


class Slot:
    def __init__(self, frame: Frame, box: Array, dtype: DType, before: "Slot | None" = None):
        """It takes over the copy of the slot `before`, if that fits."""
        self.box = box
        self.key = self.key_of(box)
        self.copy: Array | None = None
        self._frame = frame
        self._span: marks.Span | None = None
        origin = origin_in(frame, box, dtype) if box.size > 0 else 0
        if origin is None:
            shape = frame.shape + box.shape[len(frame.shape) :]
            if before is not None and before.copy is not None and before.copy.shape == shape:
                self.copy, before.copy = before.copy, None
            else:
                self.copy = page_aligned(shape, dtype)
        self.origin = address_of(self.copy) if self.copy is not None else origin or 0

    @staticmethod
    def key_of(box: Array) -> object:
        return address_of(box), box.shape, box.strides, box.dtype

    def enter(self) -> None:
        """From now on, marks reach it."""
        if self.copy is None and self.origin != 0:
            self._span = (*bounds_of(self.box), self.origin)
            marks.state.add(self._span)

    def leave(self, released: bool) -> None:
        """Unless AP-IO has `released` the memory, this makes it do so."""
        lent = self.copy is not None or (self._span is not None and marks.state.has_lu)
        if lent and not released:
            _capi.iwait(self.origin)
        if self._span is not None:
            marks.state.remove(self._span)
            self._span = None

    def _box_of(self, copy: Array) -> Array:
        return self._frame.cut(copy, self.box.shape[: len(self._frame.shape)])

    def copy_in(self, lend: bool) -> None:
        """A copy that is lent is written from where it is, so the array is copied only once."""
        if self.copy is not None:
            _capi.iwait(self.origin)
            np.copyto(self._box_of(self.copy), self.box)
            if lend:
                _capi.iwrite(self.origin)

    def copy_out(self) -> None:
        if self.copy is not None:
            np.copyto(self.box, self._box_of(self.copy), casting="unsafe")
