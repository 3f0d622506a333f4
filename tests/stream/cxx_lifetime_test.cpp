// The C++ layer, when streams, loops and fields are destroyed in any order or by an exception.
#include "support/cxx.hpp"

namespace apio::test {
namespace {

TEST_F(Cxx, AFieldMayDieBeforeItsStream) {
  {
    Stream out(world(), directory, "check=on");
    const Layout cells = four_each(out);
    const HeldWriter held(disk);
    Grid grid;
    out.add_field("T", grid, cells);
    Loop loop(out);
    step(loop, 1, grid);
  }
  expect_filled(1);
}

TEST_F(Cxx, AFieldMayOutliveItsStream) {
  Grid grid;
  {
    Stream out(world(), directory);
    out.add_field("T", grid, four_each(out));
    Loop loop(out);
    step(loop, 1, grid);
  }
  expect_filled(1);
}

// Another stream's directives must not ask a dead container for its array.
TEST_F(Cxx, ADeadFieldIsNeverLocated) {
  static int located = 0;
  struct Counted {
    double* data() {
      ++located;
      return cells.data();
    }
    std::array<double, 4> cells{};
  };
  Counted field;
  Array p;
  Stream out(world(), directory);
  Output other("", "other");
  other.add("p", p);
  out.add_field("T", field, four_each(out));
  located = 0;
  other.step(1, p);
  EXPECT_EQ(located, 0) << "before the loop";
  {
    Loop loop(out);
    loop.begin_step(1, 1);
    iwait(field);
    iwrite(field);
    loop.end_step();
  }
  located = 0;
  other.step(2, p);
  apio_free(apio_alloc(8));
  out.close();
  EXPECT_EQ(located, 0) << "after the loop";
}

// The ranks throw one at a time, so a collective call would hang.
TEST_F(Cxx, UnwindingCommitsTheEndedStepsAndMakesNoCollectiveCall) {
  int turn = 0;
  long mpi_calls = 0;
  Gate gate;
  const auto solve = [&] {
    Stream out(world(), directory);
    Grid grid;
    out.add_field("T", grid, four_each(out));
    Loop loop(out);
    step(loop, 1, grid);
    out.flush();
    disk.set_rule([&](const Call& call) {
      if (call.writer_does(Op::open)) gate.pass();
      return 0;
    });
    step(loop, 2, grid);
    loop.begin_step(3, 3);
    iwait(grid);
    iwrite(grid);
    gate.open();
    for (; turn < rank(); ++turn) barrier();
    mpi_calls = library_calls().mpi;
    throw std::domain_error("diverged");
  };
  EXPECT_THROW(solve(), std::domain_error);
  EXPECT_EQ(library_calls().mpi, mpi_calls);
  for (; turn < ranks(); ++turn) barrier();
  EXPECT_EQ(results.steps(), (Axes{1, 2}));
  expect_filled(2);
}

}  // namespace
}  // namespace apio::test
