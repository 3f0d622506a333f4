"""Fields and values. AP-IO finds their memory through tables of addresses, which change only here,
so it never calls back into Python for an array of the host."""

import ctypes
from collections.abc import Callable

import numpy as np

from .._numbers import Array, DType, stored_type
from ..errors import ArgumentError
from . import arguments
from .layouts import BlockLayout, Layout, ParticleLayout
from .memory import address_of
from .slots import Slot

Locate = Callable[[int], object]


def components_of(array: Array, layout: Layout) -> int:
    return array.shape[-1] if array.ndim > layout._ndims else 1


class HostField:
    def __init__(self, name: str, locate: Locate, moves: bool, dtype: DType, components: int):
        self.what = f"field {name!r}"
        self.locate = locate
        self.moves = moves
        self.dtype = dtype
        self.components = components
        self.slots: dict[int, Slot] = {}
        self.table = np.zeros(1, np.uintp)
        self.table_address = ctypes.c_void_p(address_of(self.table))  # For a block field.

    def attach(self, layout: Layout, variant: int) -> None:
        """AP-IO must have released the field's arrays."""
        self.forget()
        self.layout = layout
        self.variant = variant
        if isinstance(layout, BlockLayout):
            self.table = np.zeros(len(layout._shapes), np.uintp)
            self.table_address.value = address_of(self.table)

    def forget(self) -> None:
        self.table[:] = 0
        for slot in self.slots.values():
            slot.leave(released=True)
        self.slots.clear()

    def needs_work(self) -> bool:
        """Whether anything must be done before a snapshot."""
        copied = any(slot.copy is not None for slot in self.slots.values())
        return self.moves or copied or isinstance(self.layout, ParticleLayout)

    def box_of(self, given: object, layout: Layout, block: int = 0) -> Array:
        array = arguments.ndarray(given, self.what)
        box = layout._box_in(array, block, self.what)
        found = components_of(array, layout), stored_type(array.dtype, self.what)
        if found != (self.components, self.dtype):
            raise ArgumentError(
                f"{self.what} was added with {self.components} x {self.dtype} in each cell, "
                f"and now has {found[0]} x {array.dtype}"
            )
        return box

    def look(self) -> None:
        """Finds the arrays. One that is not found is NULL, which fails a snapshot on every rank."""
        for block in range(len(self.table)):
            self.table[block] = 0
            box = self.box_of(self.locate(block), self.layout, block)
            if isinstance(self.layout, ParticleLayout) and len(box) < self.layout._counted.value:
                raise ArgumentError(
                    f"{self.what} has {len(box)} entries, "
                    f"but there are {self.layout._counted.value} particles"
                )
            slot = before = self.slots.get(block)
            if slot is None or slot.key != Slot.key_of(box):
                frame = self.layout._frame_for(box, self.variant)
                slot = self.slots[block] = Slot(frame, box, self.dtype, before)
                if before is not None:
                    before.leave(released=False)
                slot.enter()
            slot.box = box
            self.table[block] = slot.origin

    def copy_in(self, lend: bool) -> None:
        for slot in self.slots.values():
            slot.copy_in(lend)

    def require_writable(self) -> None:
        if not all(slot.box.flags.writeable for slot in self.slots.values()):
            raise ArgumentError(f"{self.what} is read-only, so it cannot be restored")

    def copy_out(self) -> None:
        for slot in self.slots.values():
            slot.copy_out()


class Value:
    def __init__(self, name: str, given: object) -> None:
        self.what = f"value {name!r}"
        self.array = arguments.ndarray(given, self.what)
        if self.array.ndim > 1:
            raise ArgumentError(f"{self.what} has the shape {self.array.shape}, and not one axis")
        # It is the array itself, where AP-IO can use that.
        self.packed = np.require(self.array, stored_type(self.array.dtype, self.what), ["C", "A"])

    def needs_work(self) -> bool:
        return self.packed is not self.array

    def copy_in(self) -> None:
        if self.needs_work():
            np.copyto(self.packed, self.array)

    def require_writable(self) -> None:
        if not self.array.flags.writeable:
            raise ArgumentError(f"{self.what} is read-only, so it cannot be restored")

    def copy_out(self) -> None:
        if self.needs_work():
            np.copyto(self.array, self.packed, casting="unsafe")
