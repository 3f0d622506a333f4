"""Finds the snapshots of a series, and groups those that hold the same fields."""

import errno
import os
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .. import _format
from .._numbers import Array
from ..errors import ArgumentError, DamagedError, Error
from .opening import branches

if TYPE_CHECKING:
    from .._format import Description


@dataclass
class Files:
    """What a lazy array needs to find a snapshot again. Dask pickles it."""

    directory: bytes
    names: Array
    identities: Array
    kinds: Array  # The index of each snapshot's `Kind`.

    def path(self, snapshot: int) -> bytes:
        return os.path.join(self.directory, bytes(self.names[snapshot]))


@dataclass
class Kind:
    """Snapshots with the same fields, values and meshes. Their counts of particles may differ."""

    snapshots: list[int]
    lengths: Array  # [snapshot of this kind][layout]
    description: "Description"  # Of the newest.


@dataclass
class Series:
    files: Files
    steps: Array
    times: Array
    kinds: list[Kind]  # The newest snapshot's comes first.


def _list(path: str, branch: int | None) -> tuple[str, list[tuple[int | None, str]]]:
    """The directory, and each file's name with the step that this name gives."""
    if not os.path.exists(path):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
    if branch is not None:
        known = {each.number: each.path for each in branches(path)}
        if branch not in known:
            raise ArgumentError(
                f"{path!r} has no branch {branch!r}; it has {list(known) or 'none'}"
            )
        path = str(known[branch])
    if not os.path.isdir(path):
        return os.path.dirname(path), [(None, os.path.basename(path))]
    return path, list(_format.list_snapshots(os.fsencode(path)))


def find_series(given: str | os.PathLike[str], branch: int | None, skip_damaged: bool) -> Series:
    path = os.path.abspath(os.path.expanduser(os.fsdecode(given)))
    directory, listed = _list(path, branch)
    prefix = os.fsencode(os.path.join(directory, ""))
    names = [os.fsencode(name) for _, name in listed]
    surveyed = _format.survey([prefix + name for name in names])
    found = []
    for (step, _), name, each in zip(listed, names, surveyed, strict=True):
        if not isinstance(each, Error):
            if step in (None, each[0]):
                found.append((name, *each))
                continue
            file = os.fsdecode(prefix + name)
            each = DamagedError(f"{file!r} is named for step {step}, but holds step {each[0]}")
        if not os.path.lexists(prefix + name):
            continue  # A running job has pruned it.
        if not (skip_damaged and isinstance(each, DamagedError)):
            raise each
        warnings.warn(f"left out: {each}", stacklevel=2)
    if not found:
        raise ArgumentError(f"{directory!r} holds no snapshots")

    kept, steps, times, identities, structures, lengths = zip(*found, strict=True)
    groups: dict[int, list[int]] = {structure: [] for structure in reversed(structures)}
    for snapshot, structure in enumerate(structures):
        groups[structure].append(snapshot)
    files = Files(prefix, np.array(kept), np.array(identities, np.uint64), np.empty(len(kept), int))
    kinds = []
    for number, snapshots in enumerate(groups.values()):
        files.kinds[snapshots] = number
        description = _format.describe(files.path(snapshots[-1]), identities[snapshots[-1]])
        kinds.append(Kind(snapshots, np.array([lengths[each] for each in snapshots]), description))
    return Series(files, np.array(steps, np.int64), np.array(times), kinds)
