"""Measures what matters on a cluster, as far as one machine can: jitter, I/O ranks, staging, and
planning for many ranks."""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

from figures import MIB, Spread, confidence
from jobs import Reductions, plan_for, run_reductions
from launch import MEMORY, Record
from tables import print_table

Blocks = dict[str, list[Record]]
WRITING = "every=1"
IDLE = "every=0"
SELDOM = "every=10"
CACHED = "direct=off"


def percentile(block: Record, share: float) -> float:
    times = sorted(block["iterations"])
    return float(times[round(share * (len(times) - 1))])


def added(blocks: list[Record], control: list[Record], key: str = "seconds") -> list[float]:
    return [block[key] / none[key] - 1 for block, none in zip(blocks, control, strict=True)]


def jitter_rows(job: str, blocks: Blocks, names: dict[str, str]) -> list[list[str]]:
    rows = []
    for options, name in {"none": "no AP-IO", **names}.items():
        pooled = {"iterations": [t for block in blocks[options] for t in block["iterations"]]}
        pairs = zip(blocks[options], blocks["none"], strict=True)
        ratio = Spread.of(percentile(ours, 0.99) / percentile(none, 0.99) for ours, none in pairs)
        paired = [ratio.text(".2f"), confidence(added(blocks[options], blocks["none"]))]
        times = [f"{1e3 * percentile(pooled, share):.2f}" for share in (0.5, 0.99, 1)]
        rows.append([job, name, *times, *(["", ""] if options == "none" else paired)])
    return rows


def measure_jitter(args: argparse.Namespace) -> None:
    cpus = sorted(os.sched_getaffinity(0))[: args.ranks]
    spare = f"writer_cpus={cpus[-1]}"
    fewer = args.ranks - 1
    jobs = [
        (
            f"{args.ranks} computing",
            args.ranks,
            "",
            {IDLE: "idle", WRITING: "writing", SELDOM: "every 10th step", CACHED: "page cache"},
        ),
        (
            f"{fewer}, a spare core",
            fewer,
            "",
            {WRITING: "not pinned", spare: "pinned", f"{spare},{CACHED}": "pinned, page cache"},
        ),
        (
            f"{fewer}, an I/O rank",
            args.ranks,
            "io_ranks=1",
            {IDLE: "idle", WRITING: "writing", CACHED: "page cache"},
        ),
    ]
    rows = [["Job", "Output", "Median ms", "99% ms", "Worst ms", "99% over control", "Time added"]]
    for job, ranks, split, names in jobs:
        request = Reductions(["none", *names], cpus, split, rounds=args.rounds, steps=args.steps)
        rows += jitter_rows(job, run_reductions(args.build, args.scratch, ranks, request), names)
    print_table("A million multiply-adds and a reduction", rows)


def measure_staging(args: argparse.Namespace) -> None:
    stage = f"stage={args.scratch}/stage"
    cpus = sorted(os.sched_getaffinity(0))[: args.ranks]
    request = Reductions(["none", WRITING, stage], cpus, steps=args.steps, rounds=3)
    with tempfile.TemporaryDirectory(dir=MEMORY) as memory:
        blocks = run_reductions(args.build, Path(memory), args.ranks, request, 50 * MIB)
    rows = [["Output", "Added to the steps", "With the drain"]] + [
        [name, *(confidence(added(blocks[options], blocks["none"], key), ".0%") for key in keys)]
        for options, name in {WRITING: "no stage", stage: "staged"}.items()
        for keys in [("loop_seconds", "seconds")]
    ]
    print_table("A burst, on simulated storage of 50 MiB/s", rows)


def planning(args: argparse.Namespace, grid: tuple[int, int, int], options: str) -> Record:
    directory = args.scratch / "planned"
    cost = plan_for(args.build, directory, grid, write_every=10_000, options=options)
    shutil.rmtree(directory)
    return cost


def measure_scale(args: argparse.Namespace) -> None:
    rows = [["Ranks", "Grid", "Files", "Seconds", "Peak MiB", "Metadata MiB"]]
    for grid, options in [
        ((8, 8, 16), ""),
        ((20, 20, 25), ""),
        ((40, 50, 50), ""),
        ((40, 50, 50), "files=node"),
        ((1, 250, 400), "files=node"),
    ]:
        costs = [planning(args, grid, options) for _ in range(3)]
        seconds = Spread.of(cost["seconds"] for cost in costs).text(".2f")
        sizes = [f"{costs[0][key] / MIB:.1f}" for key in ("peak_bytes", "frame_bytes")]
        counts = [f"{costs[0]['ranks']:,}", " x ".join(map(str, grid)), str(costs[0]["files"])]
        rows.append([*counts, seconds, *sizes])
    print_table("Planning 8 fields for simulated ranks", rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev cluster-bench", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parts = ["jitter", "staging", "scale"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--ranks", type=int, default=2, help="on this machine, one for each CPU")
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--steps", type=int, default=10, help="in a block")
    parser.add_argument("--directory", type=Path, help="on the disk; default: the build tree")
    args = parser.parse_args()
    if not 2 <= args.ranks <= len(os.sched_getaffinity(0)) or min(args.rounds, args.steps) < 1:
        parser.error("--ranks must be from 2 to the number of CPUs, and the other counts positive")
    os.environ.pop("APIO_OPTIONS", None)
    with tempfile.TemporaryDirectory(dir=args.directory or args.build) as scratch:
        args.scratch = Path(scratch).resolve()
        if "jitter" in args.only:
            measure_jitter(args)
        if "staging" in args.only:
            measure_staging(args)
        if "scale" in args.only:
            measure_scale(args)


if __name__ == "__main__":
    main()
