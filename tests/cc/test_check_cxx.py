"""The check of C++ solvers. snippets.py explains the cases and their marks.

A parse is slow, so a case first does what is harmless: an error there fails it too.
"""

import pytest
from snippets import cases, check

CASES = r"""
== reads of a vector
total += a[1] + a.at(2) + a.front() + *a.begin() + a.size() + sum(a.data());
for (double& x : a) total += x;
for (double x : a) x = 0;
total += *std::max_element(a.begin(), a.end());
std::copy(a.begin(), a.end(), b.begin());
c = a;
Field copy = a;
copy[1] = 0;
== element
a[1] = 0; // error: a
== range for by reference
for (auto& x : a)
  x = 0; // error: a
== iterator
auto cell = a.begin() + 1;
*cell = 0; // error: a
== algorithm that writes
std::transform(a.begin(), a.end(), b.begin(), [](double x) { return 2 * x; });
std::fill(a.begin(), a.end(), 0.0); // error: a
== assignment of a vector
a = c; // error: a
== growth
a.push_back(0); // error: a
== moved from and destroyed
{ Field gone = std::move(a); } // unsafe
a = c; // unsafe
== double buffer
-- step
#FU c
mix(c.data(), a.data());
std::swap(a, c);
#LU a
== write to the queued buffer after a swap
-- between
a.swap(c);
c[1] = 0; // error: a
== reference parameters
-- file
static void scale(Field& to, Field& from) { to[1] = 2 * from[1]; } // error: a
-- window
scale(b, a);
scale(a, b); // note
== const cast
-- file
static void filter(const Field& x) { const_cast<Field&>(x)[1] = 0; } // error: a
-- window
filter(a); // note
== accessors
-- file
struct Domain {
  Field x_ = Field(N), e_ = Field(N);
  int cycle_ = 0;
  double& x(int i) { return x_[i]; }
  double& e(int i) { return e_[i]; }
  int& cycle() { return cycle_; }
};
-- setup
Domain& domain = *new Domain;
-- fields
out.add_field("x", domain.x_, cells);
-- step
#FU domain.x_
domain.x(1) += 1;
#LU domain.x_
domain.e(1) = domain.x(1);
++domain.cycle();
double& kept = domain.x(2);
kept = step; // error: domain.x_
== pointers to accessors
-- file
struct Domain {
  Field &u, &p;
  double& x(int i) { return u[i]; }
  double& e(int i) { return p[i]; }
};
using Member = double& (Domain::*)(int);
static void unpack(Domain& d, Member member) { (d.*member)(1) = 0; } // unsafe
-- window
Domain domain{a, c};
unpack(domain, &Domain::x); // unsafe
== pointers to other accessors
-- file
struct Domain {
  Field &u, &p;
  double& x(int i) { return u[i]; }
  double& e(int i) { return p[i]; }
};
using Member = double& (Domain::*)(int);
static void copy(Domain& d, Member to, Member from) { (d.*to)(1) = (d.*from)(1); }
-- window
Domain domain{a, c};
copy(domain, &Domain::e, &Domain::x);
== field class with traits and operators
-- file
#include <memory>
template <class T> struct Grid {
  std::unique_ptr<T[]> cells{new T[N]()};
  T& operator()(int i, int j) { return cells[8 * i + j]; }
  void operator+=(Grid& other) { (*this)(1, 1) += other(1, 1) + 1; } // error: u
};
template <> struct apio::FieldTraits<Grid<double>> {
  static const double* data(const Grid<double>& grid) { return grid.cells.get(); }
};
-- setup
Grid<double> u, v;
-- fields
out.add_field("u", u, cells);
-- step
#FU u
u(1, 2) = step;
#LU u
v += u;
u += v; // note
== directives in methods
-- file
template <class T> struct Solver {
  std::vector<T> u = std::vector<T>(N), p = u;
  void momentum() {
#FU u
    mix(u.data(), p.data());
#LU u
  }
  void pressure() {
#FU p
    mix(p.data(), u.data());
#LU p
  }
};
-- setup
Solver<double> flow;
-- fields
out.add_field("u", flow.u, cells);
out.add_field("p", flow.p, cells);
-- step
flow.momentum();
flow.pressure();
== lambdas
-- file
template <class Body> void each_cell(Body body) { for (int i = 1; i < N - 1; ++i) body(i); }
-- window
auto never = [&] { a[1] = 0; };
each_cell([&](int i) { b[i] = a[i]; });
each_cell([a](int i) mutable { a[i] = 0; });
each_cell([x = a.data()](auto i) { x[i] = 0; }); // error: a
== lambda in an algorithm
std::for_each(a.begin(), a.end(), [](double& x) { x = 0; }); // unsafe
== stored function
-- file
#include <functional>
-- setup
std::function<void()> force = [&] { a[1] = 0; }; // unsafe
-- window
force(); // unsafe
== virtual call
-- file
struct Rule { virtual void apply(Field&) {} };
struct Clip : Rule { void apply(Field& x) override { x[1] = 0; } }; // unsafe
-- setup
Rule* rule = steps > 1 ? new Clip : new Rule;
-- window
rule->apply(a); // unsafe
== constructor and destructor
-- file
struct Guard {
  Field& x;
  double kept;
  explicit Guard(Field& field) : x(field), kept(field[1]) {}
  ~Guard() { x[1] = kept + 1; } // error: a
};
-- step
#FU a
Guard guard(a);
#LU a
== branch of a template that is discarded
-- file
template <bool clip> void visit(Field& x) { if constexpr (clip) x[1] = 0; }
-- window
visit<false>(a);
visit<true>(b);
== structured binding and a container of views
std::vector<std::pair<double*, int>> views{{c.data(), 1}, {a.data(), 1}};
for (auto [data, i] : views)
  data[i] = 0; // unsafe
== shared pointer
-- file
#include <memory>
-- setup
auto owner = std::make_shared<Field>(N, 1.0), other = std::make_shared<Field>(N, 1.0);
auto same = owner;
-- fields
out.add_field("u", *owner, cells);
-- step
#FU *owner
advance(owner->data());
#LU *owner
(*other)[1] = 0;
(*same)[1] = 0; // error: *owner
== delete before the close
-- setup
double* u = new double[N]();
-- fields
out.add_field("u", u, cells);
-- step
#FU u
advance(u);
#LU u
-- after
delete[] u; // error: u
== the end of a Loop releases its fields
-- loop
{
  Field u(N);
  out.add_field("u", u, cells);
  apio::Loop loop(out);
  for (int step = 1; step <= steps; ++step) {
    loop.begin_step(step, step);
#FU u, a
    advance(u.data()), advance(a.data());
#LU u, a
    loop.end_step();
  }
}
a[1] = 0;
== exception past the FU
-- file
static void test(double x) { if (x > 0) throw std::runtime_error("diverged"); }
-- window
try {
  test(a[1]);
#FU a
} catch (const std::exception&) {
  a[1] = 0; // unsafe
}
== logging and timing
-- file
#include <chrono>
#include <iostream>
-- window
const auto began = std::chrono::steady_clock::now();
const std::string name = "step " + std::to_string(step);
std::cout << name << ' ' << a[1] << ' ' << began.time_since_epoch().count() << std::endl;
== unseen call that gets a reference
-- file
void library(const Field& x);
-- window
library(a); // cause
== ghosts and segment
-- file
struct Halo {
#pragma apio ghosts(x)
  void wrap(Field& x) { x.front() = x[N - 2]; }
};
void library(Field& x, Field& y);
-- window
Halo().wrap(a);
#pragma apio segment reads(a) writes(b)
library(a, b);
"""


@pytest.mark.parametrize("case", cases(CASES, cxx=True))
def test_case(project, case):
    check(project, case)
