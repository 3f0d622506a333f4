"""The check of C solvers. snippets.py explains the cases and their marks."""

import pytest
from snippets import cases, check, diagnostics, solver

STATEMENTS = r"""
== an empty window
== reads of the field and writes of others
total += sum(a) + a[1];
mix(b, a);
memcpy(c, a, N * sizeof *a);
printf("%g %p\n", sqrt(fabs(a[2])), (void*)a);
== assignment
a[1] = 0; // error: a
== increment through arithmetic
++*(a + 3); // error: a
== compound assignment in a loop
for (int i = 1; i < N - 1; ++i)
  a[i] *= 2; // error: a
== write inside a condition
if ((a[1] -= 1) > 0) total += 1; // error: a
== write from a macro
-- file
#define AT(x, i, j) (x)[(i) * 8 + (j)]
-- window
AT(a, 1, 2) = 0; // error: a
== operand of sizeof
total += sizeof(a[1] = 0);
== dead preprocessor arm
#if 0
a[1] = 0;
#endif
== memset
memset(a, 0, N * sizeof *a); // error: a
== memcpy into the field
memcpy(a + 1, c, 8 * sizeof *a); // error: a
== result of a library call
total += modf(2.5, &a[1]); // error: a
== reading a file into the field
total += sscanf("7", "%lf", &a[1]); // error: a
== writing the field to a file
FILE* file = fopen("dump", "wb");
fwrite(a, sizeof *a, N, file);
fclose(file);
== sorting
-- file
static int order(const void* x, const void* y) { return *(double*)x < *(double*)y ? 1 : -1; }
-- window
qsort(a, N, sizeof *a, order); // unsafe
== openmp loop that writes
#pragma omp parallel for
for (int i = 1; i < N - 1; ++i)
  a[i] += 1; // error: a
== openmp reduction that reads
#pragma omp parallel for reduction(+ : total)
for (int i = 1; i < N - 1; ++i) total += a[i];
== openmp sections
#pragma omp parallel sections
{
#pragma omp section
  advance(b);
#pragma omp section
  a[1] = 0; // error: a
}
== inline assembly
__asm__ volatile("" : "+m"(a[1])); // unsafe
"""

ALIASES = r"""
== local alias
double* inner = a + 1;
inner[0] = 0; // error: a
== alias made before the loop
-- setup
double* inner = &a[1];
-- window
*inner = 0; // error: a
== alias that is pointed elsewhere
double* x = a;
total += x[1];
x = c;
x[1] = 0;
== walking pointer
for (double* x = a + 1; x != a + N - 1; ++x)
  *x = 0; // error: a
== const cast away
const double* view = a;
((double*)view)[1] = 0; // error: a
== bytes behind a void pointer
void* raw = a;
((char*)raw)[15] = 0; // error: a
== pointer kept in an integer
uintptr_t address = (uintptr_t)a;
*(double*)(address + 8) = 0; // unsafe
== pointer to the pointer
double** handle = &a;
(*handle)[1] = 0; // error: a
== pointer copied by memcpy
double* x = c;
memcpy(&x, &a, sizeof x);
x[1] = 0; // unsafe
== pointer in a union
union { double* numbers; char* bytes; } both;
both.numbers = a;
both.bytes[15] = 0; // unsafe
== either of two arrays
double* x = step % 2 ? a : c;
x[1] = 0; // unsafe
== either of two other arrays
double* x = step % 2 ? b : c;
x[1] = 0;
== table of fields
double* all[] = {c, a};
for (int k = 0; k < 2; ++k)
  all[k][1] = 0; // unsafe
== rows into one block
-- setup
double** rows = malloc(8 * sizeof *rows);
for (int j = 0; j < 8; ++j) rows[j] = a + j * (N / 8);
-- window
rows[2][3] = 0; // unsafe
== rows into another block
-- setup
double** rows = malloc(8 * sizeof *rows);
for (int j = 0; j < 8; ++j) rows[j] = c + j * (N / 8);
-- window
rows[2][3] = a[1];
== view as a matrix
double(*grid)[N / 8] = (double(*)[N / 8])a;
grid[2][3] = 0; // error: a
== other member of a struct
struct { double *u, *p; int n; } flow = {a, c, 0};
flow.p[1] = flow.u[1];
flow.n = step;
== member of a copied struct
struct Flow { double *u, *p; } flow = {.u = a, .p = c}, copy = flow;
copy.u[1] = 0; // error: a
== members on the heap
-- setup
struct Flow { double *u, *p; }* flow = malloc(sizeof *flow);
flow->u = a, flow->p = b;
-- step
#FU flow->u
advance(flow->u);
#LU flow->u
advance(flow->p);
flow->u[1] = 0; // error: flow->u
== arrays inside one struct
-- file
static struct { double u[N], p[N]; } flow;
-- fields
FIELD("u", flow.u);
-- step
#FU flow.u
advance(flow.u);
#LU flow.u
advance(flow.p);
== assignment to a struct that holds the array
-- file
static struct Flow { double u[N], p[N]; } flow, initial;
-- fields
FIELD("u", flow.u);
-- step
#FU flow.u
advance(flow.u);
#LU flow.u
flow = initial; // error: flow.u
== two fields in one allocation
-- setup
a = calloc(2 * N, sizeof *a), b = a + N;
-- window
advance(b); // correct
== work space after the field, in one allocation
-- setup
a = (double*)calloc(2 * N, sizeof *a);
c = a + N;
-- window
advance(c); // correct
== FU under another name
-- step
double* same = a;
#FU same
advance(a);
#LU a
"""

