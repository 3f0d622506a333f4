"""Measures AP-IO against blocking parallel HDF5 and ADIOS2, and against the machine's limits.
The quick form takes a few minutes, and --full about an hour.

$MPIEXEC names the launcher, with any flags. The exit status is 1 if a run fails or its output
reads back wrong.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

import cases
import compile as compiling
import guard
import limits
import plots
import reads
import stencil
import volume
from figures import MIB, cells
from forms import FULL, QUICK, Form
from launch import MEMORY, BenchError, Launcher, Record, Run, having
from tables import print_table

PARTS = {
    "stencil": (stencil.measure, stencil.report),
    "guard": (guard.measure, guard.report),
    "cases": (cases.measure, cases.report),
    "limits": (limits.measure, limits.report),
    "reads": (reads.measure, reads.report),
    "volume": (volume.measure, volume.report),
}


def snapshot_bytes(form: Form) -> int:
    """At most, for any case. HDF5 may put a MiB between two fields."""
    return 21 * 8 * max(x * y * z for x, y, z in form.cases.values()) + 8 * MIB


def bytes_needed(form: Form, parts: list[str]) -> float:
    """For the largest block, with a margin."""
    stencil_bytes = 4 * 1024 * form.field_kib * form.ranks
    largest = form.scaled(form.large) if form.large and not form.shares else form
    needs = {
        "stencil": stencil_bytes * (form.stencil_steps + 1),
        "guard": stencil_bytes * (form.stencil_steps + 1),
        "cases": snapshot_bytes(largest) * form.case_steps,
        "limits": max(3 * limits.LARGE * stencil_bytes, form.long_run * form.ranks * 110_000),
        "reads": reads.LARGE * stencil_bytes,
        "volume": 90 * form.volume_side**3,
    }
    return 1.2 * max(needs.get(part, 0) for part in parts)


def save(results: Record, path: Path) -> None:
    path.write_text(json.dumps(results, indent=1) + "\n")


def measure(args: argparse.Namespace, form: Form, path: Path) -> Record:
    """Saves what it has after each part, and after a failure."""
    path.parent.mkdir(parents=True, exist_ok=True)
    build = args.build.resolve()
    directory = (args.directory or build / "bench").resolve()
    needed = bytes_needed(form, args.only)
    # The simulated storage keeps a block's last snapshots, with those that were still in flight.
    kept = 10 * snapshot_bytes(form.scaled(form.large or 1)) if "cases" in args.only else 0
    for place, size in ((directory, needed), (MEMORY, kept if form.shares else 0)):
        if shutil.disk_usage(place).free < size:
            raise BenchError(f"{place} needs {size / 1e9:.2f} GB free")
    results: Record = {"form": asdict(form), "finished": [], "summary": []}
    with (
        tempfile.TemporaryDirectory(prefix="apio-bench-", dir=directory) as scratch,
        tempfile.TemporaryDirectory(prefix="apio-bench-", dir=MEMORY) as memory,
    ):
        launcher = Launcher(build, Path(scratch), Path(memory))
        if not launcher.has_adios2():
            print("bench: no ADIOS2; install micromamba, or set APIO_ADIOS2", file=sys.stderr)
        for part in args.only:
            try:
                if part == "compile":
                    times = compiling.benchmark(
                        build, Path(scratch), form.rounds, args.code_scale, results
                    )
                    results["summary"] += [asdict(f) | {"part": part} for f in times]
                else:
                    PARTS[part][0](launcher, form)
                results["finished"].append(part)
            finally:
                results["runs"] = [asdict(run) for run in launcher.runs]
                save(results, path)
    return results


def report(results: Record, path: Path) -> None:
    """Prints the tables, and adds the figures and the plots to the stored runs."""
    runs = [Run.load(run) for run in results["runs"] if run["tags"]["part"] in results["finished"]]
    summary = [f for f in results["summary"] if f["part"] not in PARTS]
    for part, (_, summarise) in PARTS.items():
        if part in results["finished"]:
            summary += [asdict(f) | {"part": part} for f in summarise(having(runs, part=part))]
    results["summary"] = summary
    results["cells"] = [
        {"tags": run.tags, "ranks": run.plan.ranks, **asdict(cell)}
        for run in runs
        if "names" in run.tags
        for cell in cells(run)
    ]
    save(results, path)
    pictures = plots.draw(runs, path)

    print_table("Summary", [["", "Measured"], *([f["name"], f["measured"]] for f in summary)])
    print(
        "\nA figure is a median (least to most), or a mean ± its 95% interval. Each block's last "
        "two\nsnapshots were read back, and equalled memory. AP-IO and HDF5 sync; ADIOS2 does not."
        f"\ndocs/benchmark.md has the method. Every measurement is in {path}"
    )
    for picture in pictures:
        print(f"Plot: {picture}")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


SIZES = {
    "ranks": "MPI ranks, each pinned to one CPU",
    "rounds": "blocks for each contender of a case, or of a shape of arrays",
    "stencil_rounds": "the same for the aligned stencil, the guard, a saturated disk and reads",
    "case_steps": "steps in a case's block; a multiple of 20",
    "stencil_steps": "timed steps in a stencil's block",
    "field_kib": "size of each of the stencil's fields on each rank; a multiple of 128",
    "step_ms": "length of the stencil's step with no output",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("build", type=Path, help=argparse.SUPPRESS)
    add("--full", action="store_true", help="the whole grid, at the published sizes")
    add("--only", nargs="+", choices=[*PARTS, "compile"], default=list(PARTS), help="these parts")
    add("--directory", type=Path, help="on the disk to measure (build/bench)")
    add("--json", type=Path, help="the results, with the plots beside (in build/bench)")
    add("--replay", action="store_true", help="measure nothing: show and plot those results again")
    add("--no-simulated", action="store_true", help="real storage alone, as several nodes need")
    add("--scale", type=positive, default=1, metavar="N", help="times a case's cells on each axis")
    add("--code-scale", type=positive, default=20, metavar="N", help="size of a generated solver")
    for name, meaning in SIZES.items():
        defaults = f"{getattr(QUICK, name)}; {getattr(FULL, name)} with --full"
        add(
            f"--{name.replace('_', '-')}",
            type=positive,
            metavar="N",
            help=f"{meaning} ({defaults})",
        )
    args = parser.parse_args()
    for name, unit in (("case_steps", 20), ("field_kib", 128)):
        if (getattr(args, name) or 0) % unit != 0:
            parser.error(f"--{name.replace('_', '-')} must be a multiple of {unit}")
    args.only = list(dict.fromkeys(args.only))
    return args


def form_of(args: argparse.Namespace) -> Form:
    given = {name: getattr(args, name) for name in SIZES if getattr(args, name)}
    form = replace(FULL if args.full else QUICK, **given).scaled(args.scale)
    return replace(
        form,
        lesser_rounds=min(form.lesser_rounds, form.rounds, form.stencil_rounds),
        shares=() if args.no_simulated else form.shares,
    )


def main() -> int:
    args = parse_arguments()
    name = ["full" if args.full else "quick", *(args.only if args.only != list(PARTS) else ())]
    path = args.json or args.build.resolve() / "bench" / f"{'-'.join(name)}.json"
    # It would override every contender's options alike.
    if os.environ.pop("APIO_OPTIONS", None):
        print("bench: ignoring APIO_OPTIONS", file=sys.stderr)
    try:
        results = (
            json.loads(path.read_text()) if args.replay else measure(args, form_of(args), path)
        )
        report(results, path)
    except (BenchError, OSError, json.JSONDecodeError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
