"""Turns runs into figures. Times are compared only within a round of one run."""

import statistics
from dataclasses import dataclass

from launch import Record, Run

MIB = 1 << 20


@dataclass(frozen=True)
class Spread:
    median: float
    low: float
    high: float

    @staticmethod
    def of(values: list[float]) -> "Spread":
        return Spread(statistics.median(values), min(values), max(values))

    def percent(self) -> str:
        return f"{self.median:.1%} ({self.low:.1%} to {self.high:.1%})"


def overhead(times: list[float], off: list[float]) -> Spread:
    """The time added, as a share of the same round's time with no output."""
    return Spread.of([time / base - 1 for time, base in zip(times, off, strict=True)])


def share_removed(times: list[float], peer: list[float], off: list[float]) -> Spread | None:
    """Of the peer's overhead. None if noise hid that overhead in any round."""
    rounds = list(zip(times, peer, off, strict=True))
    if any(slow <= base for _, slow, base in rounds):
        return None
    return Spread.of([(slow - time) / (slow - base) for time, slow, base in rounds])


def disk_limit(raw: list[float], peer: list[float], off: list[float]) -> Spread | None:
    """The share removed by a writer that costs nothing, but cannot outrun the disk."""
    floor = [max(base, blocking - base) for blocking, base in zip(raw, off, strict=True)]
    return share_removed(floor, peer, off)


def spilled_bytes(block: Record) -> int:
    return sum(field["spilled_bytes"] for field in block["report"]["fields"])


@dataclass(frozen=True)
class Timing:
    """One contender in one run. The last three come from AP-IO's report.json."""

    arrays: str
    contender: str
    step_ms: float
    drain_ms: float
    stolen_ms_per_step: float
    overhead: Spread
    removed: Spread | None
    writer_cpu_ms_per_step: float | None
    spilled_mib_per_step: float | None
    direct: bool | None


def timing(run: Run, contender: str, peer: str) -> Timing:
    blocks, times, off = run.blocks(contender), run.seconds(contender), run.seconds("off")
    stolen = statistics.median(block["stolen_seconds"] for block in blocks)
    cpu = spilled = direct = removed = None
    if contender.startswith("apio"):
        written = len(blocks) * (run.plan.steps + 1)  # A report covers the untimed step too.
        cpu = 1e3 * sum(block["report"]["writer_cpu_seconds"] for block in blocks) / written
        spilled = sum(map(spilled_bytes, blocks)) / MIB / written
        direct = all(block["report"]["direct"] for block in blocks)
        removed = share_removed(times, run.seconds(peer), off)
    if contender == "raw":
        removed = disk_limit(times, run.seconds(peer), off)
    return Timing(
        arrays=run.plan.arrays,
        contender=contender,
        step_ms=1e3 * statistics.median(times) / run.plan.steps,
        drain_ms=1e3 * statistics.median(block["drain_seconds"] for block in blocks),
        stolen_ms_per_step=1e3 * stolen / run.plan.steps,
        overhead=overhead(times, off),
        removed=removed,
        writer_cpu_ms_per_step=cpu,
        spilled_mib_per_step=spilled,
        direct=direct,
    )


@dataclass(frozen=True)
class Memory:
    field_mib: int
    step_ms: float
    extra_mib: float
    spilled_mib: float


def memory(run: Run, off: Run) -> Memory:
    block, base = run.only("block"), off.only("block")
    return Memory(
        field_mib=run.plan.field_mib,
        step_ms=1e3 * (block["seconds"] - block["drain_seconds"]) / run.plan.steps,
        extra_mib=(block["peak_resident_bytes"] - base["peak_resident_bytes"]) / MIB,
        spilled_mib=spilled_bytes(block) / MIB,
    )


@dataclass(frozen=True)
class Target:
    name: str
    target: str
    measured: str
    met: bool


def targets(default: Timing, memories: list[Memory], idle_ns: dict[str, float]) -> list[Target]:
    """`memories` has the last attempt at each field size."""
    removed = default.removed
    return [
        Target(
            "Share of parallel HDF5's overhead removed",
            "at least 90%",
            removed.percent() if removed else "lost in noise",
            removed is not None and removed.median >= 0.9,
        ),
        *(
            Target(
                f"Extra memory per rank, {m.field_mib} MiB fields, {m.step_ms:.0f} ms steps",
                "at most 16 MiB",
                f"{m.extra_mib:.1f} MiB, {m.spilled_mib:.1f} MiB spilled",
                m.extra_mib <= 16,
            )
            for m in memories
        ),
        Target(
            "apio_iwait or apio_iwrite, step not written",
            "under 50 ns",
            ", ".join(f"{name} {ns:.1f} ns" for name, ns in idle_ns.items()),
            max(idle_ns.values()) < 50,
        ),
    ]
