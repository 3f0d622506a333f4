"""The check of writes through aliases. snippets.py explains the cases and their marks."""

import pytest
from snippets import cases, check

CASES = r"""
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


@pytest.mark.parametrize("case", cases(CASES))
def test_case(project, case):
    check(project, case)
