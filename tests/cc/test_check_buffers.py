"""The check of swapped and freed buffers. snippets.py explains the cases and their marks."""

import pytest
from snippets import cases, check

CASES = r"""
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


@pytest.mark.parametrize("case", cases(CASES))
def test_case(project, case):
    check(project, case)
