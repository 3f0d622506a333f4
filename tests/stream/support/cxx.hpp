// The fixture of the tests of the C++ layer.
#pragma once

#include <apio/apio.hpp>

#include "support/stream_test.hpp"

namespace apio::test {

// A field class with no data() or size(). It spoils its cells as it dies, so a late read shows.
struct Grid {
  Grid() = default;
  Grid(const Grid&) = delete;
  Grid& operator=(const Grid&) = delete;
  ~Grid() { std::fill(cells.begin(), cells.end(), -1); }
  std::vector<double> cells = std::vector<double>(4);
};

}  // namespace apio::test

template <>
struct apio::FieldTraits<apio::test::Grid> {
  static const double* data(const test::Grid& grid) { return grid.cells.data(); }
  static std::size_t size(const test::Grid& grid) { return grid.cells.size(); }
};

namespace apio::test {

class Cxx : public StreamTest {
 protected:
  static Layout four_each(Stream& out) {
    return out.box_layout({std::int64_t{4} * ranks()}, {std::int64_t{4} * rank()}, {4});
  }

  // What a field holds when every rank's part is `part`.
  template <class Number>
  static std::vector<Number> everywhere(const std::vector<Number>& part) {
    std::vector<Number> all;
    for (int r = 0; r < ranks(); ++r) all.insert(all.end(), part.begin(), part.end());
    return all;
  }

  static void step(Loop& loop, int step, Grid& grid) {
    loop.begin_step(step, step);
    iwait(grid);
    std::fill(grid.cells.begin(), grid.cells.end(), step);
    iwrite(grid);
    loop.end_step();
  }

  void expect_filled(int step, const std::string& field = "T") const {
    EXPECT_EQ(results.read(step, "fields/" + field).as<double>(),
              everywhere(std::vector<double>(4, step)));
  }

  static testing::AssertionResult throws(const std::function<void()>& call, int code,
                                         const std::string& cause) {
    try {
      call();
    } catch (const Error& error) {
      if (error.code() == code) return mentions(error.what(), cause);
      return testing::AssertionFailure() << "code " << error.code() << ": " << error.what();
    }
    return testing::AssertionFailure() << "nothing was thrown";
  }

  const Results results;
  const std::string directory = results.directory();
};

}  // namespace apio::test
