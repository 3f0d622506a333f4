"""The check of ghosts and segment. snippets.py explains the cases and their marks."""

import pytest
from snippets import cases, check

CASES = r"""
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


@pytest.mark.parametrize("case", cases(CASES))
def test_case(project, case):
    check(project, case)
