// The geometry of levels, against a look at every cell.
#include "format/levels.hpp"

#include <gtest/gtest.h>

#include <random>

#include "base/error.hpp"

namespace apio::format {
namespace {

constexpr std::int64_t side = 6;

Layout random_level(std::mt19937& random, int level) {
  const std::int64_t length = side << level;
  Layout layout{LayoutKind::blocks, {length, length}, {}};
  layout.level = level;
  layout.refinement = 2;
  const auto below = [&](std::int64_t end) { return static_cast<std::int64_t>(random() % end); };
  for (std::int64_t boxes = 1 + below(3); boxes > 0; --boxes) {
    const std::int64_t y = below(length);
    const std::int64_t x = below(length);
    layout.boxes.insert(layout.boxes.end(), {y, x, 1 + below(length - y), 1 + below(length - x)});
  }
  return layout;
}

int count_at(const std::vector<base::Box>& boxes, std::int64_t y, std::int64_t x) {
  int count = 0;
  for (const base::Box& box : boxes)
    count += static_cast<int>(base::volume(overlap(box, {{y, x}, {1, 1}}).count));
  return count;
}

std::vector<base::Box> boxes_of(const Layout& layout) {
  std::vector<base::Box> boxes;
  boxes.reserve(layout.box_count());
  for (std::size_t i = 0; i < layout.box_count(); ++i) boxes.push_back(layout.box(i));
  return boxes;
}

TEST(Levels, AreRefusedJustWhenBlocksOverlapOrALevelIsSkipped) {
  std::mt19937 random(1);
  int sound = 0;
  for (int trial = 0; trial < 400; ++trial) {
    const Layout levels[] = {random_level(random, 0), random_level(random, 1),
                             random_level(random, 2)};
    const std::vector<base::Box> boxes[] = {boxes_of(levels[0]), boxes_of(levels[1]),
                                            boxes_of(levels[2])};
    bool bad = false;
    for (std::int64_t cell = 0; cell < 16 * side * side; ++cell) {
      int at[3];
      for (int i = 0; i < 3; ++i)
        at[i] = count_at(boxes[i], cell / (4 * side) >> (2 - i), cell % (4 * side) >> (2 - i));
      bad = bad || at[0] > 1 || at[1] > 1 || at[2] > 1 || (at[0] > 0 && at[1] == 0 && at[2] > 0);
    }
    EXPECT_EQ(base::attempt([&] { check_levels(levels, 3); }).has_value(), bad) << trial;
    sound += bad ? 0 : 1;
  }
  EXPECT_GT(sound, 20);
}

TEST(Levels, ShowEachCellOnceUnlessFinerBlocksCoverIt) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 400; ++trial) {
    Layout levels[] = {random_level(random, 0), random_level(random, 1)};
    for (std::int64_t& number : levels[1].boxes) number -= number % 2;
    if (base::attempt([&] { check_levels(levels, 2); })) continue;
    const std::vector<base::Box> shown = uncovered_boxes(levels[0], &levels[1]);
    const BoxIndex index(levels[0]);
    for (std::int64_t cell = 0; cell < side * side; ++cell) {
      const std::int64_t y = cell / side;
      const std::int64_t x = cell % side;
      const int stored = count_at(boxes_of(levels[0]), y, x);
      EXPECT_EQ(count_at(shown, y, x),
                count_at(boxes_of(levels[1]), 2 * y, 2 * x) > 0 ? 0 : stored);
      EXPECT_EQ(index.cells_in({{y, x}, {1, 1}}), stored);
    }
  }
}

}  // namespace
}  // namespace apio::format