CALLS = r"""
== call chain
-- file
static void clip(double* x) { x[1] = 0; } // error: a
static void limit(double* x) { clip(x); } // note
-- window
limit(a); // note
== one callee for two arrays
-- file
static void scale(double* to, double* from) { to[1] = 2 * from[1]; }
-- window
scale(b, a);
scale(c, b);
== const parameter that is written
-- file
static void peek(const double* x) { *(double*)(x + 1) = 0; } // error: a
-- window
peek(a); // note
== global that a callee writes
-- file
static double* state;
static void force(void) { state[1] = 0; } // error: a
-- setup
state = a;
-- window
force(); // note
== returned pointer
-- file
static double* cell(double* x, int i) { return x + i; }
-- window
total += *cell(a, 1);
*cell(c, 1) = 0;
*cell(a, 2) = 0; // error: a
== arrays from one allocating routine
-- file
static void allocate(double** x) { *x = calloc(N, sizeof **x); }
-- setup
allocate(&a), allocate(&b);
-- window
advance(b);
== struct passed by value
-- file
typedef struct { double* data; int n; } Grid;
static void clear(Grid grid) { grid.data[1] = 0; } // error: a
-- window
clear((Grid){c, N});
clear((Grid){a, N}); // note
== pointer remembered in a static
-- file
static void lagged(double* x) {
  static double* last;
  if (last) last[1] = 0; // unsafe
  last = x;
}
-- window
lagged(a);
== recursion that writes
-- file
static void cycle(double* x, int level) {
  if (level > 0) cycle(x, level - 1);
  else x[1] = 0; // unsafe
}
-- window
cycle(a, steps);
== recursion that reads
-- file
static double pairwise(const double* x, int n) {
  return n == 1 ? x[0] : pairwise(x, n / 2) + pairwise(x + n / 2, n - n / 2);
}
-- window
total += pairwise(a, N);
== recursion that trades its arguments
-- file
static void sweep(double* x, double* y, int level) {
  x[1] = 0; // unsafe
  if (level > 0) sweep(y, x, level - 1);
}
-- window
sweep(c, a, steps);
== variable arguments
-- file
#include <stdarg.h>
static void clear(int n, ...) {
  va_list list;
  va_start(list, n);
  while (n-- > 0) va_arg(list, double*)[1] = 0; // unsafe
  va_end(list);
}
-- window
clear(2, c, a); // unsafe
== directives in a callee
-- file
static void update(double* x) {
#FU x
  advance(x);
#LU x
}
-- step
update(a);
update(b);
total += sum(a);
== write after a callee's LU
-- file
static void update(double* x) {
#FU x
  advance(x);
#LU x
}
-- step
update(a);
a[1] = 0; // error: x
== FU and LU in different callees
-- file
static void predict(double* x) {
#FU x
  advance(x);
}
static void finish(double* x) {
#LU x
}
-- step
predict(a);
advance(a);
finish(a);
== unseen call that gets the field
-- file
void library(double* x);
-- window
library(a); // cause
== unseen call that promises const
-- file
void library(const double* x);
-- window
library(a); // cause
== unseen call that cannot reach the field
-- file
void library(double* x, double first);
-- window
library(c, a[1]);
== unseen call that gets a struct
-- file
struct Flow { double* u; };
void library(struct Flow* flow);
-- window
struct Flow flow = {a};
library(&flow); // cause
== unseen call that was given the field earlier
-- file
void attach(double* x), library(void);
-- setup
attach(a);
-- window
library(); // cause
== unseen call and a public global
-- file
double* state;
void library(void);
-- setup
state = a;
-- window
library(); // cause
== unseen call that can call back
-- file
static double* state;
static void force(void) { state[1] = 0; } // unsafe
void library(void (*callback)(void));
-- setup
state = a;
-- window
library(force); // unsafe
== unseen call outside the window
-- file
void library(double* x);
-- step
#FU a
library(a);
#LU a
== pointer from an unseen call
-- file
double* library(double* x);
-- setup
double* x = library(a);
-- window
x[1] = 0; // unsafe
== several unseen calls are one warning
-- file
void library(double* x), other(double* x);
-- window
library(a); // cause
other(a); // cause
== indirect call from elsewhere
-- file
extern void (*hook)(double*);
-- window
hook(a); // cause
== table of routines
-- file
static void keep(double* x) {}
static void clip(double* x) { x[1] = 0; } // unsafe
static void (*const rules[])(double*) = {keep, clip};
-- window
rules[step % 2](a); // unsafe
== pointer to a routine that reads
-- setup
double (*norm)(const double*) = sum;
-- window
total += norm(a); // correct
"""

