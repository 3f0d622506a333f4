"""An exception for each of AP-IO's error codes."""

import re


class Error(Exception):
    """The base of all. A collective call raises the same class on every rank."""


class ArgumentError(Error, ValueError):
    """An argument, option or name is invalid."""


class OrderError(Error, RuntimeError):
    """A call is out of order, or a step goes backwards."""


class MismatchError(Error):
    """The ranks, their boxes, or a snapshot and the fields do not fit together."""


class StorageError(Error, OSError):
    """The file system failed."""


class CheckError(Error):
    """A field changed between its `iwrite` and its next `iwait`."""


class ResourceError(Error):
    """Memory or threads ran out, or HDF5 or a device's transfer failed."""


class DamagedError(Error):
    """A file is not a sound snapshot."""


class BusyError(Error):
    """Another live stream writes to the directory."""


class ExistsError(Error):
    """Stored snapshots are in the way, and the stream has `existing="refuse"`."""


_CLASSES = {
    2: ArgumentError,
    3: OrderError,
    4: MismatchError,
    5: StorageError,
    6: CheckError,
    7: ResourceError,
    8: DamagedError,
    9: BusyError,
    10: ExistsError,
}
# The C function in a message, but not a path that looks like one.
_C_CALL = re.compile(r"(?<![^ ])apio_([a-z_]+)(?![^ ,;])")
_CALLS = {"open": "Stream", "read_open": "Reader", "split": "apio.split"}


def _python_name(call: re.Match[str]) -> str:
    name = call[1]
    method = name.replace("read_", "Reader.") if name.startswith("read_") else f"Stream.{name}"
    return _CALLS.get(name, method)


def _from_code(code: int, cause: str) -> Error:
    """For the extension modules."""
    return _CLASSES.get(code, Error)(_C_CALL.sub(_python_name, cause))
