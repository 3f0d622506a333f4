"""The check of writes inside calls. snippets.py explains the cases and their marks."""

import pytest
from snippets import cases, check

CASES = r"""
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


@pytest.mark.parametrize("case", cases(CASES))
def test_case(project, case):
    check(project, case)
