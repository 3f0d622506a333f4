"""The check of fields that lie side by side in a struct. snippets.py explains the marks."""

import pytest
from snippets import cases, check

# The window is that of q->p, which follows q->u.
SOLVER = """
-- file
#include <stddef.h>
struct Head { long uses; };
struct Flow { struct Head head; double u[N], p[N]; int n; };
struct Twin { struct Head head; double first[N], second[N]; };
static void clear(double* x, int n) { for (int i = 0; i < n; ++i) x[i] = 0; }
void library(double* x, int n);
-- setup
struct Flow* q = (struct Flow*)calloc(1, sizeof *q);
-- fields
FIELD("p", q->p);
-- step
#FU q->p
advance(q->p);
#LU q->p
"""

C = r"""
== memset of the neighbour
memset(q->u, 0, sizeof q->u), memset(&q->u[N / 2], 0, sizeof q->u / 2);
== memset of both
memset(&q->u, 0, 2 * sizeof q->u); // cause
== memset that starts inside the neighbour
memset(q->u + 1, 0, sizeof q->u); // cause
== length that is not known
memcpy(q->u, c, q->n * sizeof *c); // cause
== fread
total += fread(q->u, sizeof *c, 2 * N, stdin); // cause
== message that fits
MPI_Bcast(q->u, N, MPI_DOUBLE, 0, MPI_COMM_WORLD), MPI_Bcast(&q->n, 1, MPI_INT, 0, MPI_COMM_WORLD);
== message that is too long
MPI_Bcast(q->u, N + 1, MPI_DOUBLE, 0, MPI_COMM_WORLD); // cause
== datatype that is not known
MPI_Datatype wide;
MPI_Type_contiguous(2 * N, MPI_DOUBLE, &wide);
MPI_Bcast(q->u, 1, wide, 0, MPI_COMM_WORLD); // cause
== length that is not known, into ghosts
#pragma apio ghosts(q->u)
MPI_Bcast(q->u, q->n, MPI_DOUBLE, 0, MPI_COMM_WORLD);
== result of one number
MPI_Comm_rank(MPI_COMM_WORLD, &q->n);
== unseen call that gets the neighbour
library(q->u, 2 * N); // cause
== loop over the neighbour
clear(q->u, N);
== loop to a bound that is not known
clear(q->u, q->n);
== loop over both
double* x = q->u;
for (int i = 0; i < 2 * N; ++i) x[i] = 0; // cause
== loop that leaves out its last index
for (int i = 0; i < N; ++i)
  if (i + 1 < N) q->u[i + 1] = 0;
== constant index
double* x = q->u;
x[N + 1] = 0; // cause
== neighbour that is indexed from 1
double* x = q->u - 1;
for (int i = 1; i <= N; ++i) x[i] = 0;
== struct of the same layout
((struct Twin*)(void*)q)->second[1] = 0; // cause
== struct of the same name
struct Flow { struct Head head; double first[N], second[N]; int n; };
((struct Flow*)(void*)q)->second[1] = 0; // cause
== pointer that is copied byte by byte
double *field = q->p, *copy = c;
for (size_t i = 0; i < sizeof copy; ++i) ((char*)&copy)[i] = ((char*)&field)[i];
copy[1] = 0; // cause
== pointer that is packed into bytes
char packet[8];
double *field = q->p, *copy = c;
memcpy(packet, &field, sizeof field), memcpy(&copy, packet, sizeof copy);
copy[1] = 0; // cause
== first member as the whole
void* head = &q->head;
((struct Flow*)head)->p[1] = 0; // error: q->p
== container_of
((struct Flow*)((char*)&q->n - offsetof(struct Flow, n)))->p[1] = 0; // cause
== sort
qsort(q->p, N, sizeof *q->p, NULL); // cause
== free of the first member
free(&q->head); // cause
"""

CXX = r"""
== algorithms on the neighbour
std::copy(c.begin(), c.end(), q->u), std::fill(std::begin(q->u), std::end(q->u), 0.0);
== reinterpret_cast to a reference
reinterpret_cast<Twin&>(*q).second[1] = 0; // cause
"""

# A list of N - 2 entries, whose ghosts follow them.
LIST = """
-- fields
apio_list_layout(out, N - 2, NULL, &cells);
FIELD("a", a);
-- window
#pragma apio ghosts(a)"""

GHOSTS = f"""
== store into the box{LIST}
wall(a, 5);
-- file
static void wall(double* x, int i) {{ x[i] = -1; }} // cause
== store after the box{LIST}
a[N - 2] = -1;
== receive that its datatype leads to the ghosts{LIST}
MPI_Bcast(a, 1, halo, 0, MPI_COMM_WORLD);
-- file
extern MPI_Datatype halo;
"""


def in_window(text, cxx=False):
    solver = SOLVER
    if cxx:
        solver = solver.replace('FIELD("p", q->p)', 'out.add_field("p", q->p, cells)')
    parts = (case.split("\n", 1) for case in text.split("\n== ")[1:])
    return cases("".join(f"== {name}{solver}{window}\n" for name, window in parts), cxx=cxx)


@pytest.mark.parametrize("case", in_window(C) + in_window(CXX, cxx=True) + cases(GHOSTS))
def test_case(project, case):
    check(project, case)
