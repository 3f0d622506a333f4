"""Measures AP-IO against blocking parallel HDF5 on a stencil that is written every step,
and restore and verify against raw reads. --only compile measures apio-cc instead.

$MPIEXEC names the launcher, with any flags. The exit status is 1 if a run fails or its output
reads back wrong; a missed target only shows in the table.
"""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

import compile as compiling
import figures
import reads
from figures import MIB, Memory, Target, Timing
from launch import BenchError, Launcher, Plan, Record

FIELDS = 4
LARGE = 10  # The larger memory run has fields, and steps, of this many times the size.
SHORT_STEPS = 2  # Per block, in the runs that choose HDF5's settings or measure memory.
HDF5_SETTINGS = (
    "hdf5",
    "hdf5:aligned",
    "hdf5:aligned,chunked",
    "hdf5:collective",
    "hdf5:collective,aligned",
    "hdf5:collective,aligned,chunked",
)
HDF5_PACKED = ("hdf5:aligned,packed", "hdf5:collective,aligned,packed")


def best_hdf5(launcher: Launcher, plan: Plan) -> str:
    """A blocking write does not depend on the step's length, so this uses the shortest."""
    settings = HDF5_SETTINGS + (HDF5_PACKED if plan.arrays == "ghosts" else ())
    trial = replace(
        plan, contenders=settings, step_ms=0, steps=SHORT_STEPS, rounds=min(plan.rounds, 3)
    )
    run = launcher.run(f"Choosing HDF5's settings, {plan.arrays}", trial)
    return min(settings, key=lambda name: statistics.median(run.seconds(name)))


def measure_times(launcher: Launcher, plan: Plan, peer: str, others: list[str]) -> list[Timing]:
    contenders = ("off", peer, "apio", *others)
    run = launcher.run(f"Timing, {plan.arrays}", replace(plan, contenders=contenders))
    return [figures.timing(run, contender, peer) for contender in contenders]


def measure_memory(launcher: Launcher, plan: Plan, scale: int) -> list[Memory]:
    """Doubles the step, at most twice, until the windows suffice. Returns every attempt."""
    plan = replace(plan, field_mib=plan.field_mib * scale, steps=SHORT_STEPS, rounds=1)
    title = f"Memory, {plan.field_mib} MiB fields"
    off = launcher.run(f"{title}, no output", replace(plan, contenders=("off",), step_ms=0))
    attempts = []
    for stretch in (1, 2, 4):
        longer = replace(plan, contenders=("apio",), step_ms=plan.step_ms * scale * stretch)
        attempts.append(figures.memory(launcher.run(title, longer), off))
        if attempts[-1].spilled_mib == 0:
            break
    return attempts


def measure_idle_calls(launcher: Launcher, plan: Plan) -> dict[str, float]:
    run = launcher.run("Idle calls", replace(plan, step_ms=0, idle_calls=True))
    return {name: run.only("idle_calls")[name] for name in ("iwait", "iwrite", "alternating")}


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print()
    for row in (rows[0], ["-" * width for width in widths], *rows[1:]):
        print("| " + " | ".join(map(str.ljust, row, widths)) + " |")


def print_results(timings: list[Timing], memories: list[Memory]) -> None:
    def number(value: float | None) -> str:
        return "" if value is None else f"{value:.1f}"

    print_table(
        [
            [
                "Arrays",
                "Contender",
                "ms/step",
                "Added",
                "Removed",
                "Writer ms",
                "Stolen ms",
                "Spilled MiB",
            ],
            *(
                [
                    t.arrays,
                    t.contender + (" (page cache)" if t.direct is False else ""),
                    number(t.step_ms),
                    "" if t.contender == "off" else t.overhead.percent(),
                    t.removed.percent() if t.removed else "",
                    number(t.writer_cpu_ms_per_step),
                    number(t.stolen_ms_per_step),
                    number(t.spilled_mib_per_step),
                ]
                for t in timings
            ),
        ]
    )
    print("Median over rounds (least to most). The last three columns are per step.")
    print("Stolen is the time that a hypervisor took from each CPU, as for its own disk work.")
    print("For raw, Removed is the most that this disk lets any writer remove.")
    print_table(
        [
            ["Field MiB", "ms/step", "Extra MiB per rank", "Spilled MiB"],
            *(
                [str(m.field_mib), number(m.step_ms), number(m.extra_mib), number(m.spilled_mib)]
                for m in memories
            ),
        ]
    )