PATHS = r"""
== write before the next FU
-- step
a[1] = 0; // error: a
#FU a
advance(a);
#LU a
== write after the step's end
-- between
a[1] = 0; // error: a
== FU of another field
-- step
#FU b
a[1] += 1; // error: a
#LU a
== LU that no FU follows
-- step
a[1] += 1; // error: a
#LU a
== LU of a field that never changes
-- step
advance(b);
#LU a
== two windows
-- step
#FU a
advance(a);
#LU a
b[1] = 0; // error: b
#FU b
advance(b);
#LU b
a[1] = 0; // error: a
== write on some steps
if (step % 2 == 0)
  a[1] = 0; // error: a
== write in a case that is fallen into
switch (step % 2) {
  case 0:
#FU a
  default:
    a[1] = 0; // unsafe
}
== FU in one arm
-- step
if (a[2] > 3.5) {
#FU a
}
a[1] += 1; // unsafe
#LU a
== FU in both arms
-- step
if (step % 2) {
#FU a
  mix(a, b);
} else {
#FU a
}
advance(a);
#LU a
== update on some steps
-- step
if (step % 2) {
#FU a
  advance(a);
#LU a
}
== FU and update under one condition
-- step
#pragma apio FU(a) if(step % 2)
if (step % 2) advance(a); // correct
#LU a
== FU in a loop that may not run
-- step
for (int k = step; k < 2; ++k) {
#FU a
}
a[1] += 1; // unsafe
#LU a
== corrector loop with both directives
-- step
for (int k = 0; k < 3; ++k) {
#FU a
  advance(a);
#pragma apio LU(a) if(k == 2)
}
== corrector loop with its FU outside
-- step
#FU a
for (int k = 0; k < 3; ++k) {
  a[1] += 1; // error: a
#LU a
}
== LU in the last corrector
-- step
#FU a
for (int k = 0; k < 3; ++k) {
  advance(a); // correct
#pragma apio LU(a) if(k == 2)
}
== LU and break on convergence
-- step
#FU a
for (int k = 0;; ++k) {
  advance(a);
  if (k < step) continue;
#LU a
  break;
}
== continue past the FU
-- step
for (int k = 0; k < 2; ++k) {
  if (step > 1) continue;
#FU a
}
a[1] += 1; // unsafe
#LU a
== break past the FU
do {
  if (a[1] > 0) break;
#FU a
} while (0);
a[1] = 0; // unsafe
== goto past the FU
if (a[1] > 0) goto clip;
#FU a
clip:
a[1] = 0; // unsafe
== return before the FU
-- file
static void prepare(double* x) {
  if (x[1] > 0) return;
#FU x
}
-- window
prepare(a);
a[1] = 0; // unsafe
== return before the whole update
-- file
static void update(double* x, int step) {
  if (step % 2) return;
#FU x
  advance(x);
#LU x
}
-- step
update(a, step);
== write after the loop
-- after
a[1] = 0; // error: a
== write after a break out of the loop
-- between
if (step == 2) break;
#FU a
-- after
a[1] = 0; // unsafe
== write after the loop and an FU
-- after
#FU a
free(a);
== write after a flush
-- after
apio_flush(out);
advance(a);
== write after a release
-- after
apio_release(out);
advance(a);
== write after the close
-- closed
advance(a);
free(a);
== write before the loop
-- fields
FIELD("a", a);
advance(a);
== restore releases the arrays
-- after
apio_restore(out, APIO_LATEST, NULL, NULL);
advance(a);
== flush of another stream
-- setup
apio_stream* probes;
apio_open(MPI_COMM_WORLD, "probes", "", &probes);
-- after
apio_flush(probes);
a[1] = 0; // unsafe
-- closed
apio_close(probes);
== abort on divergence
if (!isfinite(a[1])) {
  fprintf(stderr, "diverged\n");
  MPI_Abort(MPI_COMM_WORLD, 1);
}
== retried step
-- loop
for (int step = 1, tries = 0; step <= steps; ++tries) {
  apio_begin_step(out, step, step);
#FU a
  advance(a);
#LU a
  if (tries == 1) continue;
  apio_end_step(out);
  ++step;
}
== retried step that rolls back with no FU
-- loop
for (int step = 1; step <= steps; ++step) {
retry:
  apio_begin_step(out, step, step);
#FU a
  advance(a);
#LU a
  if (a[1] > 1) {
    a[1] = 0; // unsafe
    goto retry;
  }
  apio_end_step(out);
}
== time loop in a callee
-- file
static void run(apio_stream* out, double* x, int steps) {
  for (int step = 1; step <= steps; ++step) {
    apio_begin_step(out, step, step);
#FU x
    advance(x);
#LU x
    apio_end_step(out);
  }
}
-- loop
run(out, a, steps);
free(a); // error: x
"""

