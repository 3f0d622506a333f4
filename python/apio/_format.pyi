from collections.abc import Sequence
from typing import TypedDict, type_check_only

import numpy as np
from numpy.typing import NDArray

from .errors import Error

@type_check_only
class Layout(TypedDict):
    kind: str
    shape: list[int]
    level: int
    refinement: int
    coordinates: list[bytes]  # Doubles for each axis, or nothing.
    center: str
    positions: str
    mesh_file: str  # Of an unstructured mesh.
    mesh_points: int
    mesh_topology: int

@type_check_only
class Description(TypedDict):
    layouts: list[Layout]
    arrays: list[tuple[str, int, int, int, list[str]]]  # Name, type, components, layout, names.
    values: list[tuple[str, int, int]]  # Name, type, count.
    vectors: list[tuple[str, list[str]]]
    attributes: list[tuple[str, str, int, bytes]]  # Owner, key, type, content.

def list_snapshots(directory: bytes, /) -> list[tuple[int, str]]: ...
def list_branches(directory: bytes, /) -> list[tuple[int, str, int | None]]: ...

# For each path: the step, time, identity, structure, and the length of each layout.
def survey(paths: list[bytes], /) -> list[Error | tuple[int, float, int, int, list[int]]]: ...
def describe(path: bytes, identity: int, /) -> Description: ...
def read_field(
    path: bytes,
    identity: int | None,
    field: bytes,
    level: int,
    ids: bool,
    start: Sequence[int],
    count: Sequence[int],
    stride: Sequence[int],
    out: NDArray[np.uint8],
    /,
) -> None: ...
def read_value(path: bytes, identity: int, name: bytes, /) -> bytes: ...
