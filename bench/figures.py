"""Turns blocks into figures.

There are two ways to tell what output costs. A *paired* figure holds a block against the block
with no output of the same round. It hides nothing, but has all of the machine's noise.

An *in-run* figure holds a block against its own compute: the solver thread's CPU time outside the
output calls, plus the least share that a block with no output also loses. It is steady, but a lower
bound. It misses interrupts, spoilt caches, and the wait in MPI for another rank's writer.
"""

import math
import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from launch import Record, Run
from scipy import stats

MIB = 1 << 20


@dataclass(frozen=True)
class Spread:
    median: float
    low: float
    high: float

    @staticmethod
    def of(values: Iterable[float]) -> "Spread":
        values = list(values)
        return Spread(statistics.median(values), min(values), max(values))

    def text(self, style: str) -> str:
        return f"{self.median:{style}} ({self.low:{style}} to {self.high:{style}})"

    def percent(self) -> str:
        return self.text(".1%")


def margin(values: list[float]) -> float:
    """Half the width of Student's 95% interval of the mean."""
    if len(values) < 2:
        return math.inf
    return float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))


@dataclass(frozen=True)
class Estimate:
    value: float
    margin: float  # Half the width of its 95% interval.

    @staticmethod
    def of(values: list[float]) -> "Estimate":
        return Estimate(statistics.mean(values), margin(values))

    def spans(self, bound: float) -> bool:
        return abs(self.value - bound) <= self.margin

    def text(self, style: str) -> str:
        value = f"{self.value:{style}}"
        return value if math.isinf(self.margin) else f"{value} ± {self.margin:{style}}"


def ratio(above: list[float], below: list[float]) -> Estimate:
    """Of the means, over the rounds that both have. Unlike a mean of ratios, it stays sound where
    noise takes one round's divisor near zero."""
    pairs = list(zip(above, below, strict=False))
    divisor = statistics.mean(b for _, b in pairs) or math.nan
    value = statistics.mean(a for a, _ in pairs) / divisor
    return Estimate(value, margin([a - value * b for a, b in pairs]) / abs(divisor))


def confidence(values: list[float], style: str = ".1%") -> str:
    """The mean, with its 95% interval."""
    return Estimate.of(values).text(style)


def lost(block: Record) -> float:
    """The time that is not compute, as a share of compute."""
    return float(block["seconds"] / block["compute_seconds"] - 1)


def limit_seconds(block: Record, bytes_per_second: float, compute: float) -> float:
    """What a writer would take that costs nothing, and starts on a snapshot when its step ends."""
    write = block["snapshot_bytes"] / bytes_per_second
    first_interval = block["first_interval_seconds"] * compute / block["compute_seconds"]
    return float(max(compute + write, first_interval + block["snapshots"] * write))


def spilled_bytes(block: Record) -> int:
    return sum(field["spilled_bytes"] for field in block.get("report", {}).get("fields", ()))


@dataclass(frozen=True)
class Cell:
    """One contender at one interval in one run. Each list has an entry for each round. Shares of
    HDF5's overhead are missing where HDF5 did not run, or noise hid its overhead."""

    name: str
    contender: str
    every: int
    seconds: list[float]
    overhead: list[float]
    removed: list[float]
    saved: list[float]
    overhead_in_run: list[float]
    removed_in_run: list[float]
    saved_in_run: list[float]
    over_limit: list[float]  # On simulated storage.
    over_limit_paired: list[float]
    writer_cpu_ms: list[float]  # Per snapshot, of all but the solver's thread, on one rank.
    stolen_share: list[float]  # Of compute: what a hypervisor took, as for its own disk work.
    spilled_share: list[float]
    extra_mib: list[float]  # Peak, on one rank.
    stored_mib: float


def cell(run: Run, name: str, every: int = 1) -> Cell:
    """`name` is a key of the run's "names" tag, which gives the contender."""
    names = run.tags["names"]
    blocks, off = run.blocks(names[name], every), run.blocks("off")
    peer = run.blocks(names.get("hdf5", ""), every)
    link = run.plan.bytes_per_second

    def each(figure: Callable[..., float], *others: list[Record]) -> list[float]:
        return [figure(*round_) for round_ in zip(blocks, *others, strict=False)]

    floor = 1 + min(map(lost, off))

    def in_run(block: Record) -> float:
        return (1 + lost(block)) / floor - 1

    def over_limit(block: Record, compute: float) -> float:
        return float(block["seconds"] / limit_seconds(block, link, compute))

    visible = all(h["seconds"] > o["seconds"] for h, o in zip(peer, off, strict=False))
    limited = link > 0 and blocks[0]["snapshots"] > 0
    return Cell(
        name=name,
        contender=names[name],
        every=every,
        seconds=each(lambda b: b["seconds"]),
        overhead=each(lambda b, o: b["seconds"] / o["seconds"] - 1, off),
        removed=each(
            lambda b, h, o: (h["seconds"] - b["seconds"]) / (h["seconds"] - o["seconds"]),
            peer if visible else [],
            off,
        ),
        saved=each(lambda b, h: 1 - b["seconds"] / h["seconds"], peer),
        overhead_in_run=each(in_run),
        removed_in_run=each(lambda b, h: 1 - in_run(b) / in_run(h), peer),
        saved_in_run=each(lambda b, h: 1 - (1 + in_run(b)) / (1 + in_run(h)), peer),
        over_limit=each(lambda b: over_limit(b, b["compute_seconds"] * floor)) if limited else [],
        over_limit_paired=each(lambda b, o: over_limit(b, o["seconds"]), off) if limited else [],
        writer_cpu_ms=each(
            lambda b: 1e3 * max(0, b["background_seconds"]) / (run.plan.steps // every)
        ),
        stolen_share=each(lambda b: b["stolen_seconds"] / b["compute_seconds"]),
        spilled_share=each(
            lambda b: spilled_bytes(b) / max(1, b["snapshot_bytes"] * b["snapshots"])
        ),
        extra_mib=each(lambda b, o: (b["peak_growth_bytes"] - o["peak_growth_bytes"]) / MIB, off),
        stored_mib=blocks[0]["stored_bytes"] / MIB,
    )


def cells(run: Run) -> list[Cell]:
    names = {contender: name for name, contender in run.tags["names"].items()}
    return [cell(run, names[entry.contender], entry.every) for entry in run.plan.entries]


@dataclass(frozen=True)
class Figure:
    """A row of the summary that ends the benchmark's output."""

    name: str
    measured: str