BUFFERS = r"""
== free before the close
-- after
free(a); // error: a
== apio_free is an FU
-- setup
a = apio_alloc(N * sizeof *a);
-- after
apio_free(a);
== free of another array
double* scratch = numbers(0);
mix(scratch, a);
free(scratch);
== realloc
-- fields
MOVING("a", a);
-- window
a = realloc(a, (N << step) * sizeof *a); // error: a
== realloc after the FU
-- fields
MOVING("a", a);
-- step
#FU a
a = realloc(a, (N << step) * sizeof *a);
advance(a);
#LU a
== array that dies before the close
-- fields
-- loop
{
  double local[N] = {0}; // error: local
  FIELD("local", local);
  apio_begin_step(out, 1, 1);
#FU local
  advance(local);
#LU local
  apio_end_step(out);
}
== double buffer
-- fields
MOVING("a", a);
-- step
#FU c
mix(c, a);
double* old = a;
a = c, c = old;
#LU a
== double buffer swapped by a callee
-- file
typedef struct { double* data; } Grid;
static void swap(Grid* x, Grid* y) { Grid old = *x; *x = *y; *y = old; }
-- setup
Grid now = {a}, next = {c};
-- fields
MOVING("a", now.data);
-- step
#FU next.data
mix(next.data, now.data);
swap(&now, &next);
#LU now.data
== write to the queued buffer after a swap
-- fields
MOVING("a", a);
-- between
double* old = a;
a = c, c = old;
c[1] = 0; // error: a
== double buffer with no FU
-- fields
MOVING("a", a);
-- step
c[1] = a[1] + 1; // unsafe
double* old = a;
a = c, c = old;
#LU a
== FU releases the earlier buffer of its field
-- fields
MOVING("a", a);
-- between
double* old = a;
a = c, c = old;
#FU a
c[1] = 0;
== three time levels
-- setup
double* old = numbers(0);
-- fields
MOVING("a", a);
-- step
#FU c
mix(c, a), mix(c, old);
double* spare = old;
old = a, a = c, c = spare;
#LU a
== buffers chosen by parity
-- setup
double* u[2] = {a, c};
-- fields
MOVING("a", a);
-- step
#FU u[step % 2]
mix(u[step % 2], u[1 - step % 2]); // correct
a = u[step % 2];
#LU a
"""

