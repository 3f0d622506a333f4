// What no job shows at will: slices that cross, and clocks that drift.
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <random>
#include <thread>

#include "trace/clocks.hpp"
#include "trace/trace_file.hpp"

namespace apio::trace {
namespace {

using namespace std::chrono_literals;

TEST(Trace, NoTwoSlicesOfAThreadCross) {
  std::mt19937 random(1);
  std::vector<Event> events;
  for (std::int64_t step = 0; step < 300; ++step) {
    const Clock::time_point start(random() % 200'000 * 1ns);
    events.push_back({Kind::wait, step, start, start + random() % 9'000 * 1ns});
  }
  std::string text;
  TraceFile file({{"p"}, 1, false, {}}, [&](std::string_view piece) { text += piece; });
  file.add_rank(0, -1, events);
  file.finish();

  std::multimap<int, std::pair<int, int>> earlier;
  const auto trace = nlohmann::json::parse(text);
  for (const auto& slice : trace["traceEvents"]) {
    if (slice["ph"] != "X") continue;
    const int start = slice["ts"];
    const int end = start + slice["dur"].get<int>();
    const Event& given = events.at(slice["args"]["step"]);
    EXPECT_EQ(start, given.start.time_since_epoch() / 1us);
    EXPECT_EQ(end, given.end.time_since_epoch() / 1us);
    for (auto [at, last] = earlier.equal_range(slice["tid"]); at != last; ++at) {
      const auto [other_start, other_end] = at->second;
      ASSERT_TRUE(other_end <= start || (other_start <= start && end <= other_end)) << slice;
    }
    earlier.emplace(slice["tid"], std::pair(start, end));
  }
  EXPECT_EQ(earlier.size(), events.size());
}

TEST(Trace, AClockThatDriftsIsFollowed) {
  const Clock::time_point start = Clock::now();
  const auto other = [&](Clock::time_point mine) { return mine - 100h + (mine - start) / 50; };
  ClockMap map;
  map.compare([&] { return other(Clock::now()); });
  std::this_thread::sleep_for(50ms);
  const Clock::time_point middle = Clock::now();
  std::this_thread::sleep_for(50ms);
  map.compare([&] { return other(Clock::now()); });
  // The drift from either end is 1 ms or more.
  EXPECT_LT(std::chrono::abs(map.to_other(middle) - other(middle)), 400us);
  EXPECT_LT(std::chrono::abs(map.from_other(other(middle)) - middle), 400us);
}

}  // namespace
}  // namespace apio::trace
