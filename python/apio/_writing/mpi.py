"""The caller's communicator, or MPI's start and end for a caller that has none."""

import atexit
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar, overload

import numpy as np

from .. import _capi
from ..errors import ArgumentError, OrderError
from . import arguments


class Comm(Protocol):
    """An mpi4py communicator, or a `Communicator`."""

    def py2f(self) -> int: ...


AnyComm = TypeVar("AnyComm", bound=Comm)


@dataclass(frozen=True)
class Communicator:
    """For a program without mpi4py."""

    handle: int
    rank: int
    size: int

    def py2f(self) -> int:
        return self.handle

    @staticmethod
    def f2py(handle: int) -> "Communicator":
        return Communicator(handle, *_capi.mpi_rank_and_size(handle))


class _Process:
    """What must happen when Python exits. That is before mpi4py ends MPI."""

    def __init__(self) -> None:
        self.pid = os.getpid()
        self.started_mpi = False
        self.closers: list[Callable[[], None]] = []  # In the order of opening.
        atexit.register(self.finish)

    def finish(self) -> None:
        if os.getpid() != self.pid:
            return
        if self.closers:
            try:
                self.closers[0]()
            finally:
                self.finish()
        elif self.started_mpi and not _capi.mpi_finalized():
            _capi.mpi_finalize()


process = _Process()


def _check_same_library() -> None:
    """A handle of another MPI library would crash this one."""
    mpi4py = sys.modules.get("mpi4py.MPI")
    if mpi4py is None:
        return
    theirs, ours = mpi4py.Get_library_version().strip("\0"), _capi.mpi_version()
    if theirs.strip() != ours.strip():
        raise ArgumentError(
            f"mpi4py uses {theirs.splitlines()[0]!r}, but apio was built with "
            f"{ours.splitlines()[0]!r}; install both with the same MPI"
        )


def world() -> Communicator:
    """All ranks of the job. If nobody has started MPI, this does, and ends it at Python's exit."""
    _check_same_library()
    if _capi.mpi_finalized():
        raise OrderError("MPI has been finalized")
    if not _capi.mpi_initialized():
        _capi.mpi_init()
        process.started_mpi = True
        process.pid = os.getpid()
    return Communicator.f2py(_capi.mpi_world())


def handle_of(comm: Comm | None) -> int:
    if comm is None:
        return world().handle
    if not hasattr(comm, "py2f"):
        raise ArgumentError(f"comm must be an mpi4py communicator or None, and is {comm!r}")
    _check_same_library()
    if not _capi.mpi_initialized() or _capi.mpi_finalized():
        raise OrderError("MPI has not been started, or has been finalized")
    return comm.py2f()


@overload
def split(comm: None, options: str = "", /, **more: object) -> Communicator | None: ...
@overload
def split(comm: AnyComm, options: str = "", /, **more: object) -> AnyComm | None: ...
def split(comm: Comm | None, options: str = "", /, **more: object) -> object:
    """Sets `io_ranks` ranks aside to write, and returns the communicator of the others.

    An I/O rank gets None once the others have exited, and should then exit too.
    """
    solver = np.zeros(1, np.intc)
    if not _capi.split(handle_of(comm), arguments.options(options, more), solver):
        return None
    return getattr(comm, "f2py", Communicator.f2py)(int(solver[0]))
