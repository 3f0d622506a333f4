"""Tries apio-cc on a range of generated solvers, and keeps the sources of those that fail.

Each is built with --apio-auto --apio-schedule, with correct directives, and with one directive
that a run shows to be unsafe. The exit status is 1 if any seed fails.
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from host import Host
from trial import Trial


def sweep(build, seeds, keep):
    """Gives the counts, and each failing seed's faults."""
    counts, failed = Counter(), {}
    with closing(Host(build)) as host:
        for seed in seeds:
            with tempfile.TemporaryDirectory(prefix="apio-generated-") as scratch:
                trial = Trial(seed, build, host, Path(scratch))
                if faults := trial.failures():
                    failed[seed] = faults
                    kept = keep / f"seed-{seed}"
                    shutil.rmtree(kept, ignore_errors=True)
                    shutil.copytree(scratch, kept, ignore=shutil.ignore_patterns("*.so", "*.h5"))
                    (kept / "faults").write_text("\n\n".join(faults) + "\n")
                    print(f"{kept}: {'; '.join(map(title, faults))}", flush=True)
                counts.update(trial.counts)
    return counts, failed


def title(fault):
    return fault.splitlines()[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build tree with the tests")
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, help="how many seeds")
    parser.add_argument(
        "--keep", type=Path, help="for failing seeds (BUILD/tests/generated/failed)"
    )
    args = parser.parse_args()
    build, start = args.build.resolve(), time.monotonic()
    seeds = range(args.first, args.first + args.count)
    counts, failed = sweep(build, seeds, args.keep or build / "tests/generated/failed")
    kinds = Counter(f"FAILED {title(fault)}" for faults in failed.values() for fault in faults)
    for name, count in [*counts.items(), *kinds.items()]:
        print(f"{count:8} {name}")
    print(f"{len(failed)} of {len(seeds)} seeds failed, in {time.monotonic() - start:.0f} s")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
