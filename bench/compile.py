"""apio-cc's time against the real compiler's, and how its analysis grows with the code."""

import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from figures import Figure, Spread
from launch import BenchError, Record

ROOT = Path(__file__).resolve().parent.parent
SMALL = 2  # The least scale at which a generated solver has every feature.
LARGE = 10
FIELDS = 12  # The other arrays of a large solver are work space.
QUICK_ROUNDS = 5  # Times as many, where a few milliseconds are the whole figure.


@dataclass(frozen=True)
class Command:
    directory: Path
    words: list[str]


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mib: float  # Of its largest process.
    gave_up: bool


def run(command: Command, output: Path = Path(os.devnull)) -> Cost:
    with output.open("wb") as stdout, tempfile.TemporaryFile("w+") as stderr:
        start = time.perf_counter()
        job = subprocess.Popen(command.words, cwd=command.directory, stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(job.pid, 0)
        seconds = time.perf_counter() - start
        job.returncode = os.waitstatus_to_exitcode(status)
        stderr.seek(0)
        said = stderr.read()
    if job.returncode != 0:
        raise BenchError(f"{said}exit {job.returncode}: {shlex.join(command.words)}")
    return Cost(seconds, usage.ru_maxrss / 1024, "too large to follow" in said)


def in_turns(title: str, commands: list[Command], rounds: int) -> list[list[Cost]]:
    """Each round has a cost for each command, and starts with another. A first only warms up."""
    print(f"{title} ", end="", file=sys.stderr, flush=True)
    measured = []
    for turn in range(rounds + 1):
        order = [(turn + place) % len(commands) for place in range(len(commands))]
        costs = {index: run(commands[index]) for index in order}
        measured.append([costs[index] for index in sorted(costs)])
        print(".", end="", file=sys.stderr, flush=True)
    print(file=sys.stderr)
    return measured[1:]


def with_directives(name: str, rounds: list[list[Cost]]) -> Figure:
    real, ours = (statistics.median(costs[side].seconds for costs in rounds) for side in (0, 1))
    return Figure(f"{name}, with directives", f"{ours:.2f} s against {real:.2f} s")


def without_directives(name: str, rounds: list[list[Cost]]) -> Figure:
    added = Spread.of([1e3 * (ours.seconds - real.seconds) for real, ours in rounds])
    return Figure(
        f"{name}, with none", f"{added.median:.1f} ms more ({added.low:.1f} to {added.high:.1f})"
    )


def growth(name: str, unit: str, lines: list[int], rounds: list[list[float]]) -> Figure:
    """Of three solvers. The tiny first one's cost is taken off, lest start-up hide the growth."""
    code = (lines[2] - lines[0]) / (lines[1] - lines[0])
    sizes = ", ".join(f"{statistics.median(size):.2f}" for size in zip(*rounds, strict=True))
    title = f"Analysis {name} at {', '.join(map(str, lines))} lines ({code:.1f} times the code)"
    if any(small <= tiny for tiny, small, _ in rounds):
        return Figure(title, f"{sizes} {unit}: lost in noise")
    ratio = Spread.of([(large - tiny) / (small - tiny) for tiny, small, large in rounds])
    measured = f"{sizes} {unit}: {ratio.median:.1f} times ({ratio.low:.1f} to {ratio.high:.1f})"
    return Figure(title, measured)


@dataclass(frozen=True)
class Source:
    """A file, and how its project compiles it."""

    path: Path
    directory: Path  # It has the project's compile_commands.json.
    compiler: list[str]  # With flags, but no input, output or optimisation.


@dataclass
class Bench:
    build: Path
    scratch: Path
    rounds: int
    results: Record

    def example(self, name: str) -> Source:
        path = ROOT / "examples/openfoam-like" / name
        for entry in json.loads((self.build / "compile_commands.json").read_text()):
            if entry["file"].endswith(f"openfoam-like/{name}"):
                words = shlex.split(entry["command"])
                flags = [word for word in words[: words.index("-o")] if not word.startswith("-O")]
                return Source(Path(entry["file"]), self.build, flags)
        raise BenchError(f"{self.build} does not compile {path}")

    def generated(self, scale: int, *options: str, seed: int = 0) -> list[Source]:
        directory = Path(tempfile.mkdtemp(dir=self.scratch))
        script = [sys.executable, "-B", str(ROOT / "tests/generated/generate.py")]
        run(Command(directory, [*script, str(seed), ".", f"--scale={scale}", *options]))
        compiler = ["mpicc", "-fopenmp", f"-I{self.build}/include"]
        paths = sorted(directory.glob("*.c"), key=lambda path: path.name != "solver.c")
        database = [
            {"directory": str(directory), "file": str(p), "arguments": [*compiler, "-c", str(p)]}
            for p in paths
        ]
        (directory / "compile_commands.json").write_text(json.dumps(database))
        return [Source(path, directory, compiler) for path in paths]

    def measure(self, title: str, commands: list[Command], rounds: int) -> list[list[Cost]]:
        costs = in_turns(title, commands, rounds)
        self.results[title] = [[asdict(cost) for cost in turn] for turn in costs]
        return costs

    def pair(
        self, source: Source, stage: str, rewritten: bool, alone: bool = False
    ) -> list[list[Cost]]:
        """The real compiler, then apio-cc. Where there are directives, both compile their calls."""
        wrapper = [str(self.build / "bin/apio-cc")]
        wrapper += [] if alone else [f"--apio-compdb={source.directory}"]
        plain = source.path
        if rewritten:
            plain = self.scratch / source.path.name
            emit = [*wrapper, "--apio-emit", *source.compiler, str(source.path)]
            run(Command(source.directory, emit), plain)
        compiler = [*source.compiler, "-O2", "-iquote", str(source.path.parent), stage]
        compiler += ["-o", str(self.scratch / "output")]
        words = ([*compiler, str(plain)], [*wrapper, *compiler, str(source.path)])
        title = f"{source.path.name}, {'with' if rewritten else 'no'} directives{', alone' * alone}"
        rounds = self.rounds * (1 if rewritten else QUICK_ROUNDS)
        return self.measure(title, [Command(source.directory, line) for line in words], rounds)

    def compile_times(self) -> list[Figure]:
        cavity, run_cpp = self.example("cavity/cavity.cpp"), self.example("run/run.cpp")
        marked, unmarked = self.generated(SMALL, "--directives"), self.generated(SMALL)
        # The step is a routine, which may be in either file.
        step = max(marked, key=lambda source: source.path.read_text().count("apio LU"))
        return [
            with_directives(
                "cavity.cpp alone", self.pair(cavity, "-c", rewritten=True, alone=True)
            ),
            with_directives("cavity.cpp and its callees", self.pair(cavity, "-c", rewritten=True)),
            with_directives("A small C solver", self.pair(step, "-c", rewritten=True)),
            without_directives("That solver", self.pair(unmarked[0], "-c", rewritten=False)),
            # Compiling it would bury 20 ms in noise, and apio-cc does the same work under -E.
            without_directives("run.cpp under -E", self.pair(run_cpp, "-E", rewritten=False)),
        ]

    def analysis_growth(self, kind: str, scale: int, *options: str) -> list[Figure]:
        """Each round has another seed, since solvers of one size differ more than runs of one."""
        tool = [str(self.build / "bin/apio-cc"), "--apio-auto", "--apio-schedule", "--apio-emit"]
        print(f"Analysis, {kind} ", end="", file=sys.stderr, flush=True)
        lines, costs = [], []
        for seed in range(self.rounds):
            sizes = (SMALL, scale, LARGE * scale)
            solvers = [self.generated(size, *options, seed=seed) for size in sizes]
            lines.append([sum(s.path.read_text().count("\n") for s in each) for each in solvers])
            commands = [
                Command(each[0].directory, [*tool, *each[0].compiler, *(s.path.name for s in each)])
                for each in solvers
            ]
            costs.append([run(command) for command in commands])
            print(".", end="", file=sys.stderr, flush=True)
        print(file=sys.stderr)
        self.results[f"Analysis, {kind}"] = [[asdict(cost) for cost in turn] for turn in costs]
        usual = [statistics.median_low(size) for size in zip(*lines, strict=True)]
        if refused := sum(cost.gave_up for turn in costs for cost in turn):
            return [Figure(f"Analysis, {kind}", f"gave up {refused} times")]
        return [
            growth(f"time, {kind},", "s", usual, [[c.seconds for c in turn] for turn in costs]),
            growth(
                f"memory, {kind},", "MiB", usual, [[c.peak_mib for c in turn] for turn in costs]
            ),
        ]


def benchmark(build: Path, scratch: Path, rounds: int, scale: int, results: Record) -> list[Figure]:
    if scale <= SMALL:
        raise BenchError(f"--code-scale must be above {SMALL}")
    bench = Bench(build, scratch, rounds, results.setdefault("compile", {}))
    return [
        *bench.compile_times(),
        *bench.analysis_growth(f"{FIELDS} fields", scale, f"--fields={FIELDS}"),
        *bench.analysis_growth("fields growing too", max(scale // 4, SMALL + 1)),
    ]
