"""--apio-schedule. snippets.py explains the cases.

Each case must print and store what its plain build does. Most begin and end with an update of `a`,
so that there is something to gain by moving a statement, rightly or wrongly.

    // gains: a    the step is reordered, and `a` then has a window of over a quarter of it
    // keep        these statements stay in their order
    // stays       the step is not reordered
"""

import json

import pytest
from snippets import Builder, assert_same, by_name, cases, report, solver, without_directives

INTERLEAVED = """
advance(a); // gains: a
advance(b);
mix(b, c);
mix(a, c);
"""

MOVES = r"""
== step in a routine
-- file
static void advance_all(double* u, double* p, const double* force) {
  advance(u); // gains: u
  advance(p);
  mix(p, force);
  mix(u, force);
}
-- fields
FIELD("u", a), FIELD("p", b);
-- step
advance_all(a, b, c);
== loops and branches as segments
for (int i = 1; i < N - 1; ++i) a[i] += 1; // gains: a
if (step % 2) advance(b);
else mix(b, c);
#pragma omp parallel for
for (int i = 1; i < N - 1; ++i) b[i] *= 0.5 + c[i];
#pragma omp parallel for
for (int i = 1; i < N - 1; ++i) a[i] *= 0.5;
== declaration moves with its use
advance(a); // gains: a
advance(b);
advance(b);
const double factor = 1.0 / step;
for (int i = 1; i < N - 1; ++i) a[i] *= factor;
printf("%d\n", __LINE__);
== unseen calls that segments vouch for
-- unseen
void library(double* x, const double* y) { x[1] += y[1]; }
-- file
void library(double* x, const double* y);
-- step
advance(a); // gains: a
#pragma apio segment reads(c) writes(b)
library(b, c);
advance(b);
advance(b);
#pragma apio segment reads(c) writes(a)
library(a, c);
== communication that segments vouch for
advance(a); // gains: a
#pragma apio segment writes(b)
MPI_Allreduce(MPI_IN_PLACE, b, N, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
advance(b);
advance(b);
#pragma apio segment writes(a)
MPI_Allreduce(MPI_IN_PLACE, a, N, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
"""

DEPENDENCES = r"""
== chain
advance(a); // stays
mix(b, a);
mix(a, b);
== read before a write
advance(a);
mix(b, a); // keep
advance(b);
mix(a, c); // keep
== persistent send
-- setup
MPI_Request send;
MPI_Send_init(b + 1, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &send);
MPI_Start(&send), MPI_Recv(c, 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
MPI_Wait(&send, MPI_STATUS_IGNORE);
-- step
advance(b);
MPI_Start(&send); // keep
MPI_Recv(c + 1, 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
MPI_Wait(&send, MPI_STATUS_IGNORE); // keep
total += sum(c);
advance(a);
advance(b); // keep
== through the rounding mode
-- file
#include <fenv.h>
-- step
advance(a);
fesetround(FE_UPWARD); // keep
total += sum(c);
advance(b);
advance(a); // keep
fesetround(FE_TONEAREST);
== through errno
-- file
#include <errno.h>
-- step
advance(a);
advance(b);
errno = 0; // keep
b[2] = isnan(log(-b[1])); // keep
a[1] += errno; // keep
== through a scalar
advance(a);
b[1] = total = a[1] + b[2]; // keep
advance(b);
a[2] = total; // keep
== through an alias
-- setup
double* view = b;
-- step
advance(a);
mix(b, a); // keep
advance(b); // keep
mix(a, view); // keep
== through a static in a callee
-- file
static void stamp(double* x) { static int calls; x[1] = ++calls; }
-- step
advance(a);
stamp(b); // keep
advance(b);
stamp(a); // keep
== through ghosts
advance(a);
advance(b);
#pragma apio ghosts(b)
b[0] = a[1] + b[1]; // keep
mix(a, b); // keep
== random numbers
advance(a);
b[1] = rand(); // keep
advance(b);
a[1] = rand(); // keep
== output
advance(a);
advance(b);
printf("b %a\n", sum(b)); // keep
printf("a %a\n", sum(a)); // keep
mix(a, c);
== communication
advance(a);
MPI_Allreduce(MPI_IN_PLACE, b, N, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); // keep
advance(b);
MPI_Allreduce(MPI_IN_PLACE, a, N, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); // keep
== unseen calls
-- unseen
static int calls;
int library(void) { return ++calls; }
-- file
int library(void);
-- step
advance(a);
b[1] = library(); // keep
advance(b);
a[1] = library(); // keep
== jump out of the step
-- file
static void advance_all(double* u, double* p, int step) {
  advance(u); // keep
  advance(p); // keep
  if (step == 2) return; // keep
  p[1] += 1;
  u[1] += 1; // keep
}
-- step
advance_all(a, b, step);
== name that a later declaration hides
-- setup
double factor = 2;
-- step
advance(a);
b[1] *= factor; // keep
advance(b);
double factor = 3; // keep
a[1] *= factor;
== macro that is redefined
#define FACTOR 2
advance(a);
b[1] *= FACTOR;
advance(b);
#undef FACTOR
#define FACTOR 3
a[1] *= FACTOR;
== routine that is also called with one array twice
-- file
static void advance_all(double* u, double* p) {
  advance(u);
  for (int i = 1; i < N - 1; ++i) p[i] *= 2;
  for (int i = 1; i < N - 1; ++i) p[i] += 1;
  for (int i = 1; i < N - 1; ++i) u[i] *= 3;
}
-- setup
advance_all(a, a);
-- step
advance_all(a, b);
== call of libapio inside the step
-- loop
for (int step = 1; step <= steps; ++step) {
  apio_begin_step(out, step, step); // keep
  advance(a); // keep
  advance(b);
  apio_end_step(out); // keep
  mix(a, c); // keep
}
"""

