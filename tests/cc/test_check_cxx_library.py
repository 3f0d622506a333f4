"""The check of the C++ library and run time. snippets.py explains the cases and their marks."""

import pytest
from snippets import cases, check

CASES = r"""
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


@pytest.mark.parametrize("case", cases(CASES, cxx=True))
def test_case(project, case):
    check(project, case)
