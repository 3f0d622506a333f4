"""FU, LU and segments. A mark names any array, and reaches the fields that lie in it."""

import bisect
import threading
from collections.abc import Callable

from .. import _capi
from .._numbers import Array
from . import arguments
from .memory import address_of, bounds_of, owner_of

# The first byte of a borrowed box, the one after its last, and the address that AP-IO has for it.
Span = tuple[int, int, int]


class _Marks:
    def __init__(self) -> None:
        self.lock = threading.RLock()  # Guards the spans, and the streams' slots.
        self.spans: list[Span] = []  # Sorted.
        self.longest = 0
        self.has_lu = False
        self.segments: dict[str, bytes] = {}  # AP-IO keeps their addresses.
        # Each makes an open stream look where its moving fields are now.
        self.before_lu: list[Callable[[], None]] = []
        self.before_segment: list[Callable[[], None]] = []

    def add(self, span: Span) -> None:
        with self.lock:
            bisect.insort(self.spans, span)
            self.longest = max(self.longest, span[1] - span[0])

    def remove(self, span: Span) -> None:
        with self.lock:
            del self.spans[bisect.bisect_left(self.spans, span)]

    def overlapping(self, low: int, high: int) -> list[Span]:
        with self.lock:
            first = bisect.bisect_left(self.spans, (low - self.longest,))
            near = self.spans[first : bisect.bisect_left(self.spans, (high,))]
        return [span for span in near if span[1] > low]


state = _Marks()


def iwait(array: Array) -> None:
    """The FU: on return, `array` may be changed. Local, and for any thread."""
    array = arguments.ndarray(array, "the argument of iwait")
    origins = {origin for _, _, origin in state.overlapping(*bounds_of(array))}
    if not origins:  # It may become a moving field's array later in this step.
        owner = owner_of(array)
        origins = {address_of(array), address_of(owner if owner.ndim == array.ndim else array)}
    for origin in origins:
        _capi.iwait(origin)


def iwrite(array: Array) -> None:
    """The LU: queues the fields in `array`, which must not change until its next `iwait`."""
    array = arguments.ndarray(array, "the argument of iwrite")
    state.has_lu = True
    for look in state.before_lu:
        look()
    low, high = bounds_of(array)
    spans = state.overlapping(low, high)
    inside = {origin for first, end, origin in spans if low <= first and end <= high}
    for origin in inside if spans else [address_of(array)]:
        _capi.iwrite(origin)


def segment(name: str | None) -> None:
    """Ends this thread's running segment, and starts the named one, or none with None."""
    if name is not None and name not in state.segments:
        state.segments.setdefault(name, arguments.text(name, "the name of a segment"))
    for look in state.before_segment:
        look()
    _capi.segment(None if name is None else state.segments[name])
