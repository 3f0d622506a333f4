#include "schedule/order.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <stdexcept>

#include "order_oracle.hpp"

namespace apio::cc {
namespace {

using bench::brute_force;
using bench::original_order;
using bench::play;
using bench::random_step;

constexpr std::size_t a = 0;
constexpr std::size_t b = 1;
constexpr std::size_t c = 2;

bool is_allowed(const StepModel& step, const Order& order) {
  std::vector<bool> done(step.segments.size());
  for (const std::size_t segment : order) {
    if (segment >= done.size() || done[segment]) return false;
    for (const std::size_t earlier : step.segments[segment].after) {
      if (!done[earlier]) return false;
    }
    done[segment] = true;
  }
  return order.size() == done.size();
}

// Small costs make many orders tie.
StepModel small_step(std::size_t most_segments, std::mt19937& random) {
  return random_step({1 + random() % most_segments, 1 + random() % 6, random() % 40, random() % 200,
                      random() % 2 == 0 ? 3U : 30U},
                     random);
}

void expect_sound(const StepModel& step, const Order& best) {
  const Order paper = paper_order(step);
  ASSERT_TRUE(is_allowed(step, paper));
  ASSERT_TRUE(is_allowed(step, best));
  EXPECT_LE(predicted_stall(step, best), predicted_stall(step, paper));
  EXPECT_LE(predicted_stall(step, best), predicted_stall(step, original_order(step)));
}

TEST(Stall, IsWhatTheWindowLacks) {
  EXPECT_EQ(predicted_stall({{{4, {a}, {}}, {6, {}, {}}}, {6}}, {0, 1}), 0);
  EXPECT_EQ(predicted_stall({{{4, {a}, {}}, {6, {}, {}}}, {9}}, {0, 1}), 3);
}

TEST(Stall, AFieldQueuesBehindAnother) {
  // a is written from 1 to 3, and b from 3 to 7. The next step needs them at 4 and 5.
  EXPECT_EQ(predicted_stall({{{1, {a}, {}}, {1, {b}, {}}, {2, {}, {}}}, {2, 4}}, {0, 1, 2}), 2);
}

TEST(Stall, AWaitDelaysLaterFus) {
  // a is written at 6 and needed at 2. b is written at 7, just as the solver arrives.
  EXPECT_EQ(predicted_stall({{{1, {a}, {}}, {1, {b}, {}}}, {5, 1}}, {0, 1}), 4);
}

TEST(Stall, AFieldThatNothingUpdatesHasTheWholeStep) {
  EXPECT_EQ(predicted_stall({{{10, {}, {}}}, {10}}, {0}), 0);
  EXPECT_EQ(predicted_stall({{{10, {}, {}}}, {13}}, {0}), 3);
}

TEST(Stall, EqualsThatOfTwoStepsPlayedOut) {
  std::mt19937 random(1);
  for (int count = 0; count < 2000; ++count) {
    const StepModel step = small_step(20, random);
    Order order = original_order(step);
    std::shuffle(order.begin(), order.end(), random);
    ASSERT_EQ(predicted_stall(step, order), play(step, order).stall) << count;
  }
}

TEST(Orders, GiveAWindowToAFieldThatSpansTheStep) {
  // The paper's section 3.2: a b a b a.
  const StepModel step{{{1, {a}, {}}, {1, {b}, {}}, {1, {a}, {0}}, {1, {b}, {1}}, {1, {a}, {2}}},
                       {2, 2}};
  EXPECT_EQ(predicted_stall(step, {0, 1, 2, 3, 4}), 3);
  // Its figure 4(b) exchanges the first two segments, and a gets a window of one.
  EXPECT_EQ(play(step, {1, 0, 2, 3, 4}).windows, 2 * 1 + 2 * 1);
  EXPECT_EQ(paper_order(step), (Order{0, 2, 4, 1, 3}));
  EXPECT_EQ(predicted_stall(step, paper_order(step)), 0);
  EXPECT_EQ(predicted_stall(step, best_order(step)), 0);
}

TEST(Orders, LeaveAChainAlone) {
  const StepModel step{{{1, {a}, {}}, {1, {b}, {0}}, {1, {a}, {1}}}, {2, 2}};
  EXPECT_EQ(paper_order(step), (Order{0, 1, 2}));
  EXPECT_EQ(best_order(step), (Order{0, 1, 2}));
}

TEST(Orders, TakeAStepWithNothingInIt) {
  for (const StepModel& step : {StepModel{}, StepModel{{}, {1}}, StepModel{{{}, {}}, {}},
                                StepModel{{{0, {a}, {}}, {0, {}, {}}, {0, {a}, {}}}, {0}}}) {
    EXPECT_EQ(paper_order(step).size(), step.segments.size());
    EXPECT_EQ(best_order(step), original_order(step));
    EXPECT_EQ(search_order(step, OrderMethod::local_only).order, original_order(step));
  }
}

TEST(Orders, RefuseABrokenModel) {
  for (const StepModel& step : {StepModel{{{1, {b}, {}}}, {1}}, StepModel{{{1, {}, {0}}}, {}},
                                StepModel{{{-1, {}, {}}}, {}}, StepModel{{{NAN, {}, {}}}, {}},
                                StepModel{{{1, {}, {}}}, {INFINITY}}}) {
    EXPECT_THROW(predicted_stall(step, {0}), std::invalid_argument);
    EXPECT_THROW(paper_order(step), std::invalid_argument);
    EXPECT_THROW(best_order(step), std::invalid_argument);
  }
  EXPECT_THROW(predicted_stall({{{}, {}}, {}}, {1, 1}), std::invalid_argument);
}

TEST(Paper, NumbersFieldsByFuAndGathersOddOnesEarlyAndEvenOnesLate) {
  EXPECT_EQ(paper_order({{{1, {b}, {}}, {1, {}, {}}, {1, {b}, {0}}}, {1, 1}}), (Order{0, 2, 1}));
  EXPECT_EQ(paper_order({{{1, {b}, {}}, {1, {a}, {}}, {1, {}, {}}, {1, {a}, {1}}}, {1, 1}}),
            (Order{0, 2, 1, 3}));
}

TEST(Paper, GivesASharedSegmentToItsLowestNumberedField) {
  // Segment 3 belongs to b, which is odd. As a's last segment it would stay.
  EXPECT_EQ(paper_order({{{1, {b}, {}}, {1, {a}, {}}, {1, {}, {1}}, {1, {a, b}, {0, 1}}}, {1, 1}}),
            (Order{0, 1, 3, 2}));
}

TEST(Paper, EndsWhenTwoSegmentsWantOnePlace) {
  // Segments 4 and 5 belong to the odd fields a and c, and both are held up by segment 3.
  const StepModel step{
      {{1, {a}, {}}, {1, {b}, {}}, {1, {c}, {}}, {1, {}, {}}, {1, {a}, {0, 3}}, {1, {c}, {2, 3}}},
      {1, 1, 1}};
  EXPECT_EQ(paper_order(step), (Order{0, 1, 2, 3, 5, 4}));
}

TEST(Best, EqualsBruteForceInStallThenWindowsThenDistance) {
  std::mt19937 random(2);
  int improved = 0;
  for (int count = 0; count < 1000; ++count) {
    SCOPED_TRACE(count);
    StepModel step = small_step(count % 20 == 0 ? 11 : 8, random);
    // Updates of one field need not depend on each other.
    if (count % 5 == 1) step.segments.back().after.clear();
    const FoundOrder found = search_order(step, OrderMethod::exact_if_possible);
    expect_sound(step, found.order);
    EXPECT_TRUE(found.exact);
    ASSERT_EQ(play(step, found.order).rank(), brute_force(step).rank());
    improved += found.order != original_order(step);
  }
  EXPECT_GT(improved, 200);
}

TEST(Best, IsExactForTenSegmentsWithNoDependences) {
  std::mt19937 random(3);
  StepModel step = random_step({10, 6, 0, 120}, random);
  for (StepModel::Segment& segment : step.segments) segment.after.clear();
  const FoundOrder found = search_order(step, OrderMethod::exact_if_possible);
  EXPECT_TRUE(found.exact);
  EXPECT_EQ(play(step, found.order).rank(), brute_force(step).rank());
}

TEST(Best, IsExactForALongStepWithFewOrders) {
  std::mt19937 random(4);
  StepModel step = random_step({62, 8, 100, 100}, random);
  step.write_times.push_back(step.write_times.back());
  step.segments.insert(step.segments.end(), 2, {50, {8}, {}});
  const FoundOrder found = search_order(step, OrderMethod::exact_if_possible);
  EXPECT_TRUE(found.exact);
  EXPECT_EQ(play(step, found.order).rank(), brute_force(step).rank());
}

TEST(Best, LengthensWindowsWhereNothingStalls) {
  const StepModel step{{{1, {a}, {}}, {1, {}, {}}, {1, {a}, {0}}, {9, {}, {}}}, {1}};
  EXPECT_EQ(predicted_stall(step, {0, 1, 2, 3}), 0);
  EXPECT_EQ(play(step, best_order(step)).windows, 10);
}

TEST(Best, KeepsTheOriginalWhereOnlyRoundingDiffers) {
  for (const std::size_t segments : {9, 100}) {
    StepModel step;
    for (std::size_t i = 0; i < segments; ++i) {
      step.segments.push_back({0.1 * static_cast<double>(1 + i % 7), {i}, {}});
      step.write_times.push_back(0.001 * static_cast<double>(1 + i % 3));
    }
    EXPECT_EQ(best_order(step), original_order(step));
  }
}

TEST(Best, GivesTheSameOutcomeInAnyUnit) {
  std::mt19937 random(5);
  for (int count = 0; count < 300; ++count) {
    const StepModel step = small_step(9, random);
    for (const double unit : {1e-9, 0.1, 3e12}) {
      StepModel scaled = step;
      for (StepModel::Segment& segment : scaled.segments) segment.cost *= unit;
      for (double& time : scaled.write_times) time *= unit;
      EXPECT_EQ(play(step, best_order(scaled)).rank(), play(step, best_order(step)).rank());
    }
  }
}

TEST(Best, LocalSearchNearlyAlwaysFindsASmallStepsOptimum) {
  std::mt19937 random(6);
  int optimal = 0;
  for (int count = 0; count < 200; ++count) {
    const StepModel step = small_step(8, random);
    const FoundOrder found = search_order(step, OrderMethod::local_only);
    expect_sound(step, found.order);
    EXPECT_FALSE(found.exact);
    optimal += play(step, found.order).rank() == brute_force(step).rank();
  }
  EXPECT_GE(optimal, 195);
}

TEST(Best, FindsTheFewSegmentsThatMatterInALargeStep) {
  // A chain, and ten fields whose last update needs only the segment before it. That one need not
  // wait for the chain, but belongs to no field, so the paper's algorithm leaves it.
  StepModel step{{}, std::vector<double>(10, 150)};
  for (std::size_t field = 0; field < 10; ++field) step.segments.push_back({1, {field}, {}});
  for (std::size_t i = 10; i < 1980; ++i) step.segments.push_back({1, {}, {i - 1}});
  for (std::size_t i = 0; i < 10; ++i) step.segments[10].after.push_back(i);
  for (std::size_t field = 0; field < 10; ++field) {
    step.segments.push_back({1, {}, {field}});
    step.segments.push_back({1, {field}, {step.segments.size() - 1}});
  }
  EXPECT_GT(predicted_stall(step, paper_order(step)), 1000);
  EXPECT_EQ(predicted_stall(step, best_order(step)), 0);
}

TEST(Best, ImprovesLargeStepsAndRepeatsItself) {
  std::mt19937 random(7);
  for (const std::size_t segments : {24, 64, 65, 200, 2000}) {
    SCOPED_TRACE(segments);
    const StepModel step = random_step({segments, 2 + segments / 4, 100 / segments, 80}, random);
    const Order best = best_order(step);
    expect_sound(step, best);
    EXPECT_LT(play(step, best).rank(), play(step, paper_order(step)).rank());
    EXPECT_EQ(best_order(step), best);
  }
}

}  // namespace
}  // namespace apio::cc
