"""Lists the variables that the snapshots of one kind have, each with its axes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._numbers import DTYPES, Attribute, attribute_of
from .sources import FieldSource, Source, ValueSource, VectorSource

if TYPE_CHECKING:
    from .._format import Description, Layout


class Axis(NamedTuple):
    """Equal axes in one kind of snapshot are one dimension."""

    stem: str  # Of the dimension's name.
    length: int
    coordinates: bytes = b""
    labels: tuple[str, ...] = ()
    layout: int | None = None  # Of particles or a list. Each snapshot gives its length.


@dataclass
class Part:
    name: str
    axes: tuple[Axis, ...]
    source: Source
    attributes: dict[str, Attribute] = field(default_factory=dict)
    labels_axis: bool = False  # It is a coordinate, and is named after its first dimension.


def attributes_of(description: "Description") -> dict[str, dict[str, Attribute]]:
    """By their owner, which is "" for the snapshot."""
    owners: dict[str, dict[str, Attribute]] = {}
    for owner, key, code, content in description["attributes"]:
        owners.setdefault(owner, {})[key] = attribute_of(code, content)
    return owners


def _axes_of(layout: "Layout", index: int, suffix: str) -> tuple[Axis, ...]:
    shape = layout["shape"]
    if layout["kind"] not in ("box", "blocks"):
        of_list = layout["center"].removesuffix("s") or "entry"
        stem = "particle" if layout["kind"] == "particles" else of_list
        return (Axis(stem, shape[0], layout=index),)
    stems = "zyx"[-len(shape) :] if len(shape) <= 3 else [f"axis_{n}" for n in range(len(shape))]
    coordinates = layout["coordinates"] or [b""] * len(shape)
    return tuple(
        Axis(stem + suffix, length, points)
        for stem, length, points in zip(stems, shape, coordinates, strict=True)
    )


def _mesh_parts(layouts: "list[Layout]") -> Iterator[Part]:
    meshes = {layout["mesh_file"]: layout for layout in layouts if layout["mesh_file"]}
    for number, (file, layout) in enumerate(meshes.items()):
        stem = f"mesh_{number}" if number > 0 else "mesh"
        axes = Axis(f"{stem}_point", layout["mesh_points"]), Axis("xyz", 3, labels=("x", "y", "z"))
        yield Part(f"{stem}_points", axes, FieldSource("points", np.dtype("f8"), 3, mesh_file=file))
        topology = FieldSource("topology", np.dtype("i8"), mesh_file=file)
        yield Part(f"{stem}_topology", (Axis(f"{stem}_entry", layout["mesh_topology"]),), topology)


def parts_of(description: "Description", level: int | None) -> Iterator[Part]:
    """With a `level`, a block field has only that one. Otherwise level n is `<name>_level_<n>`."""
    layouts, attributes = description["layouts"], attributes_of(description)
    fields: dict[str, dict[str, tuple[Part, FieldSource]]] = {}  # By the suffix of their level.
    lists = set()
    for name, code, components, index, labels in description["arrays"]:
        layout = layouts[index]
        has_levels = layout["kind"] == "blocks"
        if not name or (has_levels and level not in (None, layout["level"])):
            continue
        suffix = f"_level_{layout['level']}" if level is None and layout["level"] > 0 else ""
        axes = _axes_of(layout, index, suffix)
        source = FieldSource(name, DTYPES[code], components, layout["level"])
        own = dict(attributes.get(name, {}))
        if has_levels:
            own.update(level=np.int64(layout["level"]), refinement=np.int64(layout["refinement"]))
        if layout["positions"] not in ("", name):
            own.setdefault("positions", layout["positions"])
        cell = (Axis("component", components, labels=tuple(labels)),) if components > 1 else ()
        part = Part(name + suffix, axes + cell, source, own)
        fields.setdefault(suffix, {})[name] = part, source
        yield part
        if layout["kind"] in ("list", "numbered") and index not in lists:
            lists.add(index)
            ids = replace(source, dtype=np.dtype("i8"), components=1, ids=True)
            yield Part(f"{name}/id", axes, ids, labels_axis=True)
    for name, members in description["vectors"]:
        for suffix, known in fields.items():
            found = [known[member] for member in members if member in known]
            shapes = {(*(axis.length for axis in part.axes), each.dtype) for part, each in found}
            if len(found) == len(members) and len(shapes) == 1:
                axes = (*found[0][0].axes, Axis("component", len(found), labels=tuple(members)))
                vector = VectorSource(tuple(each for _, each in found), found[0][1].dtype)
                yield Part(name + suffix, axes, vector, attributes.get(name, {}))
    for name, code, count in description["values"]:
        axes = (Axis(f"{name}_index", count),) if count > 1 else ()
        yield Part(name, axes, ValueSource(name, DTYPES[code]), attributes.get(name, {}))
    yield from _mesh_parts(layouts)
