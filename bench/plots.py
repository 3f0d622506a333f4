"""Draws the figures, as SVG."""

from pathlib import Path
from typing import Any

import matplotlib
from figures import Spread, cell
from launch import Run, having
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

# Text stays text, and equal figures give equal files.
matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "apio", "font.size": 9})
LABELS = {"hdf5": "parallel HDF5", "adios2 best": "ADIOS2 at its best", "apio": "AP-IO"}
COLOURS = {"hdf5": "#777777", "adios2 best": "#e69f00", "apio": "#0072b2"}


def whiskers(samples: list[list[float]]) -> tuple[list[float], list[list[float]]]:
    spreads = [Spread.of(values) for values in samples]
    return [s.median for s in spreads], [
        [s.median - s.low for s in spreads],
        [s.high - s.median for s in spreads],
    ]


def intervals_plot(runs: list[Run]) -> Figure:
    """A row for each case and a column for each storage."""
    cases, storages = (list(dict.fromkeys(r.tags[k] for r in runs)) for k in ("case", "storage"))
    size = (max(6, 2.4 * len(storages) + 1.2), 2 * len(cases) + 0.5)
    figure = Figure(figsize=size, layout="constrained")
    figure.suptitle("Time added, in-run, by write interval")
    grid: Any = figure.subplots(len(cases), len(storages), squeeze=False)
    for run in runs:
        axes = grid[cases.index(run.tags["case"]), storages.index(run.tags["storage"])]
        intervals = sorted({entry.every for entry in run.plan.entries})
        for name in (name for name in LABELS if name in run.tags["names"]):
            medians, errors = whiskers([cell(run, name, n).overhead_in_run for n in intervals])
            axes.errorbar(
                intervals, medians, errors, marker="o", color=COLOURS[name], label=LABELS[name]
            )
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
        axes.set_xticks(intervals, list(map(str, intervals)))
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set_title(f"{run.tags['case']}, {run.tags['storage']}", fontsize=9)
    grid[0, 0].legend()
    return figure


def draw(runs: list[Run], results: Path) -> list[Path]:
    """Puts the plot beside `results`, if the runs allow it."""
    grids = having(runs, part="cases", role="timing")
    if not grids:
        return []
    path = results.with_name(f"{results.stem}-intervals.svg")
    intervals_plot(grids).savefig(path, metadata={"Date": None, "Creator": None})
    return [path]