MPI = r"""
== send from the field
MPI_Sendrecv(a + 1, 1, MPI_DOUBLE, left, 0, c, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
MPI_Allreduce(a + 1, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
== receive into the field
MPI_Sendrecv(c, 1, MPI_DOUBLE, left, 0, a + 1, 1, MPI_DOUBLE, right, 0, // error: a
             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
== reduction in place
MPI_Allreduce(MPI_IN_PLACE, a, N, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); // error: a
== broadcast
MPI_Bcast(a, N, MPI_DOUBLE, 0, MPI_COMM_WORLD); // error: a
== send that is pending at the LU
-- step
MPI_Request request;
#FU a
advance(a);
MPI_Isend(a + 1, 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &request);
#LU a
MPI_Recv(c, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
MPI_Wait(&request, MPI_STATUS_IGNORE);
== receive that is pending at the LU
-- step
MPI_Request request;
#FU a
MPI_Irecv(a + 1, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &request); // unsafe
#LU a
MPI_Send(&total, 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD); // unsafe
MPI_Wait(&request, MPI_STATUS_IGNORE); // unsafe
== receives that end before the LU
-- step
MPI_Request requests[2];
#FU a
MPI_Irecv(a + 1, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[0]);
MPI_Isend(c + step, 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[1]);
MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
#LU a
MPI_Barrier(MPI_COMM_WORLD);
== wait for another request
-- step
MPI_Request in, sent;
#FU a
MPI_Irecv(a + 1, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &in); // unsafe
MPI_Isend(c + step, 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &sent);
MPI_Wait(&sent, MPI_STATUS_IGNORE);
#LU a
MPI_Wait(&in, MPI_STATUS_IGNORE); // unsafe
== persistent receive
-- setup
MPI_Request request;
MPI_Recv_init(a + 1, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &request); // unsafe
-- window
MPI_Start(&request); // unsafe
MPI_Send(c, 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD);
MPI_Wait(&request, MPI_STATUS_IGNORE); // unsafe
== field open to remote writes
-- setup
MPI_Win win;
MPI_Win_create(a, N * 8, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &win); // unsafe
-- window
MPI_Win_fence(0, win); // unsafe
MPI_Put(c, 1, MPI_DOUBLE, left, 1, 1, MPI_DOUBLE, win); // unsafe
MPI_Win_fence(0, win); // unsafe
"""

