"""--apio-auto on C++ solvers. placement.py says how they are judged."""

import pytest
from placement import assert_placed_as_well
from snippets import cases

CASES = r"""
== each kind of field that add_field takes
-- file
#include <memory>
struct Hydro {
  double* density = static_cast<double*>(calloc(N, sizeof(double)));
  void cycle() { advance(density); }
};
-- setup
Hydro* hydro = new Hydro;
double *now = new double[N](), *next = new double[N]();
double fixed[N] = {};
std::array<double, N> boxed{};
std::unique_ptr<double[]> owned(new double[N]());
-- fields
out.add_field("density", hydro->density, cells);
out.add_field("now", now, cells);
out.add_field("fixed", fixed, cells);
out.add_field("boxed", boxed, cells);
out.add_field("owned", owned, cells);
-- step
#FU hydro->density
hydro->cycle();
#LU hydro->density
work();
#FU now
next[1] = now[1] + step;
std::swap(now, next);
#LU now
#FU fixed
advance(fixed);
#LU fixed
#FU boxed
advance(boxed.data());
#LU boxed
#FU owned
advance(owned.get());
#LU owned
work();
== last update in an if constexpr
-- file
template <bool fast> void cycle(Field& u, Field& p) {
  work();
#FU u
  if constexpr (fast) { advance(u.data()); } else { mix(u.data(), p.data()); }
#LU u
  work();
#FU p
  advance(p.data());
  if constexpr (!fast) { mix(p.data(), u.data()); }
#LU p
  work();
}
-- step
cycle<true>(a, b);
== accessors that take indices
-- file
#include <cassert>
struct Grid {
  int index(int i, int j) const {
    assert(j < width);
    return i * width + j;
  }
  double* data(int i = 0, int j = 0) { return cells.data() + i * width + j; }
  double& at(int i, int j) { return cells[index(i, j)]; }
  int width = 8;
  Field cells = Field(N);
};
-- setup
Grid u, v;
-- fields
apio_add_field(out.get(), "u", u.data(), APIO_F64, 1, cells.get());
apio_add_field(out.get(), "v", &v.at(0, 0), APIO_F64, 1, cells.get());
-- step
#FU u.cells
u.at(1, step) += 1;
#LU u.cells
work();
#FU v.cells
*v.data(2, step) += 1;
#LU v.cells
== accessor that tests its index, on an empty array
-- file
class Tracers {
 public:
  double& at(int i) { return x_.at(i); }
  void add_to(apio::Stream& out, apio::Layout none) { out.add_field("x", x_, none); }
 private:
  Field x_;
};
-- setup
Tracers tracers;
-- fields
tracers.add_to(out, out.list_layout(0));
out.add_field("a", a, cells);
-- step
for (int i = 0; i < argc - 1; ++i) tracers.at(i) += 1;
advance(a.data());
== private vectors behind accessors
-- file
class Domain {
 public:
  double& x(int i) { return x_[i]; }
  double& e(int i) { return e_[i]; }
 private:
  Field x_ = Field(N), e_ = Field(N);
};
static void leap(Domain& domain) {
  work();
#FU &domain.x(0)
  for (int i = 1; i < N - 1; ++i) domain.x(i) += domain.e(i) + 1;
#LU &domain.x(0)
  work();
#FU &domain.e(0)
  for (int i = 1; i < N - 1; ++i) domain.e(i) += domain.x(i);
#LU &domain.e(0)
  work();
}
-- setup
Domain* domain = new Domain;
-- fields
apio_add_field(out.get(), "x", &domain->x(0), APIO_F64, 1, cells.get());
apio_add_field(out.get(), "e", &domain->e(0), APIO_F64, 1, cells.get());
-- step
leap(*domain);
-- closed
delete domain;
== template with a lambda and a swap
-- file
template <class Body> void each_cell(Body body) { for (int i = 1; i < N - 1; ++i) body(i); }
template <class T> void advance_all(T& u, T& p, T& next) {
  work();
#FU next
  each_cell([&](int i) { next[i] = u[i - 1] + p[i]; });
  u.swap(next);
#LU u
  work();
#FU p
  std::transform(u.begin(), u.end(), p.begin(), [](double x) { return x / 2; });
#LU p
  work();
}
-- step
advance_all(a, b, c);
"""


@pytest.mark.parametrize("case", cases(CASES, "step", cxx=True))
def test_case(project, build, mpirun, stopwatch, case):
    assert_placed_as_well(project, build, mpirun, stopwatch, case)
