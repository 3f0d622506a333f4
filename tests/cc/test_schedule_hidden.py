"""Dependences that no name shows. snippets.py explains the holes.

A case's step is two lines. The first joins an update of `b`, and the second an update of `a`,
which gains a window if it moves ahead. A third line, if there is one, ends the step.
"""

import pytest
from cxx_cases import CXX, EXCEPTIONS
from overrun_cases import OVERRUNS
from snippets import Builder, assert_same, cases
from state_cases import STATE

FLAGS = ["--apio-auto", "--apio-schedule"]

STEP = """
advance(a);
{{ /* first */ advance(b); {0} }}
advance(b);
{{ /* second */ {1} advance(a); }}
{2}
"""

TYPES = """
#include <stddef.h>
typedef struct { double x, y, z; } Knobs;
typedef struct { double first, second, third; } Triple;
static Knobs g;
static struct { double u[8], v[8]; } rows;
"""

# These show that the other cases keep their order for a reason, and not always.
INDEPENDENT = r"""
== other members
-- step
g.x = b[1];
a[1] += g.z;
== lengths that fit
-- step
memset(rows.u, 0, sizeof rows.u), MPI_Scan(b, rows.u + 4, 4, MPI_DOUBLE, MPI_MAX, MPI_COMM_SELF);
a[1] += rows.v[1];
== indices in bounds
-- file
static void add(double* x, int n) { for (int i = 1; i < n; ++i) x[i - 1] += x[i]; }
-- step
add(rows.u, 8);
a[1] += rows.v[1];
== arithmetic whose errno is not used
-- unseen
void finish(void) {}
-- file
void finish(void);
-- after
finish();
-- step
b[2] = sqrt(b[1]);
a[2] = exp(-a[1]);
== output beside a parallel loop
-- file
static void spread(double* x) {
#pragma omp parallel for
  for (int i = 1; i < N - 1; ++i) x[i] += 1;
}
-- step
printf("%a\n", b[1]);
spread(a);
== check that ends a run as a failure
-- step
if (isnan(b[1])) exit(1);
a[1] += 1;
== other structs of one array
-- setup
struct Flow { double u[N], v[N]; }* flows = (struct Flow*)calloc(2, sizeof *flows);
-- step
flows[0].u[1] = b[1];
a[1] += flows[1].u[1];
"""

INDEPENDENT_CXX = r"""
== containers and output
-- file
#include <iostream>
#include <map>
-- setup
std::map<std::string, double> options{{"gain", 2.0}};
-- step
std::cout << "b is " << b[1] << std::endl;
a[1] += options["gain"] * *std::max_element(c.begin(), c.end());
"""


def pairs(text, cxx=False):
    """Gives each case the types, and puts its two lines in the step."""
    step = STEP.replace("(a)", "(a.data())").replace("(b)", "(b.data())") if cxx else STEP
    whole = ""
    for case in text.split("\n== ")[1:]:
        head, lines = case.split("-- step\n")
        name, holes = head.split("\n", 1)
        if "-- file\n" not in holes:
            holes += "-- file\n"
        holes = holes.replace("-- file\n", "-- file" + TYPES)
        whole += f"== {name}\n{holes}-- step{step.format(*lines.splitlines(), '')}"
    return cases(whole, cxx=cxx)


@pytest.mark.parametrize("case", pairs(OVERRUNS + STATE) + pairs(CXX + EXCEPTIONS, cxx=True))
def test_the_second_line_stays_behind_the_first(project, case):
    project.write({case.name: case.text})
    result = project.cc("--apio-emit", "--apio-report", *FLAGS, *case.compiler, case.name)
    assert "cannot parse" not in result.stderr
    assert result.stdout.index("/* first */") < result.stdout.index("/* second */"), result.stderr


@pytest.mark.parametrize("case", pairs(INDEPENDENT) + pairs(INDEPENDENT_CXX, cxx=True))
def test_what_is_known_to_be_independent_moves(project, build, mpirun, case):
    builder = Builder(project, build, mpirun)
    _, scheduled = builder.wrapped(case, case.text, FLAGS)
    assert_same(scheduled, builder.plain(case, case.text))
    text = project.cc("--apio-emit", *FLAGS, *case.compiler, case.name).stdout
    assert text.index("/* second */") < text.index("/* first */"), text
