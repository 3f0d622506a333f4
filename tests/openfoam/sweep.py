"""Runs OpenFOAM's tutorials, shortened, with and without the adapter, and compares the cases.

Results are kept, so a sweep that was interrupted goes on where it stopped. A tutorial is run again
only when the library has changed, or when it was too long and the limit has been raised.
"""

import argparse
import contextlib
import gzip
import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import psutil

# Three steps, of which the last two are written.
SHORT_RUN = """
writeControl timeStep; writeInterval 2;
functions { endOfSweep {
    type runTimeControl; libs (utilityFunctionObjects); executeControl timeStep; executeInterval 3;
    conditions { now { type maxDuration; duration 0; } } } }
"""
TWO_RANKS = """
numberOfSubdomains 2; method hierarchical; coeffs { n (2 1 1); } hierarchicalCoeffs { n (2 1 1); }
"""
# Further stock runs tell whether a difference is the adapter's. Each has its heap laid out in
# another way, as the adapter's run has, since some models order their particles by address.
OTHER_HEAPS = [f"glibc.malloc.tcache_count={count}" for count in (0, 1, 100)]
FAILURE = re.compile(rb"FOAM FATAL|::sigHandler|core dumped|MPI_Abort|BAD TERMINATION|: not found")
NOT_COMPARED = re.compile(
    r"(^|/)(log(\.[^/]*)?|(execution|clock)Time_\d+|CPUcost"  # These hold clock times.
    r"|controlDict[^/]*|dynamicCode|Make|lnInclude)(/|$)"  # These name the library, or are built.
)

EQUAL = "equal"
EQUAL_FAILING = "equal, and a program of the shortened Allrun fails both ways"
EQUAL_UNUSED = "equal, but the adapter had no time to write"
UNREPEATABLE = "equal but for files in which two stock runs differ too"
DIFFERENT = "DIFFERENT"
TOO_LONG = "skipped: over the time limit"


def find_tutorials(directory):
    for child in sorted(directory.iterdir()):
        if (child / "Allrun").exists() or (child / "system/controlDict").exists():
            yield child
        elif child.is_dir():
            yield from find_tutorials(child)


def in_turns(names):
    """Each solver's first tutorial, then each one's second, so that a part covers many solvers."""
    seen = Counter()

    def turn(name):
        solver = Path(name).parts[:2]
        seen[solver] += 1
        return seen[solver]

    return sorted(names, key=turn)


def shorten(case, library):
    for file in [each for each in case.rglob("*Dict*") if each.is_file() and not each.is_symlink()]:
        if file.name.startswith("decomposeParDict"):
            file.write_text(file.read_text() + TWO_RANKS)
        elif file.name.startswith("optimisationDict"):
            file.write_text(re.sub(r"\b(n(Initial)?Iters)\s+\d+", r"\1 2", file.read_text()))
        elif file.name.startswith("controlDict"):
            text = file.read_text() + SHORT_RUN
            # An optimisation takes its number of cycles from endTime, and its steps from nIters.
            text += "endTime 2;\n" if "adjointOptimisationFoam" in text else ""
            if library:
                text, found = re.subn(r"(?m)^libs\s*\(", f'libs ("{library}" ', text)
                text += "" if found else f'libs ("{library}");\n'
            file.write_text(text)


def digest(path):
    if path.is_symlink():
        return f"link to {path.readlink()}"
    if path.is_dir():
        return "directory"
    data = path.read_bytes()
    with contextlib.suppress(OSError, EOFError):
        data = gzip.decompress(data) if path.suffix == ".gz" else data
    return hashlib.sha1(data).hexdigest()


def ends_within(process, limit):
    """Counts CPU time, and time asleep. Waiting for a core is left out, so that a busy machine
    skips no more tutorials than an idle one."""
    pause = 0.5
    asleep = used = 0
    while used + asleep < limit:
        with contextlib.suppress(psutil.TimeoutExpired):
            process.wait(pause)
            return True
        with contextlib.suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            before, used = used, sum(sum(each.cpu_times()[:4]) for each in family)
            if used == before and all(each.status() != psutil.STATUS_RUNNING for each in family):
                asleep += pause
    return False


