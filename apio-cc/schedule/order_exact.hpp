// The best order of a small step, by branch and bound.
//
// A prefix is a set of segments that can run first. There are far fewer prefixes than orders, so
// the bounds on what the rest of the step must cost are worked out once for each.
#pragma once

#include <algorithm>
#include <bitset>
#include <limits>
#include <unordered_map>

#include "schedule/order_problem.hpp"

namespace apio::cc::ordering {

class ExactSearch {
 public:
  // Improves `order`. Returns whether the search was complete, so that no order is better.
  static bool improve(const Problem& problem, const Precedence& precedence, Order& order) {
    if (problem.size() > most_segments) return false;
    ExactSearch search(problem, precedence, order);
    if (search.prefix_of(0) == none) return false;
    search.visit(search.prefixes_.back(),
                 {problem.unchanged_writes, problem.unchanged_writes, 0, 0});
    return search.budget_ > 0;
  }

 private:
  using Set = std::uint64_t;  // Of segments.

  static constexpr std::size_t always_complete = 10;  // This many segments have no budget.
  static constexpr std::size_t most_segments = 64;
  static constexpr std::size_t most_prefixes = 1 << 14;
  static constexpr std::int64_t most_work = 12'000'000;  // Segments and fields looked at.
  static constexpr std::size_t none = std::numeric_limits<std::size_t>::max();
  static constexpr double never = std::numeric_limits<double>::infinity();

  struct Move {
    std::size_t segment;
    std::size_t prefix;
    std::int64_t distance;
    double lateness;  // This and `spans` are lower bounds for the rest of the step, by this move.
    double spans;
  };
  struct OpenField {
    std::size_t index;
    double earliest_lu;
  };
  struct Prefix {
    Set done = 0;
    double now = 0;
    std::vector<Move> moves;
    std::vector<OpenField> open;  // The fields between FU and LU.
    // Lower bounds for the fields whose LU is still to come.
    double lateness = 0;
    double backlog = 0;  // Their lateness, less the time at which the writer can start on them.
    double spans = 0;    // The part of their spans that is still to come.
    double open_writes = 0;
  };
  // What the segments so far have led to.
  struct Partial {
    double written;
    double lateness;
    double spans;
    std::int64_t distance;
  };

  ExactSearch(const Problem& problem, const Precedence& precedence, Order& best)
      : problem_(problem),
        best_(best),
        best_score_(problem.score(best)),
        budget_(problem.size() <= always_complete ? std::numeric_limits<std::int64_t>::max()
                                                  : most_work),
        needs_(problem.size()),
        updaters_(problem.updaters.size()),
        lu_needs_(problem.updaters.size()),
        fu_(problem.updaters.size()) {
    for (std::size_t segment = 0; segment < problem.size(); ++segment) {
      for (std::size_t earlier = 0; earlier < segment; ++earlier) {
        if (precedence.holds(earlier, segment)) needs_[segment] |= only(earlier);
      }
      for (const std::size_t field : problem.updates[segment]) {
        updaters_[field] |= only(segment);
        lu_needs_[field] |= only(segment) | needs_[segment];
      }
    }
  }

  static Set only(std::size_t segment) { return Set{1} << segment; }

  double cost_of(Set segments) {
    double sum = 0;
    for (; segments != 0; segments &= segments - 1, --budget_) {
      sum += problem_.costs[static_cast<std::size_t>(__builtin_ctzll(segments))];
    }
    return sum;
  }

  // The prefix's index. It is made after all its extensions. Returns `none` if there are too many.
  std::size_t prefix_of(Set done) {
    if (const auto known = indices_.find(done); known != indices_.end()) return known->second;
    budget_ -= static_cast<std::int64_t>(problem_.size() + updaters_.size());
    Prefix prefix;
    prefix.done = done;
    prefix.now = cost_of(done);
    for (std::size_t field = 0; field < updaters_.size(); ++field) {
      if ((updaters_[field] & done) == 0 || (updaters_[field] & ~done) == 0) continue;
      prefix.open.push_back({field, prefix.now + cost_of(lu_needs_[field] & ~done)});
      prefix.open_writes += problem_.write_times[field];
    }
    prefix.backlog = -never;
    for (std::size_t segment = 0; segment < problem_.size(); ++segment) {
      if ((done & only(segment)) != 0 || (needs_[segment] & ~done) != 0) continue;
      const std::size_t next = prefix_of(done | only(segment));
      if (next == none) return none;
      add_move(prefix, segment, next);
    }
    if (prefixes_.size() == most_prefixes || budget_ <= 0) return none;
    // A good order, found early, cuts off more of the others.
    std::stable_sort(prefix.moves.begin(), prefix.moves.end(), [&](const Move& a, const Move& b) {
      return problem_.score(a.lateness, a.spans, 0) < problem_.score(b.lateness, b.spans, 0);
    });
    prefixes_.push_back(std::move(prefix));
    return indices_[done] = prefixes_.size() - 1;
  }

