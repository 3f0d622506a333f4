#include "format/tiling.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "base/error.hpp"

namespace apio::format {
namespace {

constexpr std::int64_t side = 6;

std::string verdict(const std::vector<base::Box>& boxes) {
  Layout layout{LayoutKind::box, {side, side, side}, {}};
  for (const base::Box& box : boxes) {
    layout.boxes.insert(layout.boxes.end(), box.start.begin(), box.start.end());
    layout.boxes.insert(layout.boxes.end(), box.count.begin(), box.count.end());
  }
  const auto failure = base::attempt([&] { check_tiling(layout); });
  return failure ? failure->what() : "tiles";
}

std::string verdict_by_counting(const std::vector<base::Box>& boxes) {
  for (std::int64_t index = 0; index < side * side * side; ++index) {
    const base::Shape cell{index / side / side, index / side % side, index % side};
    const auto owners = std::count_if(boxes.begin(), boxes.end(), [&](const base::Box& box) {
      bool inside = true;
      for (std::size_t axis = 0; axis < 3; ++axis) {
        inside &= cell[axis] >= box.start[axis] && cell[axis] - box.start[axis] < box.count[axis];
      }
      return inside;
    });
    if (owners == 1) continue;
    return fmt::format("{} cell ({}, {}, {})", owners == 0 ? "no rank owns" : "overlap at", cell[0],
                       cell[1], cell[2]);
  }
  return "tiles";
}

// Moving a box keeps the total volume, so a sum of volumes would pass every one of these.
TEST(Tiling, NamesTheFirstCellThatCountingFindsWrong) {
  int sound = 0;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    std::mt19937 random(seed);
    const auto up_to = [&](std::int64_t most) {
      return std::uniform_int_distribution<std::int64_t>(0, most)(random);
    };
    std::vector<base::Box> boxes{{{0, 0, 0}, {side, side, side}}};
    for (std::int64_t cuts = up_to(12); cuts > 0; --cuts) {
      base::Box& low = boxes[random() % boxes.size()];
      base::Box high = low;
      const std::size_t axis = random() % 3;
      low.count[axis] = up_to(low.count[axis]);
      high.start[axis] += low.count[axis];
      high.count[axis] -= low.count[axis];
      boxes.push_back(high);
    }
    base::Box& moved = boxes[random() % boxes.size()];
    const std::size_t axis = random() % 3;
    moved.start[axis] = up_to(side - moved.count[axis]);

    const std::string expected = verdict_by_counting(boxes);
    EXPECT_THAT(verdict(boxes), testing::HasSubstr(expected)) << "seed " << seed;
    sound += expected == "tiles" ? 1 : 0;
  }
  EXPECT_GT(sound, 100);
  EXPECT_LT(sound, 900);
}

}  // namespace
}  // namespace apio::format