def finishes(case, limit, heap):
    built = str(case.parent / "built")
    env = {**os.environ, "PWD": str(case), "FOAM_USER_APPBIN": built, "FOAM_USER_LIBBIN": built}
    env["GLIBC_TUNABLES"] = heap
    env["PATH"] += f":{built}"
    env["LD_LIBRARY_PATH"] = f"{env.get('LD_LIBRARY_PATH', built)}:{built}"
    with (case / "log.Allrun").open("w") as log:
        process = psutil.Popen(
            ["./Allrun" if (case / "Allrun").exists() else "foamRunTutorials"],
            cwd=case,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        return ends_within(process, limit)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Sweep:
    def __init__(self, directory, limit):
        self.directory = directory.resolve()
        self.limit = limit
        self.tutorials = Path(os.environ["FOAM_TUTORIALS"])
        found = find_tutorials(self.tutorials)
        self.names = in_turns([str(path.relative_to(self.tutorials)) for path in found])
        (self.directory / "results").mkdir(parents=True, exist_ok=True)

    def freeze(self, library):
        """The sweep has a copy of its own, since it outlasts many builds."""
        frozen = self.directory / f"libapioFoam-{digest(library.resolve())[:12]}.so"
        if not frozen.exists():
            Path(shutil.copy(library, self.directory / "library.so")).rename(frozen)
        return frozen

    def run(self, name, library, limit, heap=""):
        """What a run leaves, or None if it is too long. All run in one path, which files name."""
        shutil.rmtree(self.directory / "run", ignore_errors=True)
        case = shutil.copytree(
            self.tutorials / name, self.directory / "run" / Path(name).name, symlinks=True
        )
        # Some share files with their neighbours.
        for other in (self.tutorials / name).parent.iterdir():
            if other.is_dir() and other.name.startswith(("common", "resources")):
                shutil.copytree(other, case.parent / other.name, symlinks=True)
        shorten(case.parent, library)
        if not finishes(case, limit, heap):
            return None
        paths = {str(path.relative_to(case)): path for path in case.rglob("*")}
        logs = {
            name: path.read_bytes()
            for name, path in paths.items()
            if path.name.startswith("log") and path.is_file()
        }
        left = {name: digest(path) for name, path in paths.items() if not NOT_COMPARED.search(name)}
        failed = {name: "failed" for name, text in logs.items() if FAILURE.search(text)}
        used = any(b"AP-IO wrote" in text for text in logs.values())
        return {"files": left | failed, "failed": bool(failed), "used": used}

    def file_for(self, name, kind):
        return self.directory / "results" / f"{name.replace('/', '+')}.{kind}.json"

    def load(self, name, kind):
        file = self.file_for(name, kind)
        return json.loads(file.read_text()) if file.exists() else None

    def store(self, name, kind, result):
        unfinished = self.directory / "result.json"
        unfinished.write_text(json.dumps(result))
        unfinished.rename(self.file_for(name, kind))
        return result

    def stock(self, name):
        known = self.load(name, "stock")
        if known is None or (known["run"] is None and known["limit"] < self.limit):
            run = self.run(name, None, self.limit)
            known = self.store(name, "stock", {"limit": self.limit, "run": run})
        return known["run"]

    def compare(self, name, library):
        stock = self.stock(name)
        if stock is None or self.load(name, library.stem):
            return
        # A run that hangs must show as a difference, and one that is merely slower must not.
        patience = max(5 * self.limit, 120)

        def differences(run):
            ours, theirs = run["files"] if run else {"Allrun": "hangs"}, stock["files"]
            return {file for file in ours | theirs if ours.get(file) != theirs.get(file)}

        run = self.run(name, library, patience)
        files = differences(run)
        if files:
            # Such a file may have other bytes, but it must be there.
            excused = set()
            for heap in OTHER_HEAPS if run else []:
                if not files <= excused and (again := self.run(name, None, patience, heap)):
                    excused |= differences(again) & run["files"].keys()
            verdict = UNREPEATABLE if files <= excused else DIFFERENT
            files = files - excused or files
        elif not run["used"]:
            verdict = EQUAL_UNUSED
        else:
            verdict = EQUAL_FAILING if stock["failed"] else EQUAL
        self.store(name, library.stem, {"verdict": verdict, "files": sorted(files)})

    def result(self, name, library):
        stock = self.load(name, "stock")
        unknown = {"verdict": TOO_LONG if stock and not stock["run"] else "not run", "files": []}
        return self.load(name, library.stem) or unknown


def main():
    parser = argparse.ArgumentParser(prog="./dev openfoam-sweep", description=__doc__)
    parser.add_argument("directory", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("patterns", nargs="*", help="only the tutorials whose paths match")
    parser.add_argument("--limit", type=float, default=60, help="CPU seconds for a stock run")
    parser.add_argument("--report", action="store_true", help="only count the results so far")
    default = Path(os.environ.get("FOAM_USER_LIBBIN", "")) / "libapioFoam.so"
    parser.add_argument("--library", type=Path, default=default, help="the adapter to try")
    args = parser.parse_intermixed_args()

    os.nice(10)
    sweep = Sweep(args.directory, args.limit)
    library = sweep.freeze(args.library)
    counts = Counter()
    for name in sweep.names:
        if args.patterns and not any(re.search(pattern, name) for pattern in args.patterns):
            continue
        if not args.report:
            sweep.compare(name, library)
        result = sweep.result(name, library)
        counts[result["verdict"]] += 1
        print(f"{name}: {result['verdict']}", *result["files"][:8], flush=True)
    print(f"\n{counts.total():5} tutorials")
    for verdict, count in counts.most_common():
        print(f"{count:5} {verdict}")
    return 1 if counts[DIFFERENT] else 0


if __name__ == "__main__":
    sys.exit(main())
