"""The engine "apio" of xarray. xarray imports this whenever it looks for an engine."""

import os
from collections.abc import Iterable
from typing import Any

import xarray
from xarray.backends import BackendEntrypoint

from .. import _format
from ..errors import ArgumentError, Error
from .dataset import dataset_of
from .series import find_series


class Backend(BackendEntrypoint):
    description = "Open a series of AP-IO snapshots, and verify what is read"
    open_dataset_parameters = (
        "filename_or_obj",
        "drop_variables",
        "branch",
        "level",
        "skip_damaged",
    )

    def open_dataset(
        self,
        filename_or_obj: Any,
        *,
        drop_variables: str | Iterable[str] | None = None,
        branch: int | None = None,
        level: int | None = None,
        skip_damaged: bool = False,
    ) -> xarray.Dataset:
        if not isinstance(filename_or_obj, str | os.PathLike):
            raise ArgumentError(f"AP-IO opens a path, and not a {type(filename_or_obj).__name__}")
        dataset = dataset_of(find_series(filename_or_obj, branch, skip_damaged), level)
        return dataset.drop_vars(drop_variables or (), errors="ignore")

    def guess_can_open(self, filename_or_obj: Any) -> bool:
        if not isinstance(filename_or_obj, str | os.PathLike) or not os.path.isdir(filename_or_obj):
            return False
        try:
            return bool(_format.list_snapshots(os.fsencode(filename_or_obj)))
        except Error:
            return False
