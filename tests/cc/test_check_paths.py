"""Tests that look decided, and structs under other names. snippets.py explains the cases.

A test that is wrongly taken as decided hides the code behind it from the check.
"""

import pytest
from snippets import cases, check, diagnostics, solver

TESTS = r"""
== loop over the lines of a file
-- setup
char line[80];
while (fgets(line, sizeof line, stdin)) total += 1;
-- window
a[1] = 0; // error: a
== search that fails
char name[] = "wall";
if (strstr(name, "periodic") == NULL) a[1] = 0; // error: a
== table that ends with a null
-- setup
double* all[8] = {b, c};
for (int k = 0; all[k]; ++k) advance(all[k]);
-- window
a[1] = 0; // error: a
== entries that were never set
-- setup
double** neighbours = calloc(steps + 2, sizeof *neighbours);
neighbours[1] = b;
-- window
if (!neighbours[step]) a[1] = 0; // error: a
== entry that a loop may not have set
-- setup
double* neighbours[8] = {0};
for (int k = 0; k < steps; ++k) neighbours[k] = b;
-- window
if (!neighbours[7]) a[1] = 0; // error: a
== handle that a library sets
-- setup
apio_layout* list = NULL;
-- fields
apio_list_layout(out, N, NULL, &list);
if (!list) abort();
FIELD("a", a);
-- window
a[1] = 0; // error: a
== end of a number
char* end = NULL;
total += strtod("1", &end);
if (end) a[1] = 0; // error: a
== struct filled with zeros
struct { double* p; } s = {b};
memset(&s, 0, sizeof s);
if (!s.p) a[1] = 0; // error: a
== struct that is cleared and then set
struct { double *p, *q; } s;
memset(&s, 0, sizeof s);
s.p = a, s.q = b;
advance(s.q);
== negative number as unsigned
-- file
static void clip(double* x, int i, int n) {
  if ((unsigned)i >= (unsigned)n) x[1] = 0; // error: a
}
-- window
clip(a, -1, 4);
== recursive index
-- file
static int depth(int n) { return depth(n - 1) + 1; }
-- window
if (depth(3) != 0) a[1] = 0; // error: a
"""

STRUCTS = r"""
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

CXX = r"""
== dynamic cast that fails
-- file
struct Patch { virtual ~Patch() = default; };
struct Periodic : Patch {};
struct Wall : Patch {};
-- window
Wall wall;
if (dynamic_cast<Periodic*>(static_cast<Patch*>(&wall)) == nullptr) a[1] = 0; // error: a
== own functions with names from the C library
-- file
namespace restart { void read(double* x); }
-- window
restart::read(a.data()); // cause
== pointers in braces
-- file
#include <map>
-- window
std::map<int, Field*> all{{1, &a}, {2, &b}};
for (auto& [number, field] : all) (*field)[1] = 0; // unsafe
== containers and streams only copy numbers
-- file
#include <iostream>
#include <iterator>
#include <map>
#include <set>
-- window
std::copy(a.data(), a.data() + N, std::ostream_iterator<double>(std::cout, " "));
std::map<int, double> history;
history.emplace(step, a[5]);
std::set<double> levels(a.data(), a.data() + N);
== thread in a vector
-- file
#include <thread>
-- step
#FU a
std::vector<std::thread> threads;
threads.emplace_back([&] { advance(a.data()); }); // unsafe
#LU a
for (auto& thread : threads) thread.join(); // unsafe
== deleter
-- file
#include <memory>
struct Clear {
  double* cells;
  void operator()(double*) const { cells[1] = 0; } // unsafe
};
-- window
std::unique_ptr<double, Clear> guard(b.data(), Clear{a.data()});
== pointer in an exception
-- file
struct Diverged { double* cells; };
-- window
try {
  if (total > 1) throw Diverged{a.data()};
} catch (const Diverged& error) {
  error.cells[1] = 0; // unsafe
}
"""


@pytest.mark.parametrize("case", cases(TESTS + STRUCTS) + cases(CXX, cxx=True))
def test_case(project, case):
    check(project, case)


def warning_of(project, case):
    project.write({case.name: case.text})
    [(_, message)] = diagnostics(project.cc("--apio-emit", *case.compiler, case.name), "warning")
    return message


def test_an_lu_that_no_path_reaches_is_not_called_safe(project):
    assert "no path" in warning_of(project, solver("-- setup\nfor (;;) work();"))


def test_a_class_with_one_base_twice_is_not_called_safe(project):
    snippet = """
Both both(a.data(), b.data());
both.Left::cells[1] = 0;
-- file
struct Holder { double* cells; };
struct Left : Holder {};
struct Right : Holder {};
struct Both : Left, Right { Both(double* x, double* y) : Left{{x}}, Right{{y}} {} };
"""
    assert "'Both' has one base class twice" in warning_of(project, solver(snippet, cxx=True))
