"""--apio-auto on C solvers. placement.py says how they are judged."""

import pytest
from placement import assert_placed_as_well
from snippets import cases

CASES = r"""
== two fields in turn
work();
#FU a
mix(a, b);
#LU a
work();
total += sum(a);
#FU b
mix(b, a);
#LU b
work();
== arrays that are allocated in either arm
-- setup
if (argc > 2) a = numbers(4), b = numbers(5);
else a = numbers(6), b = numbers(7);
-- step
#FU a
advance(a);
#LU a
work(), advance(b);
== stages that take either of two branches
-- file
static void stage(const double* from, double* forcing, double* to, int along) {
  if (along) forcing[0] = forcing[N - 2], mix(to, forcing);
  else mix(to, from);
}
-- step
if (step % 2) stage(a, c, b, 1), work();
else stage(a, c, b, 0), work();
#FU a
stage(b, c, a, step % 2);
#LU a
work();
== returned request
-- file
static MPI_Request post(double* x, int from) {
  MPI_Request request;
  MPI_Irecv(x + 1, 1, MPI_DOUBLE, from, 0, MPI_COMM_WORLD, &request);
  return request;
}
-- step
#FU a
MPI_Request request = post(a, left);
advance(b);
MPI_Send(b + 1, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD);
MPI_Wait(&request, MPI_STATUS_IGNORE);
#LU a
work();
== aligned by hand
-- file
static double* aligned(void) {
  char* raw = calloc(N + 8, sizeof(double));
  return (double*)(((uintptr_t)raw + 63) & ~(uintptr_t)63);
}
-- setup
a = aligned(), b = aligned();
-- step
#FU a
advance(a);
#LU a
work(), advance(b);
== work arrays that are swapped in many ways
-- setup
double *w[12], *t;
for (int k = 0; k < 12; ++k) w[k] = numbers(k);
#define TRADE(n, x, y) if (step % n == 0) t = x, x = y, y = t
-- fields
MOVING("a", a);
-- step
TRADE(2, w[0], w[1]); TRADE(3, w[2], w[3]); TRADE(4, w[4], w[5]);
TRADE(5, w[6], w[7]); TRADE(6, w[8], w[9]); TRADE(7, w[10], w[11]);
#FU b
mix(b, a);
t = a, a = b, b = t;
#LU a
work(), advance(w[0]);
== reads do not close a window
mix(c, a), work();
#FU a, b
for (int i = 1; i < N - 1; ++i) a[i] += c[i], b[i] += a[i];
#LU a, b
printf("%a\n", sum(a)), work();
== inside callees
-- file
static void momentum(double* u, double* scratch) {
  mix(scratch, u), work();
#FU u
  mix(u, scratch);
#LU u
  work();
}
static void advance_all(double* u, double* p, double* scratch) {
  momentum(u, scratch);
  work();
#FU p
  mix(p, u);
#LU p
  work();
}
-- step
advance_all(a, b, c);
== globals and members
-- file
static double* density;
static struct Flow { double* p; }* flow;
static void advance_all(void) {
  work();
#FU density
  advance(density);
#LU density
  work();
#FU flow->p
  mix(flow->p, density);
#LU flow->p
}
-- setup
density = a, flow = malloc(sizeof *flow), flow->p = b;
-- step
advance_all();
== stages that pass one array under several names
-- file
#pragma apio ghosts(x)
static void wrap(double* x) { x[0] = x[N - 2]; }
static void stage(double* from, double* forcing, double* to) {
  wrap(forcing);
  work();
#FU to
  for (int i = N - 2; i > 0; --i) to[i] = from[i] + 0.1 * forcing[i - 1];
}
-- step
for (int sweep = 0; sweep < 2; ++sweep) {
  stage(a, a, c);
  stage(a, c, c);
  stage(a, c, a);
}
#LU a
work();
== ghost exchange
#pragma apio ghosts(a)
MPI_Sendrecv(a + 1, 1, MPI_DOUBLE, left, 0, a + N - 1, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
mix(c, a), work();
#FU a
mix(a, c);
#LU a
work();
== receive that ends at its wait
MPI_Request request;
work();
#FU a
MPI_Irecv(a + 1, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &request);
total += 1, work();
MPI_Send(&total, 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD);
MPI_Wait(&request, MPI_STATUS_IGNORE);
#LU a
work();
== double buffer
-- file
typedef struct { double* data; } Grid;
static void swap(Grid* x, Grid* y) { double* old = x->data; x->data = y->data; y->data = old; }
-- setup
Grid now = {a}, next = {c};
-- fields
MOVING("a", now.data);
-- step
#pragma apio ghosts(now.data)
now.data[0] = now.data[N - 2];
work();
#FU next.data
mix(next.data, now.data);
swap(&now, &next);
#LU now.data
work();
== reallocation
-- fields
MOVING("a", a);
-- step
double* fresh = numbers(0);
mix(fresh, a), work();
#FU a
free(a);
a = fresh;
#FU a
#LU a
work();
== corrector loop
work();
for (int k = 0; k < 3; ++k) {
  work();
#FU a
  advance(a);
}
#LU a
work();
== unbraced bodies and a switch
work();
#FU a
if (step % 2) advance(a);
else for (int k = 0; k < 2; ++k) mix(a, c);
#LU a
work();
#FU b
switch (step % 3) {
  case 0: advance(b);
  case 1: mix(b, a); break;
}
#LU b
work();
== early return
-- file
static void update(double* x, int step) {
  work();
#FU x
  advance(x);
  if (step % 2) return;
  advance(x);
}
-- step
update(a, step);
#LU a
work();
== writes between steps and after the loop
-- step
work();
#FU a
advance(a);
#LU a
work();
-- between
work();
#FU a
if (step == 2) a[1] = 0;
if (step == 3) break;
-- after
work();
#FU a
free(a);
== openmp loops
work();
#FU a
#pragma omp parallel for
for (int i = 1; i < N - 1; ++i) a[i] += c[i];
#LU a
work();
#FU b
#pragma omp parallel
{
#pragma omp for
  for (int i = 1; i < N - 1; ++i) b[i] += a[i];
}
#LU b
work();
== statements from a macro and on one line
-- file
#define TWICE(x) do { advance(x); advance(x); } while (0)
#define BOTH(x, y) advance(x); advance(y)
-- step
work();
#FU a, b
TWICE(a); BOTH(b, a);
#LU a, b
work(); printf("%d\n", __LINE__);
== name that is hidden
work();
#FU a
{
  double* u = a;
  double* a = c;
  mix(a, u);
  mix(u, a);
}
#LU a
work();
== unseen call as an update
-- unseen
void library(double* x) { x[1] += 1; }
-- file
void library(double* x);
-- step
work();
#FU b
advance(b);
#LU b
library(a);
work();
== unseen call that a segment vouches for
-- unseen
void library(double* x, double* y) { x[1] += y[1]; }
-- file
void library(double* x, double* y);
-- step
#FU a
advance(a);
#LU a
work();
#FU b
#pragma apio segment reads(a) writes(b)
library(b, a);
#LU b
work();
== field that unseen code keeps
-- unseen
static double* kept;
void attach(double* x) { kept = x; }
void library(void) { kept[1] += 1; }
-- file
void attach(double* x), library(void);
-- setup
attach(a);
-- step
advance(a);
work();
#FU b
advance(b);
#LU b
library();
-- between
library();
== field that changes in the step's last expression
-- file
static int finish(apio_stream* out, double* x) { return apio_end_step(out) + (int)(x[1] = 0); }
-- loop
for (int step = 1; step <= steps; ++step) {
  apio_begin_step(out, step, step);
  advance(a);
  finish(out, a);
}
"""


@pytest.mark.parametrize("case", cases(CASES, "step"))
def test_case(project, build, mpirun, stopwatch, case):
    assert_placed_as_well(project, build, mpirun, stopwatch, case)
