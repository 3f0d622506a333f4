"""Layouts. Behind a box layout is one of the C API's for each frame that its arrays have."""

import ctypes
import operator
from collections.abc import Callable

from .. import _capi
from .._numbers import Array
from ..errors import ArgumentError
from .arguments import Shape
from .memory import Frame

MOST_FRAMES = 63  # The ranks vote on them with the bits of one number.


class Layout:
    """This rank's part of a global array. The methods of `Stream` make it."""

    def __init__(self, stream: ctypes.c_void_p, ndims: int) -> None:
        self._stream = stream
        self._ndims = ndims
        self._handles: list[int] = []  # Empty once it is freed.
        self._frames: list[Frame] = []  # For each handle.
        self._mesh: Callable[[int], object] | None = None  # Describes the mesh of a handle.

    def _make(self, call: Callable[..., object], *given: object) -> None:
        handle = ctypes.c_void_p()
        call(self._stream.value, *given, handle)
        self._handles.append(handle.value or 0)

    def _set_mesh(self, describe: Callable[[int], object]) -> None:
        for handle in self._handles:
            describe(handle)
        self._mesh = describe

    def _box_in(self, array: Array, block: int, what: str) -> Array:
        """The part of an array that the layout describes."""
        _require_shape(array, [self._frames[0].shape], what)
        return array

    def _frame_for(self, box: Array, variant: int) -> Frame:
        return Frame.packed(box.shape[: self._ndims])


def _require_shape(array: Array, shapes: list[Shape], what: str) -> Shape:
    for shape in shapes:
        if array.shape[: len(shape)] == shape and array.ndim <= len(shape) + 1:
            return shape
    wanted = " or ".join(map(str, dict.fromkeys(shapes)))
    raise ArgumentError(
        f"{what} has the shape {array.shape}, but its layout needs {wanted}, "
        "and at most one more axis for components"
    )


class ListLayout(Layout):
    def __init__(self, stream: ctypes.c_void_p, count: int, ids: Array | None) -> None:
        super().__init__(stream, 1)
        self._make(_capi.list_layout, count, ids)
        self._frames.append(Frame.packed((count,)))


class BoxLayout(Layout):
    def __init__(
        self, stream: ctypes.c_void_p, shape: Array, start: Array, count: Array, frame: Frame
    ) -> None:
        super().__init__(stream, shape.size)
        self._numbers = (shape, start, count)
        self._shape: Shape = tuple(shape.tolist())
        self._count: Shape = tuple(count.tolist())
        self._add_frame(frame)

    def _add_frame(self, frame: Frame) -> None:
        memory = [(ctypes.c_int64 * self._ndims)(*numbers) for numbers in frame]
        self._make(_capi.box_layout, self._ndims, *self._numbers, *memory)
        self._frames.append(frame)
        if self._mesh is not None:
            self._mesh(self._handles[-1])

    def _box_in(self, array: Array, block: int, what: str) -> Array:
        given = self._frames[0]
        shape = _require_shape(array, [self._count, given.shape], what)
        return array if shape == self._count else given.cut(array, self._count)

    def _frame_for(self, box: Array, variant: int) -> Frame:
        return self._frames[variant]


class ParticleLayout(Layout):
    """Entries in rank order. The arrays may be longer than the count."""

    count: int | Callable[[], int]
    """This rank's number of particles, or a function that gives it. Set it at any time."""

    def __init__(self, stream: ctypes.c_void_p, count: int | Callable[[], int]) -> None:
        super().__init__(stream, 1)
        self.count = count
        self._counted = ctypes.c_int64()  # What AP-IO reads. It changes along with the arrays.
        self._make(_capi.particle_layout, self._counted)

    def _recount(self) -> None:
        self._counted.value = -1  # If the caller's function fails, so does the snapshot.
        self._counted.value = operator.index(self.count() if callable(self.count) else self.count)

    def _box_in(self, array: Array, block: int, what: str) -> Array:
        if array.ndim not in (1, 2):
            raise ArgumentError(f"{what} has the shape {array.shape}, and not one or two axes")
        return array[: max(self._counted.value, 0)]


class BlockLayout(Layout):
    def __init__(
        self, stream: ctypes.c_void_p, shape: Array, refinement: int, ghosts: Array, blocks: Array
    ) -> None:
        super().__init__(stream, shape.size)
        self._make(_capi.block_layout, shape.size, shape, refinement, ghosts, len(blocks), blocks)
        self._shapes = [
            tuple(row) for row in (blocks["count"][:, : shape.size] + 2 * ghosts).tolist()
        ]

    def _box_in(self, array: Array, block: int, what: str) -> Array:
        _require_shape(array, [self._shapes[block]], f"block {block} of {what}")
        return array
