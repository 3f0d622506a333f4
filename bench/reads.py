"""Restore and verify, against reading the same bytes raw."""

import os
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from figures import MIB, Figure, Spread
from forms import Form
from launch import BenchError, Launcher, Plan, Record, Run

RAW = ("buffered", "direct")
LARGE = 10  # Times the size of the stencil that is written.


@dataclass(frozen=True)
class Speed:
    job: str
    cached: bool
    raw_way: str  # The faster one.
    raw_mib_per_s: float
    share: Spread  # Of that speed, within each round.


def speed(records: list[Record], job: str, cached: bool, size: int) -> Speed:
    def seconds(way: str) -> list[float]:
        return [r["seconds"] for r in records if (r.get("way"), r.get("cached")) == (way, cached)]

    best = min(RAW, key=lambda way: statistics.median(seconds(way)))
    shares = [raw / ours for raw, ours in zip(seconds(best), seconds(job), strict=True)]
    return Speed(
        job, cached, best, size / MIB / statistics.median(seconds(best)), Spread.of(shares)
    )


def time_verify(tool: Path, snapshot: Path, rounds: int) -> list[Record]:
    """Whole commands, each in one process."""
    dd = ["dd", f"if={snapshot}", "of=/dev/null", "bs=4M", "status=none"]
    commands = {
        "buffered": dd,
        "direct": [*dd, "iflag=direct"],
        "verify": [str(tool), "verify", str(snapshot)],
    }

    def run(way: str) -> None:
        if subprocess.run(commands[way], stdout=subprocess.DEVNULL, check=False).returncode != 0:
            raise BenchError(f"{commands[way][0]} failed on {snapshot}")

    ways, records = list(commands), []
    for turn in range(rounds):
        for cached in (False, True):
            for way in ways[turn % 3 :] + ways[: turn % 3]:
                with snapshot.open("rb") as file:
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
                if cached:
                    run("buffered")
                start = time.perf_counter()
                run(way)
                records.append(
                    {"way": way, "cached": cached, "seconds": time.perf_counter() - start}
                )
    return records


def measure(launcher: Launcher, form: Form) -> None:
    plan = Plan(
        measure="reads",
        ranks=form.ranks,
        rounds=form.rounds,
        field_kib=form.field_kib * LARGE,
    )
    run = launcher.run(plan, part="reads", role="restore and verify")
    (snapshot,) = (launcher.directory / "snapshots").glob("step-*.h5")
    run.records.append({"kind": "file", "bytes": snapshot.stat().st_size})
    verifies = time_verify(launcher.build / "bin/apio", snapshot, plan.rounds)
    run.records += [{"kind": "command", **record} for record in verifies]
    shutil.rmtree(snapshot.parent)


def report(runs: list[Run]) -> list[Figure]:
    (run,) = runs
    speeds = [
        speed(run.all(kind), job, cached, run.only("file")["bytes"])
        for job, kind in (("restore", "read"), ("verify", "command"))
        for cached in (False, True)
    ]
    return [
        Figure(
            f"{s.job.capitalize()} from {'the page cache' if s.cached else 'disk'}, "
            f"over {s.raw_way} reads at {s.raw_mib_per_s:.0f} MiB/s",
            s.share.percent(),
        )
        for s in speeds
    ]
