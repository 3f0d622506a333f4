#include "stream/cadence.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

namespace apio::runtime {
namespace {

using Steps = std::vector<std::int64_t>;

Steps written(const char* options, std::int64_t first, std::int64_t last, double dt,
              double origin = 0) {
  Cadence cadence(parse_options("", options, ""));
  Steps steps;
  double time = origin + static_cast<double>(first) * dt;
  for (std::int64_t step = first; step <= last; ++step, time += dt) {
    if (cadence.due(step, time)) steps.push_back(step);
    cadence.ended(step, time);
  }
  return steps;
}

TEST(Cadence, EveryNthStep) {
  EXPECT_EQ(written("every=4", 0, 9, 1), (Steps{0, 4, 8}));
  EXPECT_EQ(written("every=0", 0, 9, 1), Steps{});
}

TEST(Cadence, TheFirstStepToReachEachMultiple) {
  EXPECT_EQ(written("every_time=1", 0, 11, 0.3), (Steps{0, 4, 7, 10}));
  EXPECT_EQ(written("every_time=1", 1, 11, 0.3), (Steps{4, 7, 10}));
  EXPECT_EQ(written("every_time=1", 1, 3, 2.5), (Steps{1, 2, 3}));
  EXPECT_EQ(written("every_time=1", -5, 4, 0.3), (Steps{-3, 0, 4}));
}

TEST(Cadence, RoundingInASumOfStepsDelaysNothing) {
  Steps expected;
  for (std::int64_t step = 1000; step <= 100000; step += 1000) expected.push_back(step);
  EXPECT_EQ(written("every_time=0.1", 1, 100000, 1e-4), expected);
}

TEST(Cadence, TimeMayFall) {
  EXPECT_EQ(written("every_time=0.1", 0, 11, -0.03), (Steps{0, 4, 7, 10}));
  EXPECT_EQ(written("every_time=1", 1, 11, -0.3, 100), (Steps{4, 7, 10}));
}

TEST(Cadence, TimeMayHaveAnyOriginAndScale) {
  for (const double origin : {0.0, -1e3, 1.7e9, -4e12}) {
    EXPECT_EQ(written("every_time=10", 1, 35, 1, origin), (Steps{10, 20, 30})) << origin;
    EXPECT_EQ(written("every_time=10", 1, 35, -1, origin), (Steps{10, 20, 30})) << origin;
  }
  EXPECT_EQ(written("every_time=1e-17", 1, 35, 1e-18), (Steps{10, 20, 30}));
  EXPECT_EQ(written("every_time=1e17", 1, 35, 1e16), (Steps{10, 20, 30}));
  EXPECT_EQ(written("every_time=1e-300", 1, 3, 1e300), (Steps{1, 2, 3}));
}

TEST(Cadence, ARunThatStartsLateKeepsTheStepsOfOneThatRanThrough) {
  const Steps whole = written("every_time=1", 1, 40, 0.3);
  for (std::int64_t first = 2; first < 30; ++first) {
    EXPECT_EQ(written("every_time=1", first, 40, 0.3),
              Steps(std::lower_bound(whole.begin(), whole.end(), first), whole.end()));
  }
}

}  // namespace
}  // namespace apio::runtime
