"""Joins the variables of all snapshots into one dataset, and gives their axes names."""

import itertools
from dataclasses import dataclass, field

import numpy as np
import xarray
from xarray.core import indexing

from .._numbers import Array
from ..errors import ArgumentError
from .lazy import LazyVariable
from .parts import Axis, Part, attributes_of, parts_of
from .series import Series
from .sources import AxisSource, Source

History = dict[int, Axis]  # By kind of snapshot.


@dataclass
class Dimension:
    name: str
    history: History
    lengths: Array = field(init=False)  # In each snapshot.

    def accepts(self, history: History) -> bool:
        shared = history.keys() & self.history.keys()
        if not shared:
            return set(history.values()) <= set(self.history.values())
        return all(history[kind] == self.history[kind] for kind in shared)


class Builder:
    def __init__(self, series: Series) -> None:
        self._series = series
        self._taken = {"time", "step"}
        self._dimensions: list[Dimension] = []

    def _new_name(self, stem: str) -> str:
        names = itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(1)))
        name = next(name for name in names if name not in self._taken)
        self._taken.add(name)
        return name

    def _dimension_for(self, history: History) -> Dimension:
        for dimension in self._dimensions:
            if dimension.accepts(history):
                dimension.history.update(history)
                return dimension
        self._dimensions.append(
            Dimension(self._new_name(next(iter(history.values())).stem), history)
        )
        return self._dimensions[-1]

    def _measure(self, dimension: Dimension) -> None:
        dimension.lengths = np.zeros(len(self._series.steps), np.int64)
        for number, axis in dimension.history.items():
            kind = self._series.kinds[number]
            fixed = axis.layout is None
            dimension.lengths[kind.snapshots] = (
                axis.length if fixed else kind.lengths[:, axis.layout]
            )

    def _lazy(self, dimensions: list[Dimension], sources: dict[int, Source]) -> xarray.Variable:
        array = LazyVariable(self._series.files, sources, [each.lengths for each in dimensions])
        names = ("time", *(each.name for each in dimensions))
        encoding = {"preferred_chunks": {"time": 1}}
        return xarray.Variable(names, indexing.LazilyIndexedArray(array), encoding=encoding)

    def _coordinates_of(self, dimension: Dimension) -> dict[str, xarray.Variable]:
        name, history, found = dimension.name, dimension.history, {}
        if any(axis.stem == "particle" for axis in history.values()) or (
            len({axis.length for axis in history.values()}) > 1
        ):
            found[self._new_name(f"{name}_count")] = xarray.Variable("time", dimension.lengths)
        grids = {kind: axis.coordinates for kind, axis in history.items() if axis.coordinates}
        longest = max(history.values(), key=lambda axis: axis.length)
        if longest.labels:
            found[name] = xarray.Variable(name, list(longest.labels))
        elif set(grids.values()) == {longest.coordinates} and f"{name}_count" not in found:
            found[name] = xarray.Variable(name, np.frombuffer(longest.coordinates).copy())
        elif grids:
            double = np.dtype(np.float64)
            sources: dict[int, Source] = {k: AxisSource(each, double) for k, each in grids.items()}
            found[self._new_name(f"{name}_position")] = self._lazy([dimension], sources)
        return found

    def build(self, level: int | None) -> xarray.Dataset:
        series = self._series
        # A name that has had another number of axes is a variable of its own.
        variables: dict[tuple[str, int], dict[int, Part]] = {}
        for number, kind in enumerate(series.kinds):
            for part in parts_of(kind.description, level):
                variables.setdefault((part.name, len(part.axes)), {})[number] = part
        # The solver's names come first, and dimensions give way to them.
        names = {key: self._new_name(key[0]) for key in variables}
        dimensions = {
            key: [
                self._dimension_for({kind: part.axes[axis] for kind, part in parts.items()})
                for axis in range(key[1])
            ]
            for key, parts in variables.items()
        }
        coordinates = {
            "time": xarray.Variable("time", series.times),
            "step": xarray.Variable("time", series.steps),
        }
        for dimension in self._dimensions:
            self._measure(dimension)
            coordinates |= self._coordinates_of(dimension)
        data = {}
        for key, parts in variables.items():
            newest = next(iter(parts.values()))
            variable = self._lazy(dimensions[key], {k: each.source for k, each in parts.items()})
            variable.attrs.update(newest.attributes)
            if newest.labels_axis:
                coordinates[self._new_name(f"{dimensions[key][0].name}_id")] = variable
            else:
                data[names[key]] = variable
        return xarray.Dataset(data, coordinates, attributes_of(series.kinds[0].description).get(""))


def dataset_of(series: Series, level: int | None) -> xarray.Dataset:
    layouts = (layout for kind in series.kinds for layout in kind.description["layouts"])
    finest = max((layout["level"] for layout in layouts), default=0)
    if level is not None and level not in range(finest + 1):
        raise ArgumentError(f"the series has no level {level!r}; its finest is {finest}")
    return Builder(series).build(level)
