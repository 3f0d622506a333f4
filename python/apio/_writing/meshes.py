"""The methods of a stream that make layouts and describe their meshes."""

import enum
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _capi
from .._numbers import Array
from ..errors import ArgumentError
from . import arguments
from .arguments import Block, integers, reals
from .handle import Handle
from .layouts import BlockLayout, BoxLayout, Layout, ListLayout, ParticleLayout
from .memory import Frame, address_of

Center = Literal["cells", "points"]


class CellShape(enum.IntEnum):
    """The numbers, and the order of the corners, are VTK's."""

    VERTEX = 1
    LINE = 3
    TRIANGLE = 5
    POLYGON = 7
    QUAD = 9
    TETRA = 10
    HEXAHEDRON = 12
    WEDGE = 13
    PYRAMID = 14


_CORNERS = {1: 1, 3: 2, 5: 3, 9: 4, 10: 4, 12: 8, 13: 6, 14: 5}


def _center_code(center: Center) -> int:
    if center not in ("cells", "points"):
        raise ArgumentError(f"center must be 'cells' or 'points', and is {center!r}")
    return 1 if center == "cells" else 2


def _check_corner_count(shapes: Array, corners: Array) -> None:
    """The C call takes no length, and would read past the end."""
    kinds, counts = np.unique(shapes, return_counts=True)
    for kind in set(kinds.tolist()) - set(CellShape):
        raise ArgumentError(f"{kind} is not a CellShape")
    if CellShape.POLYGON not in kinds:
        needed = sum(_CORNERS[kind] * n for kind, n in zip(kinds, counts, strict=True))
    else:
        needed = 0
        for shape in shapes.tolist():
            stated = max(int(corners[needed]), 0) if needed < corners.size else 0
            needed += _CORNERS.get(shape, 1 + stated)
    if needed != corners.size:
        raise ArgumentError(f"corners has {corners.size} numbers, and the shapes need {needed}")


