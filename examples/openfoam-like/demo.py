"""Times the cavity with no output, with blocking output and with AP-IO, and compares the files."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import h5py

RANKS = 2
CELLS = 64
STEPS = 40
FULL_EVERY = 4


class DemoError(Exception):
    """The demo cannot go on; the message says why."""


def run_cavity(cavity: Path, output: Path, mode: str) -> float:
    """Relays the solver's progress, and gives its time from start to the last commit."""
    command = [os.environ.get("MPIEXEC", "mpiexec"), "-n", str(RANKS), str(cavity)]
    command += [f"--cells={CELLS}", f"--steps={STEPS}", f"--output={output.name}"]
    command += [f"--apio=every={FULL_EVERY},pictures.every=1,mode={mode}"]
    # APIO_OPTIONS would override the mode, and the three runs would not be what they claim.
    environment = {key: value for key, value in os.environ.items() if key != "APIO_OPTIONS"}
    seconds = None
    with subprocess.Popen(
        command,
        cwd=output.parent,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
    ) as solver:
        for line in solver.stdout or ():
            print(f"  {line}", end="", flush=True)
            if finished := re.match(r"finished in ([0-9.]+) s", line):
                seconds = float(finished[1])
    if solver.returncode != 0 or seconds is None:
        raise DemoError(f"the solver failed with mode={mode}")
    return seconds


def read_snapshot(path: Path) -> dict[str, object]:
    """Each dataset's shape and bytes, so that equal means equal bit for bit."""
    with h5py.File(path, "r") as file:
        names = ["step", "time"]
        names += [f"{group}/{name}" for group in ("fields", "values") for name in file[group]]
        return {name: (file[name].shape, file[name][...].tobytes()) for name in names}


def compare_snapshots(blocking: Path, background: Path, every: int, kind: str) -> None:
    names = [f"step-{step:010}.h5" for step in range(every, STEPS + 1, every)]
    for name in names:
        if read_snapshot(blocking / name) != read_snapshot(background / name):
            raise DemoError(f"{blocking / name} and {background / name} differ")
    megabytes = (background / names[0]).stat().st_size / 1e6
    print(f"  All {len(names)} {kind}, of {megabytes:.0f} MB each, are equal bit for bit.")


def describe_path(stream: Path) -> None:
    """Says how the stream was written. The cavity's marks are right, so none may be distrusted."""
    report = json.loads((stream / "report.json").read_text())
    fields = report["fields"]
    if wrong := [field["name"] for field in fields if field["wrong_marks"]]:
        raise DemoError(f"the guard saw {', '.join(wrong)} change between LU and FU")
    lent = sum(field["taken_at_end"] == 0 for field in fields)
    guard = "on" if report["guard"] else "off"
    print(f"  {lent} of {len(fields)} fields were written from their LU, with the guard {guard}.")
    if report["direct"]:
        print("  AP-IO ran on its tuned path, with direct I/O.")
    else:
        print("  This file system refused direct I/O, so AP-IO fell back to the page cache.")


def demo(build: Path) -> None:
    cavity = build / "bin" / "cavity"
    if not cavity.is_file():
        raise DemoError(f"{cavity} is missing: build the target 'cavity' first")
    root = build / "demo"
    root.mkdir(exist_ok=True)
    runs = {"off": "No output", "sync": "Blocking output", "pipeline": "AP-IO"}
    for mode in runs:
        if (root / mode).exists():
            shutil.rmtree(root / mode)

    print(f"Lid-driven cavity: {CELLS}^3 cells on {RANKS} ranks, {STEPS} steps.")
    print(f"8 fields are written for restart every {FULL_EVERY} steps,", end=" ")
    print("and 4 in single precision for pictures at each step.")
    seconds = {}
    for mode, title in runs.items():
        print(f"\n{title} (mode={mode})", flush=True)
        seconds[mode] = run_cavity(cavity, root / mode, mode)

    print("\nComparing the snapshots with h5py", flush=True)
    compare_snapshots(root / "sync", root / "pipeline", FULL_EVERY, "full snapshots")
    compare_snapshots(root / "sync/pictures", root / "pipeline/pictures", 1, "pictures")
    describe_path(root / "pipeline")

    print("\nTime until the last snapshot is on disk (one run each, so expect some noise)")
    for mode, title in runs.items():
        added = "" if mode == "off" else f"{seconds[mode] / seconds['off'] - 1:+8.1%}"
        print(f"  {title:<16}{seconds[mode]:7.2f} s{added}")
    print(f"\nBlocking snapshots: {root / 'sync'}")
    print(f"AP-IO's snapshots:  {root / 'pipeline'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build_dir", type=Path, help="a build tree that has bin/cavity")
    try:
        demo(parser.parse_args().build_dir.resolve())
    except (DemoError, OSError) as error:
        sys.exit(f"demo: {error}")


if __name__ == "__main__":
    main()