  void add_move(Prefix& prefix, std::size_t segment, std::size_t next_index) {
    const Prefix& next = prefixes_[next_index];
    double spanned_writes = prefix.open_writes;
    double queued = 0;
    double backlog = -never;
    for (const std::size_t field : problem_.updates[segment]) {
      if ((updaters_[field] & prefix.done) == 0) spanned_writes += problem_.write_times[field];
      if ((updaters_[field] & ~next.done) != 0) continue;
      queued += problem_.write_times[field];
      const double latest_fu = next.now - cost_of(updaters_[field]);
      backlog = std::max(backlog, queued - latest_fu);
    }
    budget_ -= static_cast<std::int64_t>(problem_.updates[segment].size());
    backlog = std::max(backlog, queued + next.backlog);
    const std::bitset<64> overtaken = (only(segment) - 1) & ~prefix.done;
    const Move move{segment, next_index, static_cast<std::int64_t>(overtaken.count()),
                    std::max(next.lateness, next.now + backlog),
                    spanned_writes * problem_.costs[segment] + next.spans};
    const bool first = prefix.moves.empty();
    prefix.lateness = first ? move.lateness : std::min(prefix.lateness, move.lateness);
    prefix.backlog = first ? backlog : std::min(prefix.backlog, backlog);
    prefix.spans = first ? move.spans : std::min(prefix.spans, move.spans);
    prefix.moves.push_back(move);
  }

  void visit(const Prefix& prefix, const Partial& partial) {
    double lateness =
        std::max({partial.lateness, prefix.lateness, partial.written + prefix.backlog});
    for (const OpenField& field : prefix.open) {
      const double start = std::max(partial.written, field.earliest_lu);
      lateness = std::max(lateness, start + problem_.write_times[field.index] - fu_[field.index]);
    }
    budget_ -= static_cast<std::int64_t>(prefix.open.size());
    const Score bound = problem_.score(lateness, partial.spans + prefix.spans, partial.distance);
    if (!(bound < best_score_)) return;
    if (prefix.moves.empty()) {
      best_score_ = bound;
      best_ = order_;
    }
    for (const Move& move : prefix.moves) {
      if (budget_ <= 0) return;
      order_.push_back(move.segment);
      visit(prefixes_[move.prefix], follow(prefix, move, partial));
      order_.pop_back();
    }
  }

  Partial follow(const Prefix& prefix, const Move& move, Partial partial) {
    const Prefix& next = prefixes_[move.prefix];
    for (const std::size_t field : problem_.updates[move.segment]) {
      if ((updaters_[field] & prefix.done) == 0) fu_[field] = prefix.now;
      if ((updaters_[field] & ~next.done) != 0) continue;
      partial.written = std::max(partial.written, next.now) + problem_.write_times[field];
      partial.lateness = std::max(partial.lateness, partial.written - fu_[field]);
    }
    budget_ -= static_cast<std::int64_t>(2 + problem_.updates[move.segment].size());
    partial.spans += move.spans - next.spans;
    partial.distance += move.distance;
    return partial;
  }

  const Problem& problem_;
  Order& best_;
  Score best_score_;
  std::int64_t budget_;
  std::vector<Set> needs_;     // For each segment, those that must run before it.
  std::vector<Set> updaters_;  // For each field.
  std::vector<Set> lu_needs_;  // For each field, those that must run before its LU.
  std::vector<Prefix> prefixes_;
  std::unordered_map<Set, std::size_t> indices_;
  Order order_;             // The path being visited.
  std::vector<double> fu_;  // On that path, for the fields that it has updated.
};

}  // namespace apio::cc::ordering