class Geometry(Handle):
    def box_layout(
        self,
        global_shape: ArrayLike,
        start: ArrayLike,
        count: ArrayLike,
        memory_shape: ArrayLike | None = None,
        memory_start: ArrayLike | None = None,
    ) -> Layout:
        """This rank's box of a global array.

        With `memory_shape` and `memory_start`, a field may be given with its ghost cells. A view
        such as `p[1:-1, 1:-1]` needs neither.
        """
        with self._checking("box_layout"):
            shape = integers(global_shape, "global_shape")
            first, cells = (
                integers(start, "start", shape.size),
                integers(count, "count", shape.size),
            )
            frame = Frame.packed(tuple(cells.tolist()))
            if memory_shape is not None and memory_start is not None:
                frame = Frame(
                    tuple(integers(memory_shape, "memory_shape", shape.size).tolist()),
                    tuple(integers(memory_start, "memory_start", shape.size).tolist()),
                )
            elif memory_shape is not None or memory_start is not None:
                raise ArgumentError("memory_shape and memory_start must be given together")
        return BoxLayout(self._stream, shape.copy(), first.copy(), cells.copy(), frame)

    def list_layout(self, count: int, global_ids: ArrayLike | None = None) -> Layout:
        """This rank's entries of an unstructured mesh. Without ids, they are in rank order."""
        with self._checking("list_layout"):
            count = int(integers(count, "count", 1)[0])
            ids = None if global_ids is None else integers(global_ids, "global_ids", count)
        return ListLayout(self._stream, count, ids)

    def particle_layout(self, count: int | Callable[[], int] = 0) -> ParticleLayout:
        """Particles. `count` is a function, or a number that you change as `layout.count`."""
        with self._checking("particle_layout"):
            if not callable(count):
                operator.index(count)
        return ParticleLayout(self._stream, count)

    def block_layout(
        self,
        global_shape: ArrayLike,
        refinement: int,
        ghosts: ArrayLike | None,
        blocks: Iterable[Block],
    ) -> Layout:
        """This rank's blocks, each with `ghosts[axis]` cells on both sides."""
        with self._checking("block_layout"):
            shape = integers(global_shape, "global_shape")
            refinement = int(np.intc(operator.index(refinement)))
            widths = integers(0 * shape if ghosts is None else ghosts, "ghosts", shape.size)
            table = arguments.blocks(blocks, shape.size)
        return BlockLayout(self._stream, shape, refinement, widths, table)

    def free_layout(self, layout: Layout) -> None:
        """Ends the handle. Fields that have the layout keep it."""
        with self._checking("free_layout"):
            self._own(layout)
        while layout._handles:
            _capi.free_layout(self._handle, layout._handles.pop())

    def uniform_mesh(
        self, layout: Layout, center: Center, origin: ArrayLike, spacing: ArrayLike
    ) -> None:
        """An evenly spaced grid whose first point is at `origin`. The last axis is x."""
        with self._checking("uniform_mesh"):
            ndims, code = self._own(layout)._ndims, _center_code(center)
            numbers = reals(origin, "origin", ndims).copy(), reals(spacing, "spacing", ndims).copy()
        layout._set_mesh(lambda each: _capi.uniform_mesh(self._handle, each, code, *numbers))

    def rectilinear_mesh(
        self, layout: Layout, center: Center, coordinates: Sequence[ArrayLike]
    ) -> None:
        """A grid with these points along each axis. For cells, that is one more than entries."""
        with self._checking("rectilinear_mesh"):
            code = _center_code(center)
            self._own(layout)
            if not isinstance(layout, BoxLayout) or len(coordinates) != layout._ndims:
                raise ArgumentError("the mesh needs a box layout, and coordinates for each axis")
            axes = [
                reals(
                    points, f"coordinates[{axis}]", layout._shape[axis] + (center == "cells")
                ).copy()
                for axis, points in enumerate(coordinates)
            ]

        def describe(handle: int) -> None:
            table = np.array([address_of(axis) for axis in axes], np.uintp)
            _capi.rectilinear_mesh(self._handle, handle, code, table)

        layout._set_mesh(describe)

    def unstructured_mesh(
        self,
        points: Layout,
        coordinates: ArrayLike,
        cells: Layout | None = None,
        shapes: ArrayLike | None = None,
        corners: ArrayLike | None = None,
    ) -> None:
        """Points with 2 or 3 coordinates each, and optionally cells, both on list layouts.

        `shapes` has a `CellShape` for each cell, or one for all. `corners` has, cell after cell,
        indices into this rank's points. A polygon's follow their count.
        """
        with self._checking("unstructured_mesh"):
            for layout in (points, cells or points):
                if not isinstance(self._own(layout), ListLayout):
                    raise ArgumentError("an unstructured mesh needs list layouts")
            places = np.ascontiguousarray(coordinates, np.float64)
            (count,) = points._frames[0].shape
            if places.shape not in ((count, 2), (count, 3)):
                raise ArgumentError(
                    f"coordinates has the shape {places.shape}, and not ({count}, 2 or 3)"
                )
            topology: tuple[object, ...] = (None, None, None)
            if cells is not None and shapes is not None and corners is not None:
                (count,) = cells._frames[0].shape
                each = np.full(count, shapes) if np.ndim(shapes) == 0 else shapes
                kinds, indices = (
                    integers(each, "shapes", count),
                    integers(np.ravel(corners), "corners"),
                )
                _check_corner_count(kinds, indices)
                topology = (cells._handles[0], kinds.astype(np.intc), indices)
            elif cells is not None or shapes is not None or corners is not None:
                raise ArgumentError("cells, shapes and corners must be given together")
        _capi.unstructured_mesh(
            self._handle, points._handles[0], places.shape[1], places, *topology
        )

    def mesh_from_field(self, layout: Layout, positions: str) -> None:
        """The field or vector `positions` has the coordinates of the layout's points, x first."""
        with self._checking("mesh_from_field"):
            self._own(layout)
            name = arguments.text(positions, "positions")
        layout._set_mesh(lambda each: _capi.mesh_from_field(self._handle, each, name))
