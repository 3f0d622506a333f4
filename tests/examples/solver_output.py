"""Reads what the example solvers write."""

from dataclasses import dataclass

import h5py
import numpy as np


@dataclass
class Snapshot:
    time: float
    fields: dict
    values: dict

    def __getitem__(self, name):
        return self.fields[name]

    def bits(self):
        arrays = {**self.fields, **self.values}
        return self.time, {name: array.tobytes() for name, array in arrays.items()}


def read_snapshots(directory):
    """By step."""
    series = {}
    for path in sorted(directory.glob("step-*.h5")):
        with h5py.File(path, "r") as file:
            groups = (file["fields"], file["values"])
            arrays = ({name: group[name][...] for name in group} for group in groups)
            series[file["step"][...].item()] = Snapshot(file["time"][...].item(), *arrays)
    return series


def last_fall(samples, level, length):
    """Where samples at the centres of equal cells over a length last fall through a level."""
    i = np.flatnonzero(samples > level)[-1]
    return (i + 0.5 + (samples[i] - level) / (samples[i] - samples[i + 1])) * length / len(samples)
