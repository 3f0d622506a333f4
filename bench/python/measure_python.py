"""Measures the Python package: a step that is not written, opening a series, and reading fields.

Each round runs both sides of a pair, in alternating order. Intervals are 95%.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import apio
import h5py
import numpy as np
from figures import Estimate, confidence, ratio

Work = Callable[[], object]


def pair(rounds: int, ours: Work, theirs: Work, before: Work = tuple) -> list[list[float]]:
    """The seconds of each side in each round, after one round that is not counted."""
    seconds: list[list[float]] = [[], []]
    for turn in range(rounds + 1):
        for side in (turn % 2, 1 - turn % 2):
            before()
            start = time.perf_counter()
            (ours, theirs)[side]()
            seconds[side].append(time.perf_counter() - start)
    return [each[1:] for each in seconds]


def evict(directory: Path) -> None:
    for path in directory.glob("*.h5"):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure_step(directory: Path, rounds: int, order: str) -> None:
    count, done = 20_000, 1
    p = np.zeros((64, 64)) if order == "C" else np.zeros((64, 64), order="F")
    with apio.Stream(None, directory, every=10**12) as out:
        out.add_field("p", p, out.box_layout(p.shape, (0, 0), p.shape))

        def steps() -> None:
            nonlocal done
            for step in range(done, done + count):
                with out.step(step, step * 0.1):
                    pass
            done += count

        def loop() -> None:
            for _ in range(count):
                pass

        ours, empty = pair(rounds, steps, loop)
    micros = [(a - b) / count * 1e6 for a, b in zip(ours, empty, strict=True)]
    print(f"A step that is not written, {order} order: {confidence(micros, '.2f')} µs")


def measure_open(directory: Path, rounds: int, snapshots: int, particles: bool) -> None:
    p = np.zeros(snapshots if particles else 64, np.uint8)
    with apio.Stream(None, directory, every=1) as out:
        drops = out.particle_layout()
        out.add_field("p", p, drops if particles else out.box_layout(p.shape, 0, p.shape))
        for step in range(1, snapshots + 1):
            with out.step(step, step):
                drops.count = step

    def headers() -> None:
        for path in os.scandir(directory):
            if path.name.endswith(".h5"):
                descriptor = os.open(path, os.O_RDONLY)
                os.pread(descriptor, 4096, 4096)
                os.close(descriptor)

    what = f"{snapshots} snapshots" + (", each with another count" if particles else "")
    for source, before in (("the page cache", tuple), ("disk", lambda: evict(directory))):
        ours, raw = pair(rounds, lambda: apio.open(directory), headers, before)
        print(
            f"Opening {what}, from {source}: {confidence(ours, '.2f')} s, "
            f"{ratio(ours, raw).text('.2f')} times a loop that reads each header"
        )


def measure_read(directory: Path, rounds: int, side: int, compress: bool) -> None:
    p = np.sin(np.arange(side**3) / 1000).reshape(side, side, side)
    with apio.Stream(None, directory, every=1, compress=compress) as out:
        out.add_field("p", p, out.box_layout(p.shape, (0, 0, 0), p.shape))
        with out.step(1, 1.0):
            pass
    series = apio.open(directory, cache=False)

    def with_h5py() -> None:
        with h5py.File(next(directory.glob("*.h5"))) as file:
            file["fields/p"][()]

    what = f"{p.nbytes / 2**20:.0f} MiB" + (", compressed" if compress else "")
    for source, before in (("the page cache", tuple), ("disk", lambda: evict(directory))):
        ours, theirs = pair(rounds, lambda: series.p[0].values, with_h5py, before)
        # A round that gets memory which a virtual machine has yet to map takes many times as long.
        typical = Estimate.of(np.log(np.divide(ours, theirs)).tolist())
        low, middle, high = np.exp(typical.value + typical.margin * np.array([-1, 0, 1]))
        print(
            f"Reading {what}, from {source}: {ratio(ours, theirs).text('.2f')} of h5py's time; "
            f"geometric mean of the rounds {middle:.2f} ({low:.2f} to {high:.2f})"
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev python-bench", description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--snapshots", type=int, default=10_000)
    parser.add_argument("--only", choices=("step", "open", "read"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=args.scratch) as name:
        scratch = Path(name)
        if args.only in (None, "step"):
            for order in "CF":
                measure_step(scratch / order, args.rounds, order)
        if args.only in (None, "read"):
            for side, compress in ((64, False), (128, False), (320, False), (128, True)):
                measure_read(scratch / f"{side}-{compress}", 3 * args.rounds, side, compress)
        if args.only in (None, "open"):
            for particles in (False, True):
                measure_open(scratch / f"open-{particles}", args.rounds, args.snapshots, particles)


if __name__ == "__main__":
    main()
