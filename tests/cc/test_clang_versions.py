"""Code that one version of Clang reads otherwise than the next. Each test holds on all of them.

The real compiler only preprocesses here, so it need not know the syntax.
"""

import pytest
from snippets import cases, diagnostics

# Each writes to `a`. An older Clang cannot parse that, and a newer one has a new node for it.
NEW_CXX = r"""
== pack indexing
-- file
template <class... T> void clip(T... x) { x...[1][1] = 0; }
-- window
clip(b.data(), a.data());
== pack in a structured binding
-- file
template <class T> void clip(T both) {
  auto [...x] = both;
  ((x[1] = 0), ...);
}
-- window
clip(std::pair{b.data(), a.data()});
== explicit object parameter
-- file
struct View {
  double* x;
  void fill(this View& self, double* y, const double* z) { y[1] = z[1]; }
};
-- window
View view{c.data()};
view.fill(a.data(), b.data());
== object of a static operator
-- file
struct Twice { static int operator()(int n) { return 2 * n; } };
Twice clip(Field& x) { x[1] = 0; return {}; }
-- window
total += clip(a)(1);
"""

NEW_C = r"""
== named break
double* x = b;
outer: for (int i = 0; i < steps; ++i) {
  x = a;
  for (;;) break outer;
  x = b;
}
x[1] = 0;
== openmp scope
#pragma omp parallel
#pragma omp scope
a[1] = 0;
== openmp loop transformation
#pragma omp reverse
for (int i = 1; i < N - 1; ++i) a[i] = 0;
== openmp assumption
#pragma omp assume no_openmp
{ a[1] = 0; }
== openmp array section
#pragma omp target update from(a[1:8])
== statement expression that ends in an empty statement
double* x = ({ a; ; });
x[1] = 0;
== statement expression that ends in a labelled statement
double* x = ({ last: a; });
x[1] = 0;
"""

# Each is harmless, and parses only under the right flags.
NEWEST_CXX = r"""
== subscript with two indices
-- file
struct Grid { double* x; double& operator[](int i, int j) { return x[8 * i + j]; } };
-- window
Grid{b.data()}[1, 2] = 0;
"""

NEWEST_C = r"""
== bool without its header
bool clips = true;
if (clips) b[1] = 0;
== atomic comparison of openmp
#pragma omp atomic compare
if (total < 1) { total = 1; }
"""


def check_strictly(project, case):
    project.write({case.name: case.text})
    standard = "-std=gnu++2b" if case.cxx else "-std=gnu2x"
    command = ["--apio-emit", "--apio-strict", *case.compiler, standard, case.name]
    return project.cc(*command, check=False)


@pytest.mark.parametrize("case", cases(NEW_CXX, cxx=True) + cases(NEW_C))
def test_a_write_is_never_proved_safe(project, case):
    result = check_strictly(project, case)
    assert result.returncode == 1
    assert any("'a'" in message for _, message in diagnostics(result, "error")), result.stderr


@pytest.mark.parametrize("case", cases(NEWEST_CXX, cxx=True) + cases(NEWEST_C))
def test_the_newest_standards_are_parsed(project, case):
    result = check_strictly(project, case)
    assert (result.returncode, result.stderr) == (0, "")
