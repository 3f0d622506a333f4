"""The check of structs under other names. snippets.py explains the cases and their marks."""

import pytest
from snippets import cases, check

CASES = r"""
== cast to the struct around it
-- file
typedef struct Patch { double* face; } Patch;
typedef struct { Patch base; double* cells; } Wall;
static void apply(Patch* self) { ((Wall*)self)->cells[1] = 0; } // unsafe
-- window
Wall wall = {{b}, a};
apply(&wall.base);
== struct around it behind a void pointer
-- file
typedef struct { int kind; } Patch;
typedef struct { Patch base; double* cells; } Wall;
static void apply(void* self) { Wall* wall = self; wall->cells[1] = 0; } // unsafe
-- window
Wall wall = {{1}, a};
apply(&wall.base);
== first member behind a void pointer
-- file
typedef struct { double* cells; } Patch;
typedef struct { Patch base; double value; } Wall;
static void apply(void* self) { Patch* patch = self; patch->cells[1] = 0; } // unsafe
-- window
Wall wall = {{a}, 1};
apply(&wall);
== pointer stored under the other name
-- file
typedef struct { double* cells; } Patch;
typedef struct { Patch base; double value; } Wall;
static void bind(void* self, double* x) { ((Patch*)self)->cells = x; }
-- window
Wall wall = {{b}, 1};
bind(&wall, a);
wall.base.cells[1] = 0; // unsafe
== walk along the members
struct { double *first, *second; } s = {b, a};
(&s.first)[1][1] = 0; // unsafe
== pointer rounded up
-- setup
double* aligned = (double*)(((uintptr_t)c + 63) & ~(uintptr_t)63);
-- window
aligned[0] = 1;
== pointer rounded up within the field
((double*)(((uintptr_t)a + 63) & ~(uintptr_t)63))[0] = 1; // unsafe
== own function with a name from the C library
-- file
void pread(double* x);
-- window
pread(a); // cause
"""


@pytest.mark.parametrize("case", cases(CASES))
def test_case(project, case):
    check(project, case)
