"""Background snapshots for MPI solvers, in plain HDF5.

`Stream` writes snapshots, and `open` reads a series of them as an `xarray.Dataset`.
"""

import importlib
from typing import TYPE_CHECKING

from ._reading.opening import Branch, branches
from ._reading.opening import open_series as open
from .errors import (
    ArgumentError,
    BusyError,
    CheckError,
    DamagedError,
    Error,
    ExistsError,
    MismatchError,
    OrderError,
    ResourceError,
    StorageError,
)

# These load the MPI library, so they are imported at their first use.
if TYPE_CHECKING:
    from ._writing.arguments import Block, Moment
    from ._writing.layouts import Layout, ParticleLayout
    from ._writing.marks import iwait, iwrite, segment
    from ._writing.meshes import CellShape
    from ._writing.mpi import Communicator, split, world
    from ._writing.reader import Reader
    from ._writing.stream import Stream
else:
    _MODULES = {
        "arguments": ("Block", "Moment"),
        "layouts": ("Layout", "ParticleLayout"),
        "marks": ("iwait", "iwrite", "segment"),
        "meshes": ("CellShape",),
        "mpi": ("Communicator", "split", "world"),
        "reader": ("Reader",),
        "stream": ("Stream",),
    }

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                found = getattr(importlib.import_module(f"._writing.{module}", __name__), name)
                return globals().setdefault(name, found)
        raise AttributeError(f"module 'apio' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "ArgumentError",
    "Block",
    "Branch",
    "BusyError",
    "CellShape",
    "CheckError",
    "Communicator",
    "DamagedError",
    "Error",
    "ExistsError",
    "Layout",
    "MismatchError",
    "Moment",
    "OrderError",
    "ParticleLayout",
    "Reader",
    "ResourceError",
    "StorageError",
    "Stream",
    "branches",
    "iwait",
    "iwrite",
    "open",
    "segment",
    "split",
    "world",
]
