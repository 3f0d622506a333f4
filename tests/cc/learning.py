"""Builds a solver three times: plain, measured, and with the marks that were learned."""

import json
from dataclasses import dataclass

import h5py

# pause_for() stands for work that leaves the fields alone. It sleeps, so its time is sure.
HEADER = r"""
#include <apio/apio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef __cplusplus
extern "C" {
#endif
enum { N = 512 };
void pause_for(int milliseconds);
void library_update(double* x);
void library_read(const double* x);
void library_halo(double* x);
#ifdef __cplusplus
}
#endif
static inline double* numbers(double first) {
  double* x = (double*)malloc(N * sizeof(double));
  for (int i = 0; i < N; ++i) x[i] = first + i;
  return x;
}
static inline void advance(double* x) {
  for (int i = 1; i < N - 1; ++i) x[i] += 1;
}
"""

# apio-cc never sees these.
LIBRARY = r"""
#include <unistd.h>
void pause_for(int milliseconds) { usleep(1000 * milliseconds); }
void library_update(double* x) { for (int i = 1; i < 511; ++i) x[i] += 2; }
void library_read(const double* x) { (void)x; pause_for(10); }
void library_halo(double* x) { x[0] = x[1], x[511] = x[510]; }
"""

MAIN = r"""
#include "solver.h"
@file
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int steps = atoi(argv[1]), edge = argc - 2;
  const int64_t shape = ranks * (N - 2), start = rank * (N - 2), count = N - 2;
  const int64_t padded = N, ghost = 1;
  double *a = numbers(1 + rank), *b = numbers(2), *c = numbers(3);
  apio_stream* out;
  apio_layout* cells;
  apio_open(MPI_COMM_WORLD, "results", "on_error=abort", &out);
  apio_box_layout(out, 1, &shape, &start, &count, &padded, &ghost, &cells);
@fields
  for (int step = 1; step <= steps; ++step) {
    apio_begin_step(out, step, step);
@step
    apio_end_step(out);
@between
  }
@after
  apio_close(out);
  (void)b, (void)c, (void)edge;
  MPI_Finalize();
  return 0;
}
"""

FIELD_A = 'apio_add_field(out, "a", a, APIO_F64, 1, cells);'
MAKEFILE = """
SOURCES := $(wildcard *.c *.cpp)
solver: $(addsuffix .o,$(SOURCES))
\t$(WRAP) mpicxx $^ ../library.o $(LINK) -o $@
%.c.o: %.c
\t$(WRAP) mpicc $(FLAGS) -MMD -c $< -o $@
%.cpp.o: %.cpp
\t$(WRAP) mpicxx -DOMPI_SKIP_MPICXX $(FLAGS) -MMD -c $< -o $@
-include $(wildcard *.d)
"""
COSTS = "--apio-costs=../measured.json"


def main(step, **holes):
    text = MAIN
    for name, code in ({"file": "", "fields": FIELD_A, "between": "", "after": ""} | holes).items():
        text = text.replace(f"@{name}", code)
    return text.replace("@step", step)


@dataclass
class Outcome:
    predicted: dict  # By field: from --apio-report, and from the run's report.json.
    ran: dict
    step_seconds: float

    def window(self, name):
        return self.ran[name]["window_seconds"] / self.step_seconds


class Learning:
    """A project under Make, with no compilation database."""

    def __init__(self, project, build, mpirun, files, flags="", ranks=1):
        self.project, self.mpirun, self.ranks = project, mpirun, ranks
        self.root = project.root / "src"
        self.flags = f"FLAGS=-I{build}/include -Wall -Wextra -Wpedantic -Werror {flags}"
        self.link = f"LINK=-L{build}/lib -Wl,-rpath,{build}/lib -lapio {flags}"
        files = {"solver.h": HEADER, "Makefile": MAKEFILE} | files
        project.write({f"src/{name}": text for name, text in files.items()})
        project.run("gcc", "-xc", "-c", "-", "-o", "library.o", stdin=LIBRARY)

    def make(self, *flags, anew=True, check=True):
        wrap = " ".join(map(str, [self.project.tool, *flags])) if flags else ""
        words = ["-s", "-C", self.root, *(["-B"] * anew), f"WRAP={wrap}", self.flags, self.link]
        return self.project.run("make", *words, check=check)

    def run(self, steps, options=""):
        env = {"APIO_OPTIONS": f"existing=replace,{options}", "OMP_NUM_THREADS": "3"}
        result = self.mpirun(self.ranks, "./solver", steps, cwd=self.root, env=env)
        assert "warning" not in result.stderr
        snapshots = {}
        for path in self.root.glob("results/step-*.h5"):
            with h5py.File(path) as file:
                snapshots |= {
                    (path.name, name): data[()].tobytes() for name, data in file["fields"].items()
                }
        return snapshots, json.loads((self.root / "results/report.json").read_text())

    def measure(self, steps=4):
        self.make("--apio-measure")
        snapshots, report = self.run(steps)
        self.project.write({"measured.json": json.dumps(report)})
        return snapshots

    def learn(self, steps=8):
        """The marks must hold under check=on, also in steps that the measured run did not reach."""
        self.make()
        plain, _ = self.run(steps)
        measured = self.measure()
        assert measured.items() <= plain.items()
        built = self.make("--apio-auto", COSTS, "--apio-report=json")
        assert built.stderr == ""
        snapshots, report = self.run(steps, "check=on")
        assert snapshots == plain
        in_calls = sum(kind["seconds"] for kind in report["calls"].values())
        return Outcome(
            {field["name"]: field for field in json.loads(built.stdout)["fields"]},
            {field["name"]: field for field in report["fields"]},
            (report["open_seconds"] - in_calls) / steps,
        )
