"""A whole build under apio-cc --apio-auto against the plain one, and a rebuild after one edit."""

import json
import resource
import shutil
import subprocess
import sys
from pathlib import Path

from figures import Estimate, Figure, ratio
from launch import BenchError, Record

FEW = 10
MANY = 10 * FEW
STENCILS = 4  # In each source. That is about 0.1 s of GCC's time.

HEADER = """#include <math.h>
#include <mpi.h>
#include <stdlib.h>
typedef struct { int n; double *u, *p, *flux, *work; } State;
"""

STENCIL = """static void stencil_{k}(int n, const double* in, double* out) {{
  for (int j = 1; j < n - 1; ++j) {{
    for (int i = 1; i < n - 1; ++i) {{
      const int at = j * n + i;
      const double slope = fmin(in[at + 1] - in[at], in[at] - in[at - 1]);
      out[at] += {k}.5 * slope + sqrt(fabs(in[at + n] - in[at - n]));
    }}
  }}
}}
"""

MAIN = """#include <apio/apio.h>
#include "state.h"
{prototypes}
int main(int argc, char** argv) {{
  MPI_Init(&argc, &argv);
  State s = {{64, calloc(4096, 8), calloc(4096, 8), calloc(4096, 8), calloc(4096, 8)}};
  apio_stream* out;
  apio_layout* cells;
  apio_open(MPI_COMM_WORLD, "results", NULL, &out);
  apio_list_layout(out, 4096, NULL, &cells);
  apio_add_field(out, "u", s.u, APIO_F64, 1, cells);
  apio_add_field(out, "p", s.p, APIO_F64, 1, cells);
  for (int step = 1; step <= 10; ++step) {{
    apio_begin_step(out, step, step);
{calls}
    apio_end_step(out);
  }}
  apio_close(out);
  MPI_Finalize();
}}
"""

MAKEFILE = """solver: $(patsubst %.c,%.o,$(wildcard *.c))
\t$(WRAP) mpicc $^ $(LIBS) -o $@
%.o: %.c
\t$(WRAP) mpicc $(FLAGS) -MMD -c $< -o $@
-include $(wildcard *.d)
"""


class Project:
    """A C solver under Make. Every tenth of its sources updates a field, and the rest only read."""

    def __init__(self, build: Path, folder: Path, sources: int, wrapped: bool) -> None:
        self.folder = folder
        folder.mkdir()
        flags = ["-O2", f"-I{build}/include"]
        wrap = f"{build}/bin/apio-cc --apio-auto --apio-compdb={folder}" * wrapped
        self.make = ["make", "-s", f"WRAP={wrap}", f"FLAGS={' '.join(flags)}"]
        self.make.append(f"LIBS=-L{build}/lib -lapio -lm")
        files = {"state.h": HEADER, "Makefile": MAKEFILE}
        for n in range(sources - 1):
            target = ("s->u", "s->p")[n // 10 % 2] if n % 10 == 5 else "s->work"
            calls = "".join(f"  stencil_{k}(s->n, s->flux, {target});\n" for k in range(STENCILS))
            stencils = "".join(STENCIL.format(k=k) for k in range(STENCILS))
            files[f"part{n}.c"] = (
                f'#include "state.h"\n{stencils}void part{n}(State* s) {{\n{calls}}}\n'
            )
        files["main.c"] = MAIN.format(
            prototypes="\n".join(f"void part{n}(State*);" for n in range(sources - 1)),
            calls="\n".join(f"    part{n}(&s);" for n in range(sources - 1)),
        )
        database = [
            {"directory": str(folder), "file": name, "arguments": ["mpicc", *flags, "-c", name]}
            for name in files
            if name.endswith(".c")
        ]
        for name, text in (files | {"compile_commands.json": json.dumps(database)}).items():
            (folder / name).write_text(text)

    def cpu_seconds(self) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        result = subprocess.run(self.make, cwd=self.folder, capture_output=True, text=True)
        if result.returncode != 0 or result.stderr:
            raise BenchError(result.stderr)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    def measure(self) -> dict[str, float]:
        whole = self.cpu_seconds()
        source = self.folder / "part1.c"
        source.write_text(source.read_text().replace("0.5 * slope", "0.25 * slope"))
        return {"whole": whole, "edit": self.cpu_seconds()}

    def has_marks(self) -> bool:
        return b"apio_iwrite" in (self.folder / "solver").read_bytes()


def benchmark(build: Path, scratch: Path, rounds: int, results: Record) -> list[Figure]:
    seconds: dict[str, list[float]] = results.setdefault("builds", {})
    print("Whole builds ", end="", file=sys.stderr, flush=True)
    for turn in range(rounds):
        for sources in (FEW, MANY):
            for wrapped in (turn % 2 == 0, turn % 2 != 0):
                project = Project(build, scratch / "project", sources, wrapped)
                for kind, took in project.measure().items():
                    seconds.setdefault(f"{kind} {sources} {wrapped}", []).append(took)
                if project.has_marks() != wrapped:
                    raise BenchError("apio-cc has placed no mark in the generated solver")
                shutil.rmtree(project.folder)
        print(".", end="", file=sys.stderr, flush=True)
    print(file=sys.stderr)
    figures = []
    for sources in (FEW, MANY):
        whole = ratio(seconds[f"whole {sources} True"], seconds[f"whole {sources} False"])
        ours, plain = (Estimate.of(seconds[f"edit {sources} {way}"]) for way in (True, False))
        figures += [
            Figure(f"{sources} sources: CPU time over the plain build's", whole.text(".2f")),
            Figure(
                f"{sources} sources: rebuild after one edit",
                f"{ours.text('.2f')} s against {plain.text('.2f')} s",
            ),
        ]
    growth = ratio(seconds[f"whole {MANY} True"], seconds[f"whole {FEW} True"])
    return [*figures, Figure("Ten times the sources: CPU time", growth.text(".1f") + " times")]
