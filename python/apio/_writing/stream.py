"""A stream from its opening to its closing: steps, restores, and leaving on an exception."""

import ctypes
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from types import TracebackType

from .. import _capi
from ..errors import Error
from . import arguments, marks, mpi
from .arguments import Moment, PathLike
from .contents import Contents
from .fields import HostField, Value

# The most steps in which segments make AP-IO watch where the fields change: see the option `learn`.
LEARNING_STEPS = 1001


def _describe(error: BaseException) -> bytes:
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {frames[-1].filename}:{frames[-1].lineno}" if frames else ""
    text = f"the stream is left because of {type(error).__name__}{place}: {error}"
    return text.encode(errors="replace")


class Step:
    """The context manager that `Stream.step` returns."""

    __slots__ = ("_step", "_stream", "_time")

    def __init__(self, stream: "Stream", step: int, time: float) -> None:
        self._stream = stream
        self._step = step
        self._time = time

    def __enter__(self) -> None:
        self._stream.begin_step(self._step, self._time)

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error is None:
            self._stream.end_step()
        else:
            self._stream.release()


class Stream(Contents):
    """A series of snapshots in `directory`, which are written in the background.

    `comm` is an mpi4py communicator, or None for all ranks. Options are keyword arguments, such as
    `every=10`, or a text of them. A method is collective unless it says that it is local, and one
    thread at a time may call the methods of all streams.
    """

    def __init__(
        self, comm: mpi.Comm | None, directory: PathLike, options: str = "", **more: object
    ) -> None:
        super().__init__()
        handle = mpi.handle_of(comm)
        _capi.open(
            handle, arguments.path(directory), arguments.options(options, more), self._stream
        )
        _capi.set_language(self._handle, _capi.LANGUAGE)
        self.rank, self.size = _capi.mpi_rank_and_size(handle)
        self._steps = 0
        self._due = ctypes.c_int()
        # These also keep the stream and its arrays alive until it is closed.
        mpi.process.closers.append(self._close_at_exit)
        marks.state.before_lu.append(self._before_lu)
        marks.state.before_segment.append(self._before_segment)

    def __enter__(self) -> "Stream":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        if error is None or (isinstance(error, SystemExit) and not error.code):
            self.close()
        else:
            self._leave_after(error)

    def step(self, step: int, time: float) -> Step:
        """Begins a step, and ends it after the `with` block. An exception abandons it instead."""
        return Step(self, step, time)

    def begin_step(self, step: int, time: float) -> None:
        """Opens the step that arrives at `time`. A step that is still open is abandoned."""
        _capi.begin_step(self._handle, step, time)
        self._in_step = True
        self._steps += 1

    def end_step(self) -> None:
        """Ends the step. If it is written, the snapshot has each field's value as it is now."""
        if self._needs_work and self._in_step:
            if self.snapshot_due():
                self._failure = self._look(blocks=True)
                self._copy_in(lend=True)
            elif marks.state.segments:
                self._before_segment()
        self._in_step = False
        self._call(_capi.end_step)

    def _call(self, call: Callable[..., bool], *given: object) -> bool:
        """Raises what a function of the caller's has raised meanwhile, ahead of AP-IO's error."""
        try:
            return call(self._handle, *given)
        finally:
            failure, self._failure = self._failure, None
            if failure is not None:
                raise failure

    def _before_lu(self) -> None:
        if self._needs_work and self._in_step and self.snapshot_due():
            self._look(blocks=False)

    def _before_segment(self) -> None:
        if self._needs_work and self._in_step and self._steps <= LEARNING_STEPS:
            self._look(blocks=False)

    def request_snapshot(self) -> None:
        """Inside a step: has it written, whatever the cadence."""
        _capi.request_snapshot(self._handle)

    def snapshot_due(self) -> bool:
        """Local, inside a step: whether it is written."""
        _capi.snapshot_due(self._handle, self._due)
        return self._due.value != 0

    def stop_requested(self) -> bool:
        """Local. Whether a step has been written for a `stop_signal`."""
        stop = ctypes.c_int()
        _capi.stop_requested(self._handle, stop)
        return stop.value != 0

    def rewind_requested(self) -> int | None:
        """Local. The step to give to `restore`, if `apio steer rewind` asks for one."""
        step = ctypes.c_int64()
        _capi.rewind_requested(self._handle, step)
        return step.value if step.value >= 0 else None

    def restore(self, step: int | None = None) -> Moment | None:
        """Fills the fields and values from that step, or the latest. None if there is none."""
        return self._restore(None, step)

    def restore_from(self, path: PathLike, step: int | None = None) -> Moment | None:
        """The same from another stream's directory, or from a snapshot under any name."""
        return self._restore(path, step)

    def _restore(self, path: PathLike | None, step: int | None) -> Moment | None:
        everything: list[HostField | Value] = [*self._fields.values(), *self._values]
        with self._checking("restore"):
            source = [] if path is None else [arguments.path(path)]
            wanted = arguments.step_or_latest(step)
            if failure := self._look(blocks=True):
                raise failure
            for each in everything:
                each.require_writable()
            # What the snapshot lacks must come back from the copies unchanged.
            self._copy_in(lend=False)
        found, time = ctypes.c_int64(), ctypes.c_double()
        call = _capi.restore_from if source else _capi.restore
        if self._in_step:
            self.release()
        if not self._call(call, *source, wanted, found, time):
            return None
        for each in everything:
            each.copy_out()
        return Moment(found.value, time.value)

    def flush(self) -> None:
        """Returns when the snapshot of every ended step is committed, or raises its failure."""
        _capi.flush(self._handle)

    def release(self) -> None:
        """Local. Abandons an open step. On return, every array may be changed."""
        self._in_step = False
        _capi.release(self._stream.value)

    def close(self) -> None:
        """Flushes and ends the stream, unless it has ended. Raises if any snapshot was lost."""
        if self._stream.value is None:
            return
        try:
            _capi.leave(self._handle, None)
        except Error:
            self.abandon()
            raise
        self._end(_capi.close)

    def abandon(self) -> None:
        """Local. Ends the stream. Snapshots of steps that every rank has ended still commit."""
        if self._stream.value is not None:
            self._end(_capi.abandon)

    def _end(self, call: Callable[[int], object]) -> None:
        try:
            call(self._handle)
        finally:
            self._stream.value = None
            self._in_step = False
            mpi.process.closers.remove(self._close_at_exit)
            marks.state.before_lu.remove(self._before_lu)
            marks.state.before_segment.remove(self._before_segment)
            self._forget_contents()

    def _leave_after(self, error: BaseException) -> None:
        """The other ranks may not have the error, and must not wait for this one for ever."""
        if self._stream.value is not None and self.size > 1:
            with suppress(Error):  # The caller has the first error.
                self.release()
                _capi.leave(self._handle, _describe(error))
        self.abandon()

    def _close_at_exit(self) -> None:
        uncaught = getattr(sys, "last_value", None)
        if uncaught is None:
            self.close()
        else:
            self._leave_after(uncaught)