PROMISES = r"""
== ghosts on a statement
#pragma apio ghosts(a)
a[0] = a[N - 2];
== ghosts on a block
#pragma apio ghosts(a)
{
  a[0] = a[N - 2];
  MPI_Sendrecv(a + 1, 1, MPI_DOUBLE, left, 0, a + N - 1, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
}
== ghosts on a function
-- file
#pragma apio ghosts(x)
static void wrap(double* x) { x[0] = x[N - 2]; }
-- window
wrap(a);
== ghosts on a call
-- file
static void wrap(double* x) { x[0] = x[N - 2]; }
-- window
#pragma apio ghosts(a)
wrap(a);
== ghosts on an unseen call
-- file
void exchange(double* x);
-- window
#pragma apio ghosts(a)
exchange(a);
== ghosts covers one statement
#pragma apio ghosts(a)
a[0] = 0;
a[1] = 0; // error: a
== ghosts covers one array
#pragma apio ghosts(b)
a[1] = b[0] = 0; // error: a
== ghosts covers one parameter
-- file
#pragma apio ghosts(x)
static void wrap(double* x, double* y) {
  x[0] = 0;
  y[1] = 0; // error: a
}
-- window
wrap(b, a);
== ghosts does not excuse a free
-- after
#pragma apio ghosts(a)
free(a); // error: a
== ghosts of nothing declared
#pragma apio ghosts(nothing) // refused
a[0] = 0;
== ghosts with no statement
{
#pragma apio ghosts(a) // refused
}
== segment that reads
-- file
void library(double* x, double* y);
-- window
#pragma apio segment reads(a) writes(b)
library(a, b);
== segment that writes
-- file
void library(double* x, double* y);
-- window
#pragma apio segment reads(b) writes(a) // unsafe
library(a, b); // unsafe
== segment on an indirect call
-- file
extern void (*hook)(double*);
-- window
#pragma apio segment reads(a)
hook(a);
== segment covers one statement
-- file
void library(double* x);
-- window
#pragma apio segment reads(a)
library(a);
library(a); // cause
== segment with an unknown clause
#pragma apio segment changes(b) // refused
advance(b);
== segment of nothing declared
#pragma apio segment writes(nothing) // refused
advance(b);
"""


@pytest.mark.parametrize(
    "case", cases(STATEMENTS + ALIASES + CALLS + PATHS + BUFFERS + MPI + PROMISES)
)
def test_case(project, case):
    check(project, case)


def test_an_unsafe_source_gives_no_object(project):
    project.write({"solver.c": solver("a[1] = 0;").text})
    result = project.cc("mpicc", "-c", "solver.c", check=False)
    assert result.returncode == 1
    assert "a[1] = 0;" in result.stderr
    assert not (project.root / "solver.o").exists()


def test_an_unproved_source_compiles_and_the_warning_names_the_call(project):
    project.write({"solver.c": solver("void library(double*);\nlibrary(a);").text})
    result = project.cc("mpicc", "-c", "solver.c")
    messages = diagnostics(result, "warning") + diagnostics(result, "note")
    assert any("library" in message for _, message in messages)
    assert (project.root / "solver.o").exists()


def test_strict_comes_from_the_environment_and_passes_what_is_proved(project):
    env = {"APIO_CC_FLAGS": "--apio-strict"}
    project.write({"proved.c": solver("advance(b);").text})
    project.write({"unproved.c": solver("void library(double*);\nlibrary(a);").text})
    assert project.cc("mpicc", "-c", "proved.c", env=env).stderr == ""
    assert project.cc("mpicc", "-c", "unproved.c", env=env, check=False).returncode == 1


def test_the_check_sees_the_macros_of_the_command_line(project):
    project.write({"solver.c": solver("#ifdef CLIP\na[1] = 0;\n#endif").text})
    assert project.cc("mpicc", "-c", "solver.c").stderr == ""
    assert project.cc("mpicc", "-DCLIP", "-c", "solver.c", check=False).returncode == 1


@pytest.mark.parametrize(
    ("cxx", "prefix", "array"), [(False, "apio_", "a"), (True, "apio::", "a.data()")]
)
def test_plain_calls_are_checked_in_a_source_with_no_directive(project, cxx, prefix, array):
    def build(window):
        step = f"{prefix}iwait(a);\nadvance({array});\n{prefix}iwrite(a);\n{window}"
        case = solver(step, "step", cxx)
        project.write({case.name: case.text})
        return case, project.cc(*case.compiler, "-c", case.name, check=False)

    _, right = build("b[1] = 0;")
    assert (right.returncode, right.stderr) == (0, "")
    case, wrong = build("a[1] = 0; // error")
    assert wrong.returncode == 1
    assert [place for place, _ in diagnostics(wrong, "error")] == list(case.marks("error"))
