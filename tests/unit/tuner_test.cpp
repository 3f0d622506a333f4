// The tuner's choices, for storage whose times are given.
#include "transport/tuner.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>

namespace apio::transport {
namespace {

using storage::Direct;
using Storage = std::function<std::optional<double>(const WriteSettings&)>;  // Seconds, or lost.

// The solver computes for a second between snapshots, and hears of each four snapshots later.
std::vector<WriteSettings> run(Tuner& tuner, int snapshots, const Storage& storage,
                               std::uint64_t bytes = Tuner::least_bytes) {
  std::vector<WriteSettings> used;
  std::deque<Tuner::Turn> in_flight;
  for (int i = 0; i < snapshots + 4; ++i) {
    if (i < snapshots) {
      tuner.ended(in_flight.emplace_back(tuner.next(bytes)));
      used.push_back(tuner.candidates()[in_flight.back().candidate].settings);
    }
    if (i < 4) continue;
    const auto seconds = storage(tuner.candidates()[in_flight.front().candidate].settings);
    tuner.learn(in_flight.front(),
                seconds ? std::optional(Measured{0.01, *seconds, 1}) : std::nullopt);
    in_flight.pop_front();
  }
  return used;
}

Tuner tuner_for(const char* options) {
  const Options parsed = parse_options("out", options, "");
  return {parsed, parsed.direct};
}

double striped(const WriteSettings& with) {
  return 8.0 / with.pace.writes;
}

double best_cached(const WriteSettings& with) {
  return with.direct == Direct::off ? 6 : 20;
}

TEST(Tuner, KeepsTheBestAndSearchesAgainWhenTheStorageChanges) {
  Tuner tuner = tuner_for("");
  EXPECT_EQ(run(tuner, 60, striped).back().pace.writes, 4);
  EXPECT_EQ(tuner.searches(), 1);
  EXPECT_EQ(run(tuner, 60, best_cached).back().direct, Direct::off);
  EXPECT_EQ(tuner.searches(), 2);
}

TEST(Tuner, StaysWhereAllIsHiddenBehindTheSolversWork) {
  Tuner tuner = tuner_for("");
  std::mt19937 random(1);
  const auto used = run(tuner, 1000, [&](auto&) { return std::pow(10, -1.0 * (random() % 4)); });
  const auto tried = std::count_if(used.begin(), used.end(),
                                   [](auto& with) { return with.direct == Direct::off; });
  EXPECT_EQ(tuner.chosen(), 0);
  EXPECT_TRUE(tried >= 1 && tried <= 7) << tried;
}

TEST(Tuner, NeverChoosesWhatLostItsSnapshot) {
  Tuner tuner = tuner_for("");
  run(tuner, 40,
      [](auto& with) { return with.pace.writes > 1 ? std::nullopt : std::optional(5.0); });
  EXPECT_EQ(tuner.chosen(), 0);
}

TEST(Tuner, LeavesSmallSnapshotsAndGivenOptionsAlone) {
  Tuner small = tuner_for("");
  for (const auto& with : run(small, 30, striped, Tuner::least_bytes - 1))
    EXPECT_EQ(with.pace.writes, 1);
  Tuner direct = tuner_for("direct=on");
  for (const auto& with : run(direct, 30, best_cached)) EXPECT_EQ(with.direct, Direct::on);
  Tuner one = tuner_for("writes=1");
  for (const auto& with : run(one, 30, striped)) EXPECT_EQ(with.pace.writes, 1);
  Tuner piece = tuner_for("piece=512KiB");
  for (const auto& with : run(piece, 30, striped)) EXPECT_EQ(with.pace.piece, 512 << 10);
  EXPECT_EQ(piece.candidates()[piece.chosen()].settings.pace.writes, 4);
}

}  // namespace
}  // namespace apio::transport
