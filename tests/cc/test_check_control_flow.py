"""The check of branches, loops and jumps. snippets.py explains the cases and their marks."""

import pytest
from snippets import cases, check

CASES = r"""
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


@pytest.mark.parametrize("case", cases(CASES))
def test_case(project, case):
    check(project, case)
