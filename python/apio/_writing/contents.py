"""The methods of a stream that add fields, values and metadata."""

import ctypes
import operator
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .. import _capi
from .._numbers import CODES, Array, DType, stored_type
from ..errors import ArgumentError, OrderError
from . import arguments, marks
from .devices import DeviceTransfer, Transfer
from .fields import HostField, Locate, Value, components_of
from .layouts import MOST_FRAMES, BlockLayout, BoxLayout, Layout, ParticleLayout
from .memory import Frame, frame_of, origin_in
from .meshes import Geometry


def _vote(layout: Layout, box: Array, dtype: DType, bits: ctypes.c_uint64) -> Frame | None:
    """Keeps the bits of the layout's frames that suit this rank, and returns the box's own frame.

    An array that has to be copied anyway suits every frame.
    """
    if not isinstance(layout, BoxLayout) or box.size == 0:
        return None
    own = frame_of(box, layout._ndims, dtype)
    if own is not None:
        suits = (origin_in(frame, box, dtype) is not None for frame in layout._frames)
        bits.value = sum(1 << variant for variant, does in enumerate(suits) if does)
    return own


def _variant(layout: Layout, own: Frame | None, bits: ctypes.c_uint64) -> int:
    """Collective. The first frame that suits all ranks, or else a new one."""
    if bits.value != 0:
        return (bits.value & -bits.value).bit_length() - 1
    if not isinstance(layout, BoxLayout) or len(layout._frames) == MOST_FRAMES:
        return 0
    layout._add_frame(own or Frame.packed(layout._count))
    return len(layout._frames) - 1


