#include "transport/tuner.hpp"

#include <algorithm>
#include <utility>

#include "pipeline/spiller.hpp"

namespace apio::transport {
namespace {

using pipeline::largest_piece;
using pipeline::smallest_piece;
using storage::Direct;

// Large writes one at a time, a piece cut into several that are in flight together, and small ones.
std::vector<storage::Pace> paces_for(const Options& options) {
  const auto writes = static_cast<std::uint32_t>(options.writes);
  const auto share = [](std::size_t size, std::uint32_t parts) {
    return static_cast<std::uint32_t>(std::max(size / parts / smallest_piece, std::size_t{1}) *
                                      smallest_piece);
  };
  const auto piece = static_cast<std::uint32_t>(options.piece);
  if (piece != 0 && writes != 0) return {{piece, writes}};
  if (piece > largest_piece / 2) return {{piece, 1}};
  if (piece != 0) return {{piece, 1}, {piece, 4}};
  if (writes > 8) return {{smallest_piece, writes}};
  if (writes != 0)
    return {{share(largest_piece, writes), writes}, {share(largest_piece / 4, writes), writes}};
  return {{largest_piece, 1}, {largest_piece / 4, 4}, {largest_piece / 4, 1}};
}

}  // namespace

Tuner::Tuner(const Options& options, Direct direct, bool tries_cache) {
  for (const storage::Pace& pace : paces_for(options)) candidates_.push_back({{direct, pace}});
  // Not the reverse: a file system that starts cached may be unable to leave direct I/O again.
  if (direct == Direct::automatic && tries_cache)
    candidates_.push_back({{Direct::off, candidates_[0].settings.pace}});
  if (candidates_.size() > 1) search();
}

void Tuner::search() {
  confirming_ = false;
  to_try_ = {chosen_};
  for (std::size_t i = 0; i < candidates_.size(); ++i) {
    candidates_[i] = {candidates_[i].settings};
    if (i != chosen_) to_try_.push_back(i);
  }
}

Tuner::Turn Tuner::next(std::uint64_t bytes) const {
  if (!warm_ || bytes < least_bytes || candidates_.size() == 1) return {chosen_};
  if (to_try_.empty()) return {chosen_, Turn::Kind::usual};
  return {to_try_.front(), Turn::Kind::trial};
}

// A search may have begun since the turn was given out, but no trial has ended.
void Tuner::ended(const Turn& turn) {
  warm_ = true;
  if (turn.kind != Turn::Kind::trial) return;
  to_try_.pop_front();
  ++awaited_;
}

void Tuner::learn(const Turn& turn, const std::optional<Measured>& measured) {
  const bool searching = awaited_ > 0 || !to_try_.empty();
  if (turn.kind == Turn::Kind::usual && measured && !searching) watch(measured->writing);
  if (turn.kind != Turn::Kind::trial) return;
  if (measured) {
    Candidate& tried = candidates_[turn.candidate];
    tried.cost = tried.trials++ > 0 ? std::min(tried.cost, measured->cost()) : measured->cost();
    tried.writing += measured->writing;
    free_ = measured->free;
  }
  if (--awaited_ == 0 && to_try_.empty()) conclude();
}

// A change must save a twentieth of the cost and a hundredth of the run, and do so again in two
// more trials of each.
void Tuner::conclude() {
  const Candidate& usual = candidates_[chosen_];
  double to_beat = usual.cost - std::max(usual.cost / 20, (usual.cost + free_) / 100);
  std::size_t best = chosen_;
  for (std::size_t i = 0; i < candidates_.size(); ++i) {
    if (candidates_[i].trials < (confirming_ ? 2 : 1) || candidates_[i].cost >= to_beat) continue;
    to_beat = candidates_[best = i].cost;
  }
  if (best != chosen_ && !std::exchange(confirming_, true)) {
    to_try_ = {best, chosen_, best, chosen_};
    return;
  }
  if (searches_++ > 0 && best == chosen_)
    pause_ *= 2;  // Storage that is only noisy is tried ever less.
  chosen_ = best;
  settled_ = 0;
  unusual_ = 0;
}

void Tuner::watch(double writing) {
  constexpr int enough = 4;
  const Candidate& usual = candidates_[chosen_];
  const double expected = usual.writing / std::max(usual.trials, 1);
  unusual_ = writing > 2 * expected || writing < expected / 2 ? unusual_ + 1 : 0;
  if (++settled_ >= pause_ && unusual_ >= enough) search();
}

}  // namespace apio::transport