CXX = r"""
== methods
-- file
struct Solver {
  Field u = Field(N, 1), p = Field(N, 2);
  void predict() { advance(u.data()); }
  void solve() { advance(p.data()), advance(p.data()); }
  void damp() { for (double& x : u) x *= 0.5; }
  void step() {
    predict(); // gains: u
    solve();
    damp();
  }
};
-- setup
Solver flow;
-- fields
out.add_field("u", flow.u, cells);
out.add_field("p", flow.p, cells);
-- step
flow.step();
== destructors run in their order
-- file
struct Scale {
  double& cell;
  double factor;
  ~Scale() { cell = cell * factor + 1; }
};
-- step
{
  advance(a.data());
  Scale first{c[1], b[1] += 1}; // keep
  advance(b.data());
  Scale second{c[1], a[1] += 2}; // keep
}
total += c[1];
"""


def assert_marks(project, case, flags, predicted):
    for name in case.words("gains"):
        assert predicted["reordered"]
        assert by_name(predicted)[name]["window_after"] > 0.25
    if case.marks("stays"):
        assert not predicted["reordered"]
    lines = case.text.splitlines()
    if kept := [lines[number - 1].split("//")[0].strip() for _, number in case.marks("keep")]:
        text = project.cc("--apio-emit", *flags, *case.compiler, case.name).stdout
        positions = [text.rindex(statement) for statement in kept]
        assert positions == sorted(positions), text


@pytest.fixture
def compare(project, build, mpirun):
    """Holds each scheduled build of a case to the plain one, and gives the last run."""

    def run(case, *flag_sets):
        builder = Builder(project, build, mpirun)
        plain = builder.plain(case, without_directives(case.text))
        for flags in flag_sets:
            result, scheduled = builder.wrapped(case, case.text, [*flags, "--apio-report=json"])
            assert_same(scheduled, plain)
            assert_marks(project, case, flags, json.loads(result.stdout))
        return scheduled

    return run


BEST = ["--apio-auto", "--apio-schedule"]
PAPER = ["--apio-auto", "--apio-schedule=paper"]


@pytest.mark.parametrize("case", cases(MOVES + DEPENDENCES, "step") + cases(CXX, "step", cxx=True))
def test_case(compare, case):
    compare(case, BEST)


def test_a_field_that_spans_the_step_has_no_window_until_it_is_reordered(project, compare):
    case = solver(INTERLEAVED, "step")
    placed = report(project, case, "--apio-auto")
    assert not placed["reordered"]
    assert by_name(placed)["a"]["window_after"] < 0.05
    run = compare(case, BEST, PAPER)
    assert all(field["queued_at_lu"] == 4 for field in run.report["fields"])


def test_directives_travel_with_their_segments(compare):
    case = solver(
        """
#FU a
advance(a); // gains: a
#FU b
advance(b);
mix(b, c);
#LU b
mix(a, c);
#LU a
""",
        "step",
    )
    strict = "--apio-strict"
    run = compare(case, [strict, "--apio-schedule=paper"], [strict, "--apio-schedule=best"])
    assert all(field["queued_at_lu"] == 4 for field in run.report["fields"])


def test_paper_moves_an_odd_field_forward_and_an_even_one_back(project):
    steps = ["advance(a);", "advance(b);", "c[1] += 1;", "a[1] += 1;", "c[2] += 1;", "b[1] += 1;"]
    project.write({"solver.c": solver("\n".join(steps), "step").text})
    text = project.cc("--apio-emit", *PAPER, "mpicc", "solver.c").stdout
    assert sorted(steps, key=text.rindex) == [steps[i] for i in (0, 3, 2, 4, 1, 5)]


def test_a_compiler_message_names_the_line_of_a_moved_statement(project):
    case = solver("advance(a);\nadvance(b);\nadvance(b);\n{ int unused; advance(a); }", "step")
    project.write({"solver.c": case.text})
    line = case.text[: case.text.index("int unused")].count("\n") + 1
    result = project.cc(*BEST, "mpicc", "-Wunused-variable", "-c", "solver.c")
    assert f"solver.c:{line}:7: warning: unused variable" in result.stderr


def test_an_unknown_method_is_a_wrong_call(project):
    project.write({"solver.c": solver(INTERLEAVED, "step").text})
    result = project.cc("--apio-schedule=fast", "mpicc", "-c", "solver.c", check=False)
    assert result.returncode == 2
    assert "paper" in result.stderr and "best" in result.stderr