def benchmark_writes(launcher: Launcher, plan: Plan, results: Record) -> list[Target]:
    peer = best_hdf5(launcher, plan)
    timings = measure_times(launcher, plan, peer, ["apio:mode=copy", "raw", "off:control"])
    by_name = {timing.contender: timing for timing in timings}
    default = by_name["apio"]
    fewer = replace(plan, rounds=(plan.rounds + 1) // 2)
    # Where the disk cannot keep up, the target shows only that. So also show a step that it can.
    disk_ms = by_name["raw"].step_ms - by_name["off"].step_ms
    if disk_ms > plan.step_ms:
        timings += measure_times(launcher, replace(fewer, step_ms=2 * disk_ms), peer, [])
    unaligned = replace(fewer, arrays="unaligned")
    timings += measure_times(launcher, unaligned, peer, [])
    ghosts = replace(unaligned, arrays="ghosts")
    timings += measure_times(launcher, ghosts, best_hdf5(launcher, ghosts), [])
    attempts = [measure_memory(launcher, plan, scale) for scale in (1, LARGE)]
    memories = [memory for size in attempts for memory in size]
    idle_ns = measure_idle_calls(launcher, plan)

    print(
        f"\n{launcher.ranks} ranks on CPUs {launcher.runs[0].only('setup')['cpus']}, "
        f"{FIELDS} fields of {plan.field_mib} MiB per rank, written and synced every step.\n"
        f"{plan.rounds} rounds ({fewer.rounds} after the first group) of blocks of "
        f"{plan.steps} steps and their drain.\nEach block's last snapshot equalled memory."
    )
    print_results(timings, memories)
    results["timings"] = [asdict(timing) for timing in timings]
    results["memory"] = [asdict(memory) for memory in memories]
    results["idle_ns"] = idle_ns
    return figures.targets(default, [size[-1] for size in attempts], idle_ns)


def benchmark(launcher: Launcher, plan: Plan, args: argparse.Namespace, json_path: Path) -> None:
    results: Record = {"ranks": launcher.ranks}
    targets = []
    if args.only == "compile":
        build, scratch = args.build.resolve(), launcher.directory.resolve()
        targets += compiling.benchmark(build, scratch, args.rounds, args.code_scale, results)
    if args.only in (None, "writes"):
        targets += benchmark_writes(launcher, plan, results)
    if args.only in (None, "reads"):
        large = replace(plan, field_mib=plan.field_mib * LARGE)
        speeds = reads.measure(launcher, large, args.build / "bin/apio")
        results["reads"] = [asdict(speed) for speed in speeds]
        targets += reads.targets(speeds)
    print_table(
        [
            ["", "Target", "Measured", "Met"],
            *([t.name, t.target, t.measured, "yes" if t.met else "NO"] for t in targets),
        ]
    )
    results["targets"] = [asdict(target) for target in targets]
    results["runs"] = [asdict(run) for run in launcher.runs]
    json_path.write_text(json.dumps(results, indent=1) + "\n")
    print(f"\nEvery measurement is in {json_path}")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--directory", type=Path, help="on the disk to measure (build/bench)")
    parser.add_argument("--json", type=Path, help="the results (build/bench/results.json)")
    parser.add_argument("--only", choices=("writes", "reads", "compile"), help="measure one part")
    for option, default, meaning in (
        ("--ranks", 2, "MPI ranks, each pinned to one CPU"),
        ("--field-mib", 12, "size of each field on each rank"),
        ("--step-ms", 200, "length of a step with no output"),
        ("--steps", 10, "timed steps in a block"),
        ("--rounds", 6, "blocks for each contender; a multiple of 6 balances their order"),
        ("--code-scale", 20, "size of the smaller solver that apio-cc analyses"),
    ):
        parser.add_argument(
            option, type=positive, default=default, metavar="N", help=f"{meaning} ({default})"
        )
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    home = args.build.resolve() / "bench"
    directory, json_path = args.directory or home, args.json or home / "results.json"
    plan = Plan((), args.field_mib, args.step_ms, args.steps, args.rounds)
    # It would override every contender's options alike.
    if os.environ.pop("APIO_OPTIONS", None):
        print("bench: ignoring APIO_OPTIONS", file=sys.stderr)
    try:
        json_path.parent.mkdir(parents=True, exist_ok=True)
        snapshots = max(plan.steps + 1, LARGE * (SHORT_STEPS + 1))
        needed = snapshots * FIELDS * plan.field_mib * args.ranks * MIB
        if args.only != "compile" and shutil.disk_usage(directory).free < 1.1 * needed:
            raise BenchError(f"{directory} needs {1.1 * needed / 1e9:.1f} GB free")
        with tempfile.TemporaryDirectory(prefix="apio-bench-", dir=directory) as scratch:
            launcher = Launcher(home / "apio-bench", Path(scratch), args.ranks)
            benchmark(launcher, plan, args, json_path)
    except (BenchError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
