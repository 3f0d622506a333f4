"""Turns a snippet into a whole solver, and judges apio-cc by the marks in it.

`== name` starts a case, and `-- hole` says which hole of the solver the next lines fill. Lines
before any `-- hole` fill the module's usual one.

    file     before main                     window   after `#FU a`, `advance(a)` and `#LU a`
    setup    before apio_open                step     the whole step, in place of those three
    fields   in place of adding a and b      between  after apio_end_step
    after    before apio_close               loop     the whole time loop
    closed   after apio_close                unseen   a C file that apio-cc is not shown

A case with no mark is proved safe: apio-cc prints nothing.

    // error: a    a sure write to `a` in its window
    // note        a call that leads to that write
    // cause       why a window cannot be proved, which is one warning at the LU
    // unsafe      a write on some runs: an error or a warning, but never silence
    // correct     safe for a reason that may be beyond proof: at most a warning
    // refused     a fault in this directive
"""

import json
import re
from dataclasses import dataclass

import h5py
import pytest

KERNELS = r"""
#include <apio/apio.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define FIELD(name, data) apio_add_field(out, name, data, APIO_F64, 1, cells)
#define MOVING(name, pointer) apio_add_moving_field(out, name, NULL, &pointer, APIO_F64, 1, cells)
enum { N = 512 }; /* Cells 0 and N - 1 are ghosts. */
long ticks;
static void work(void) { ++ticks; }
static double* numbers(double first) {
  double* x = (double*)malloc(N * sizeof(double));
  for (int i = 0; i < N; ++i) x[i] = first + i;
  return x;
}
static void advance(double* x) {
  for (int i = 1; i < N - 1; ++i) x[i] = 0.9 * x[i] + 0.25;
}
static void mix(double* x, const double* y) {
  for (int i = 1; i < N - 1; ++i) x[i] = 0.5 * x[i] + 0.25 * (y[i - 1] + y[i + 1]) + 1;
}
static double sum(const double* x) {
  double total = 0;
  for (int i = 1; i < N - 1; ++i) total += x[i];
  return total;
}
"""

MAIN = r"""
@file
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int steps = argc > 1 ? atoi(argv[1]) : 4;
  const int left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;
  const int64_t shape = ranks * (N - 2), start = rank * (N - 2), count = N - 2;
  const int64_t padded = N, ghost = 1;
  double total = 0;
@arrays
@setup
@open
@fields
@loop
@after
@close
@closed
  printf("%d: %a\n", rank, total);
  MPI_Finalize();
  return 0;
}
"""

C = {
    "arrays": "double *a = numbers(1 + rank), *b = numbers(2), *c = numbers(3);",
    "open": """apio_stream* out;
apio_layout* cells;
apio_open(MPI_COMM_WORLD, "results", "", &out);
apio_box_layout(out, 1, &shape, &start, &count, &padded, &ghost, &cells);""",
    "fields": 'FIELD("a", a);\nFIELD("b", b);',
    "loop": """for (int step = 1; step <= steps; ++step) {
apio_begin_step(out, step, step);
@step
apio_end_step(out);
@between
}""",
    "step": "#FU a\nadvance(a);\n#LU a\n@window",
    "close": "if (apio_close(out) != APIO_OK) MPI_Abort(MPI_COMM_WORLD, 1);",
}

CXX_HEAD = """
#include <algorithm>
#include <apio/apio.hpp>
using Field = std::vector<double>;
"""

CXX = {
    "arrays": "Field a(N, 1 + rank), b(N, 2), c(N, 3);",
    "open": """apio::Stream out(MPI_COMM_WORLD, "results");
const auto cells = out.box_layout({shape}, {start}, {count}, {padded}, {ghost});""",
    "fields": 'out.add_field("a", a, cells);\nout.add_field("b", b, cells);',
    "loop": """apio::Loop loop(out);
for (int step = 1; step <= steps; ++step) {
loop.begin_step(step, step);
@step
loop.end_step();
@between
}""",
    "step": "#FU a\nadvance(a.data());\n#LU a\n@window",
    "close": "out.close();",
}

HOLES = {"file", "setup", "fields", "window", "step", "between", "loop", "after", "closed"}


@dataclass
class Solver:
    text: str
    unseen: str
    cxx: bool

    @property
    def name(self):
        return "solver.cpp" if self.cxx else "solver.c"

    @property
    def compiler(self):
        return ["mpicxx", "-DOMPI_SKIP_MPICXX", "-fopenmp"] if self.cxx else ["mpicc", "-fopenmp"]

    def marks(self, mark):
        return marks({self.name: self.text}, mark)

    def words(self, mark):
        return [word for text in self.marks(mark).values() for word in text.split()]


def solver(snippet, usual="window", cxx=False):
    parts = re.split(r"^-- (\w+)\n", snippet.strip("\n") + "\n", flags=re.M)
    holes = {usual: parts[0]} if parts[0] else {}
    holes.update(zip(parts[1::2], parts[2::2], strict=True))
    unseen = holes.pop("unseen", "")
    assert set(holes) <= HOLES
    holes = {**(CXX if cxx else C), **holes}

    def fill(text):
        return re.sub(r"@(\w+)", lambda hole: fill(holes.get(hole[1], "")).rstrip("\n"), text)

    return Solver(KERNELS + (CXX_HEAD if cxx else "") + fill(MAIN), unseen, cxx)


def cases(text, usual="window", cxx=False):
    parts = re.split(r"^== (.*)\n", text, flags=re.M)
    return [
        pytest.param(solver(snippet, usual, cxx), id=name.replace(" ", "-"))
        for name, snippet in zip(parts[1::2], parts[2::2], strict=True)
    ]