class Contents(Geometry):
    def __init__(self) -> None:
        super().__init__()
        self._fields: dict[str, HostField] = {}
        self._values: list[Value] = []
        self._components: dict[str, int] = {}
        self._device_layouts: dict[str, Layout] = {}
        self._transfers: list[DeviceTransfer] = []
        self._needs_work = False  # Before each snapshot.
        self._failure: BaseException | None = None  # Of a function of the caller's.

    def add_field(self, name: str, array: Array, layout: Layout) -> None:
        """Adds an array, with any strides. One more axis than the layout's has the components."""
        self._add_array("add_field", name, lambda _: array, False, layout)

    def add_moving_field(self, name: str, locate: Callable[[], Array], layout: Layout) -> None:
        """Adds an array that is swapped or reallocated. `locate()` gives it, now and later."""
        self._add_array("add_moving_field", name, lambda _: locate(), True, layout)

    def _add_array(self, call: str, name: str, locate: Locate, moves: bool, layout: Layout) -> None:
        with self._checking(call) as bits:
            encoded, what = arguments.text(name, "the name"), f"field {name!r}"
            if isinstance(self._own(layout), BlockLayout):
                raise ArgumentError(f"{what} has a block layout, so it needs add_block_field")
            array = arguments.ndarray(locate(0), what)
            dtype = stored_type(array.dtype, what)
            source = locate if moves else lambda _: array
            field = HostField(name, source, moves, dtype, components_of(array, layout))
            own = _vote(layout, field.box_of(array, layout), dtype, bits)
        variant = _variant(layout, own, bits)
        handle = layout._handles[variant]
        _capi.add_moving_field(
            self._handle, encoded, None, field.table, CODES[dtype], field.components, handle
        )
        self._attach(name, field, layout, variant)

    def add_block_field(
        self,
        name: str,
        locate: Callable[[int], Array],
        layout: Layout,
        *,
        dtype: DTypeLike | None = None,
        components: int | None = None,
    ) -> None:
        """Adds a field on blocks. `locate(block)` gives each block's array, with its ghosts.

        `dtype` and `components` are by default the first block's, and float64 and 1 on a rank that
        has no block.
        """
        with self._checking("add_block_field"):
            encoded, what = arguments.text(name, "the name"), f"field {name!r}"
            self._own(layout)
            if not isinstance(layout, BlockLayout) or not callable(locate):
                raise ArgumentError(f"{what} needs a function, and a layout from block_layout")
            asks = layout._shapes and (dtype is None or components is None)
            first = arguments.ndarray(locate(0), what) if asks else np.empty(0)
            stored = stored_type(first.dtype if dtype is None else dtype, what)
            count = components_of(first, layout) if components is None else components
            field = HostField(name, locate, True, stored, int(np.intc(operator.index(count))))
        table, handle = field.table_address, layout._handles[0]
        _capi.add_block_field(self._handle, encoded, table, CODES[stored], field.components, handle)
        self._attach(name, field, layout, 0)

    def _attach(self, name: str, field: HostField, layout: Layout, variant: int) -> None:
        with marks.state.lock:
            field.attach(layout, variant)
            self._fields[name] = field
            self._components[name] = field.components
            if not field.needs_work():
                field.look()
            self._needs_work = self._needs_work or field.needs_work()

    def add_device_field(
        self,
        name: str,
        fetch: Transfer,
        store: Transfer | None,
        layout: Layout,
        *,
        dtype: DTypeLike = np.float64,
        components: int = 1,
    ) -> None:
        """Adds an array that the host cannot address, as on a GPU.

        `fetch(host, offset)` fills the flat array `host` from that element of the local array on,
        and `store(host, offset)` does the reverse. Neither may keep `host`, or call AP-IO.
        """
        with self._checking("add_device_field"):
            encoded, what = arguments.text(name, "the name"), f"field {name!r}"
            handle = self._own(layout)._handles[0]
            stored, count = stored_type(dtype, what), int(np.intc(operator.index(components)))
            if not callable(fetch) or not (store is None or callable(store)):
                raise ArgumentError(f"fetch and store of {what} must be functions")
            made = [DeviceTransfer(each, stored, self._note) for each in (fetch, store) if each]
        addresses = made[0].address, made[1].address if store else None
        _capi.add_device_field(
            self._handle, encoded, *addresses, None, CODES[stored], count, handle
        )
        self._transfers += made
        self._components[name] = count
        self._attach_device(name, layout)

    def _attach_device(self, name: str, layout: Layout) -> None:
        self._device_layouts[name] = layout
        self._needs_work = self._needs_work or isinstance(layout, ParticleLayout)

    def set_layout(self, name: str, array: Array | None, layout: Layout) -> None:
        """Gives a field another layout. `array` is its new array, or None if it has a function."""
        with self._checking("set_layout") as bits:
            encoded, field, own = arguments.text(name, "the name"), self._fields.get(name), None
            self._own(layout)
            if field is not None and not isinstance(layout, BlockLayout):
                if self._in_step:
                    raise OrderError("set_layout is called inside a step, and not with blocks")
                array = arguments.ndarray(field.locate(0) if field.moves else array, field.what)
                own = _vote(layout, field.box_of(array, layout), field.dtype, bits)
        variant = _variant(layout, own, bits)
        _capi.set_layout(self._handle, encoded, None, layout._handles[variant])
        if field is None:
            self._attach_device(name, layout)
            return
        if not field.moves:
            field.locate = lambda _: array
        self._attach(name, field, layout, variant)

    def add_value(self, name: str, array: Array) -> None:
        """Adds numbers that are the same on every rank. For one, use `np.array(0.01)`."""
        with self._checking("add_value"):
            encoded, value = arguments.text(name, "the name"), Value(name, array)
            count = int(np.intc(value.packed.size))
        _capi.add_value(self._handle, encoded, value.packed, CODES[value.packed.dtype], count)
        self._values.append(value)
        self._needs_work = self._needs_work or value.needs_work()

    def add_control(self, name: str, value: float) -> Array:
        """Adds a number that `apio steer` may set. Returns the array that holds it from now on."""
        with self._checking("add_control"):
            encoded, control = arguments.text(name, "the name"), np.array(float(value))
        _capi.add_control(self._handle, encoded, control)
        self._values.append(Value(name, control))
        return control

    def set_attribute(self, field: str | None, key: str, value: str | ArrayLike) -> None:
        """Sets text or numbers as an attribute of a field, or with None of the snapshot."""
        with self._checking("set_attribute"):
            owner = None if field is None else arguments.text(field, "the field")
            encoded, what = arguments.text(key, "the key"), f"attribute {key!r}"
            if isinstance(value, str):
                call, content = _capi.set_text, list[object]([arguments.text(value, what)])
            else:
                numbers = np.asarray(value)
                numbers = np.ascontiguousarray(numbers, stored_type(numbers.dtype, what))
                if numbers.ndim > 1:
                    raise ArgumentError(f"{what} has the shape {numbers.shape}, and not one axis")
                call, content = _capi.set_attribute, [numbers, CODES[numbers.dtype], numbers.size]
        call(self._handle, owner, encoded, *content)

    def set_text(self, field: str | None, key: str, text: str) -> None:
        """The same as `set_attribute`, under the name that the C API has for text."""
        self.set_attribute(field, key, text)

    def name_components(self, field: str, names: Sequence[str]) -> None:
        """Gives each component of a field a name."""
        with self._checking("name_components"):
            encoded, listed = (
                arguments.text(field, "the field"),
                arguments.texts(names, "the names"),
            )
            count = self._components.get(field, len(listed))
            if count != len(listed):
                raise ArgumentError(f"field {field!r} has {count} components, not {len(listed)}")
        _capi.name_components(self._handle, encoded, listed)

    def add_vector(self, name: str, fields: Sequence[str]) -> None:
        """Shows readers several fields as one vector too."""
        with self._checking("add_vector"):
            encoded, listed = (
                arguments.text(name, "the name"),
                arguments.texts(fields, "the fields"),
            )
        _capi.add_vector(self._handle, encoded, len(listed), listed)

    def _note(self, failure: BaseException) -> None:
        self._failure = self._failure or failure

    def _look(self, blocks: bool) -> BaseException | None:
        """Brings all counts and addresses up to date together, and returns the first failure."""
        fields = [field for field in self._fields.values() if field.needs_work()]
        layouts = {*self._device_layouts.values(), *(field.layout for field in fields)}
        tasks = [each._recount for each in layouts if isinstance(each, ParticleLayout)]
        tasks += [
            each.look for each in fields if blocks or not isinstance(each.layout, BlockLayout)
        ]
        first = None
        with marks.state.lock:
            for task in tasks:
                try:
                    task()
                except Exception as failure:
                    first = first or failure
        return first

    def _copy_in(self, lend: bool) -> None:
        for field in self._fields.values():
            field.copy_in(lend)
        for value in self._values:
            value.copy_in()

    def _forget_contents(self) -> None:
        with marks.state.lock:
            for field in self._fields.values():
                field.forget()
        for each in (self._fields, self._values, self._transfers, self._device_layouts):
            each.clear()
        self._needs_work = False
