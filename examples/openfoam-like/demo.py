"""Times the cavity with no checkpoints, blocking ones and AP-IO's, and compares the files."""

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
CELLS = 48
STEPS = 90
EVERY = 30


class DemoError(Exception):
    """The demo cannot go on; the message says why."""


def run_cavity(cavity: Path, output: Path, mode: str, cells: int) -> float:
    """Relays the solver's progress, and gives its time from start to the last commit."""
    command = [os.environ.get("MPIEXEC", "mpiexec"), "-n", str(RANKS), str(cavity)]
    command += [f"--cells={cells}", f"--steps={STEPS}", f"--output={output.name}"]
    command += ["--no-pictures", f"--apio=every={EVERY},mode={mode}"]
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


def compare_snapshots(blocking: Path, background: Path) -> None:
    names = [f"step-{step:010}.h5" for step in range(EVERY, STEPS + 1, EVERY)]
    for name in names:
        if read_snapshot(blocking / name) != read_snapshot(background / name):
            raise DemoError(f"{blocking / name} and {background / name} differ")
    megabytes = (background / names[0]).stat().st_size / 1e6
    print(f"  All {len(names)} checkpoints, of {megabytes:.0f} MB each, are equal bit for bit.")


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


def stall(stream: Path) -> float:
    """The seconds inside AP-IO's calls, from open to close, on the rank that spent the most."""
    report = json.loads((stream / "report.json").read_text())
    return sum(float(kind["seconds"]) for kind in report["calls"].values())


def demo(build: Path, cells: int) -> None:
    cavity = build / "bin" / "cavity"
    if not cavity.is_file():
        raise DemoError(f"{cavity} is missing: build the target 'cavity' first")
    root = build / "demo"
    root.mkdir(exist_ok=True)
    runs = {"off": "No output", "sync": "Blocking output", "pipeline": "AP-IO"}
    for mode in runs:
        if (root / mode).exists():
            shutil.rmtree(root / mode)

    print(f"Lid-driven cavity: {cells}^3 cells on {RANKS} ranks, {STEPS} steps.")
    print(f"A checkpoint of all 8 fields is written every {EVERY} steps, and nothing else.")
    seconds = {}
    for mode, title in runs.items():
        print(f"\n{title} (mode={mode})", flush=True)
        seconds[mode] = run_cavity(cavity, root / mode, mode, cells)

    print("\nComparing the snapshots with h5py", flush=True)
    compare_snapshots(root / "sync", root / "pipeline")
    describe_path(root / "pipeline")

    print(f"\n  {'':<16}{'Run time':>9}{'Added':>9}{'Stall':>10}")
    for mode, title in runs.items():
        row = f"  {title:<16}{seconds[mode]:7.2f} s"
        if mode != "off":
            row += f"{seconds[mode] / seconds['off'] - 1:+9.1%}{stall(root / mode):8.3f} s"
        print(row)
    print("\nA run lasts until its last checkpoint is on disk.")
    print("The stall is the solver's time inside output calls, from open to close. It includes")
    print("the wait for the last checkpoint, but not the CPU time that background writing takes.")
    print("Each was run once, so the noise in the run times may be larger than the stalls.")
    print(f"\nBlocking snapshots: {root / 'sync'}")
    print(f"AP-IO's snapshots:  {root / 'pipeline'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build_dir", type=Path, help="a build tree that has bin/cavity")
    parser.add_argument("--cells", type=int, default=CELLS, help="along each axis")
    arguments = parser.parse_args()
    try:
        demo(arguments.build_dir.resolve(), arguments.cells)
    except (DemoError, OSError) as error:
        sys.exit(f"demo: {error}")


if __name__ == "__main__":
    main()
