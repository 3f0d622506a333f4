"""The public functions for reading. They need xarray only when it is used."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import _format
from ..errors import ArgumentError

if TYPE_CHECKING:
    import xarray


class Branch(NamedTuple):
    """The snapshots that a run displaced when it went back to an earlier step."""

    number: int
    path: Path
    restored_step: int | None  # What that run started from.
    steps: list[int]


def branches(path: str | os.PathLike[str]) -> list[Branch]:
    """The branches of a stream's directory, oldest first."""
    if not os.path.isdir(path):
        raise ArgumentError(f"{os.fspath(path)!r} is not a directory")
    return [
        Branch(number, Path(at), restored, [s for s, _ in _format.list_snapshots(os.fsencode(at))])
        for number, at, restored in _format.list_branches(os.fsencode(path))
    ]


def open_series(
    path: str | os.PathLike[str],
    *,
    branch: int | None = None,
    level: int | None = None,
    skip_damaged: bool = False,
    **options: Any,
) -> "xarray.Dataset":
    """A stream's directory, or one snapshot, as a lazy dataset with the dimension "time".

    `branch` opens that branch in place of the series. `level` gives only that level of the block
    fields, under their own names. `skip_damaged` leaves out, with a warning, the snapshots whose
    header or manifest is damaged. Other options, such as `chunks`, are `xarray.open_dataset`'s.
    """
    try:
        import xarray
    except ImportError as error:
        raise ImportError("apio.open needs xarray; install apio with the extra [xarray]") from error
    from .backend import Backend

    return xarray.open_dataset(
        path, engine=Backend, branch=branch, level=level, skip_damaged=skip_damaged, **options
    )
