"""--apio-measure and --apio-costs. snippets.py explains the holes."""

import pytest
from snippets import Builder, assert_same, by_name, report, solver
from test_schedule import BEST, INTERLEAVED

# The two calls look alike, and only a run shows that one is slow.
UNEQUAL = """
-- unseen
#include <unistd.h>
void library(double* x, int pause) { usleep(pause); x[1] += 1; }
-- file
void library(double* x, int pause);
-- step
#pragma apio segment writes(a)
library(a, 0);
#pragma apio segment writes(b)
library(b, 50000);
"""


def test_measured_costs_replace_the_estimates(project, build, mpirun):
    case = solver(UNEQUAL)
    builder = Builder(project, build, mpirun)
    _, measured = builder.wrapped(case, case.text, [*BEST, "--apio-measure"])
    assert_same(measured, builder.plain(case, case.text))
    assert max(measured.report["segments"].values()) >= 0.05
    fields = by_name(report(project, case, *BEST, "--apio-costs=results/report.json"))
    assert fields["a"]["window_after"] > 0.8
    assert fields["b"]["window_after"] < 0.2


@pytest.mark.parametrize("name", ["missing.json", "broken.json"])
def test_costs_that_cannot_be_read_are_an_error(project, name):
    project.write({"solver.c": solver(INTERLEAVED, "step").text, "broken.json": "{"})
    result = project.cc(*BEST, f"--apio-costs={name}", "mpicc", "-c", "solver.c", check=False)
    assert result.returncode != 0
    assert name in result.stderr and "unknown" not in result.stderr
    assert not (project.root / "solver.o").exists()
