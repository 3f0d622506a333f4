"""The check of conditions that only look constant. snippets.py explains the marks.

A condition that is wrongly taken as decided hides the code behind it from the check.
"""

import pytest
from snippets import cases, check

CASES = r"""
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


@pytest.mark.parametrize("case", cases(CASES))
def test_case(project, case):
    check(project, case)