def in_main(body):
    """A program with no MPI, for the tests of the directives' syntax."""
    fields = "double a[2] = {1}, b[2] = {2}, c[2] = {3};"
    return f"{fields} int main(void) {{\n{body}\nreturn 0; }}\n"


def lines_with(files, pattern):
    """Maps the file and number of each line that matches to its match."""
    return {
        (name, number): match
        for name, text in files.items()
        for number, line in enumerate(text.splitlines(), 1)
        if (match := re.search(pattern, line))
    }


def marks(files, mark):
    found = lines_with(files, rf"// {mark}(?:: (.*))?$")
    return {place: match[1] or "" for place, match in found.items()}


def diagnostics(result, kind):
    found = re.findall(rf"^(?:.*/)?([^/\s:]+):(\d+):\d+: {kind}: (.*)", result.stderr, re.M)
    return [((name, int(line)), message) for name, line, message in found]


def places(result, kind):
    return [place for place, _ in diagnostics(result, kind)]


def judge(files, run):
    """Holds `run(*flags)`, a call of apio-cc, to the marks in the files."""
    result = run()
    shown = result.stderr
    errors, warnings, notes = (places(result, kind) for kind in ("error", "warning", "note"))
    lus = set(lines_with(files, r"^#(pragma apio )?LU\b"))
    if writes := marks(files, "error"):
        assert (result.returncode, set(errors), warnings) == (1, set(writes), []), shown
        assert len(errors) == len(writes), shown
        for place, message in diagnostics(result, "error"):
            assert re.search(rf"(?<!\w){re.escape(writes[place])}(?!\w)", message), shown
        assert set(marks(files, "note")) <= set(notes), shown
        assert lus & set(notes), shown
        assert any("FU" in message for _, message in diagnostics(result, "note")), shown
    elif faults := marks(files, "refused"):
        assert result.returncode == 1 and set(faults) <= set(errors), shown
    elif causes := marks(files, "cause"):
        assert (result.returncode, errors, len(warnings)) == (0, [], 1), shown
        assert warnings[0] in lus and set(causes) & set(notes), shown
        strict = run("--apio-strict")
        assert (strict.returncode, places(strict, "error")) == (1, warnings), strict.stderr
    elif suspects := marks(files, "unsafe"):
        assert (errors or warnings) and set(suspects) & set(errors + notes), shown
        assert result.returncode == (1 if errors else 0), shown
    elif marks(files, "correct"):
        assert (result.returncode, errors) == (0, []) and len(warnings) <= 1, shown
    else:
        assert (result.returncode, shown) == (0, "")


def check(project, case):
    files = {case.name: case.text}
    project.write(files)
    command = ["--apio-emit", *case.compiler, case.name]
    judge(files, lambda *flags: project.cc(*flags, *command, check=False))


def by_name(report):
    return {field["name"]: field for field in report["fields"]}


def report(project, case, *flags):
    project.write({case.name: case.text})
    result = project.cc("--apio-report=json", *flags, *case.compiler, "-c", case.name)
    return json.loads(result.stdout)


def without_directives(text):
    return re.sub(r"^[ \t]*#(pragma apio )?(FU|LU)\b.*", "", text, flags=re.M)


@dataclass
class Run:
    printed: list
    snapshots: dict
    report: dict


class Builder:
    """Builds a case with or without apio-cc, and runs it under check=on."""

    def __init__(self, project, build, mpirun):
        self.project = project
        self.build = build
        self.mpirun = mpirun

    def plain(self, case, text, *link):
        self.project.write({f"plain/{case.name}": text})
        library = self.build / "lib"
        self.project.run(
            *case.compiler,
            *(f"-I{self.build}/include", f"plain/{case.name}", *self.unseen(case), *link),
            *(f"-L{library}", f"-Wl,-rpath,{library}", "-lapio", "-lm", "-o", "plain/solver"),
        )
        return self.run(case, "plain")

    def wrapped(self, case, text, flags, *link):
        """Gives apio-cc's result, and the run."""
        self.project.write({case.name: text})
        objects = [*self.unseen(case), *link]
        result = self.project.cc(*flags, *case.compiler, case.name, *objects, "-lm", "-o", "solver")
        return result, self.run(case, ".")

    def unseen(self, case):
        if not case.unseen:
            return []
        self.project.run("mpicc", "-xc", "-c", "-", "-o", "unseen.o", stdin=case.unseen)
        return ["unseen.o"]

    def run(self, case, folder):
        root = self.project.root / folder
        ranks = 2 if "right," in case.text or "MPI_SUM" in case.text else 1
        env = {"APIO_OPTIONS": "check=on,existing=replace", "OMP_NUM_THREADS": "2"}
        result = self.mpirun(ranks, "./solver", cwd=root, env=env)
        snapshots = {}
        for path in root.glob("*/step-*.h5"):
            with h5py.File(path) as file:
                for group in {"fields", "values"} & set(file):
                    for name, data in file[group].items():
                        snapshots[path.parent.name, path.name, name] = data[()].tobytes()
        assert snapshots
        printed = result.stdout.splitlines()
        measured = json.loads((root / "results/report.json").read_text())
        return Run(sorted(printed) if ranks > 1 else printed, snapshots, measured)


def assert_same(run, plain):
    assert run.printed == plain.printed
    assert run.snapshots.keys() == plain.snapshots.keys()
    assert [key for key, data in run.snapshots.items() if data != plain.snapshots[key]] == []
