// A good order of a large step, by iterated local search.
#pragma once

#include <algorithm>
#include <iterator>
#include <random>
#include <utility>

#include "schedule/order_problem.hpp"

namespace apio::cc::ordering {

class LocalSearch {
 public:
  // An order that is no worse than any of the seeds. The effort is counted, never timed, and the
  // random numbers are fixed by the C++ standard, so a step always gets the same order.
  static Order improve(const Problem& problem, const Precedence& precedence,
                       const std::vector<Order>& seeds) {
    LocalSearch search(problem, precedence);
    const std::int64_t work = std::clamp(
        work_per_segment * static_cast<std::int64_t>(problem.size()), least_work, most_work);
    Scored best = search.scored(seeds.front());
    if (problem.size() < 2) return best.order;
    const auto keeps = [&](Scored found) {
      const bool better = found.score < best.score;
      if (better) best = std::move(found);
      return better;
    };
    // Half of the effort is shared among the seeds, and the rest goes to the winner.
    for (const Order& seed : seeds) {
      search.budget_ += work / 2 / static_cast<std::int64_t>(seeds.size());
      keeps(search.descend(seed));
    }
    search.budget_ += work / 2;
    keeps(search.descend(best.order));
    for (int failures = 0; search.budget_ > 0 && failures < most_failed_restarts;) {
      failures = keeps(search.descend(search.perturbed(best.order))) ? 0 : failures + 1;
    }
    return best.order;
  }

 private:
  // Work is counted in segments and fields looked at.
  static constexpr std::int64_t work_per_segment = 50'000;
  static constexpr std::int64_t least_work = 16'000'000;
  static constexpr std::int64_t most_work = 100'000'000;
  static constexpr std::size_t tries_per_segment = 20;  // Failed tries before a descent ends.
  static constexpr int most_failed_restarts = 30;

  struct Scored {
    Order order;
    Score score;
  };

  LocalSearch(const Problem& problem, const Precedence& precedence)
      : problem_(problem), precedence_(precedence) {
    std::size_t work = problem.size() + problem.updaters.size();
    for (const auto& fields : problem.updates) work += fields.size();
    timing_work_ = static_cast<std::int64_t>(work);
    while ((std::size_t{1} << size_bits_) < problem.size()) ++size_bits_;
  }

  Scored scored(const Order& order) const { return {order, problem_.score(order)}; }
  std::size_t below(std::size_t limit) { return random_() % limit; }

  Scored descend(const Order& start) {
    Scored best = scored(start);
    Order order = start;
    for (std::size_t tries = 0; budget_ > 0 && tries < tries_per_segment * order.size(); ++tries) {
      if (!change(order)) continue;
      budget_ -= timing_work_;
      Score score = problem_.timing(order);
      if (score.timing() <= best.score.timing()) {
        budget_ -= static_cast<std::int64_t>(order.size() * size_bits_ / 2);
        score.distance = distance_from_original(order);
        if (score < best.score) {
          best = {order, score};
          tries = 0;
        }
      }
      order = best.order;
    }
    return best;
  }

  Order perturbed(Order order) {
    for (std::size_t changes = 2 + below(12); changes > 0; --changes) change(order);
    return order;
  }

  // Rearranges a random stretch, as the dependences allow. Returns whether anything moved.
  bool change(Order& order) {
    const std::size_t at = below(order.size());
    const std::size_t reach = 2 + below(std::size_t{2} << below(size_bits_));
    const std::size_t kind = below(5);
    const bool whole_field = kind % 2 == 1;
    const auto here = order.begin() + static_cast<std::ptrdiff_t>(at);
    const auto first = here + 1 - static_cast<std::ptrdiff_t>(std::min(reach, at + 1));
    const auto last = here + static_cast<std::ptrdiff_t>(std::min(reach, order.size() - at));
    budget_ -= 10;
    if (kind < 2) {
      return move_later(std::make_reverse_iterator(here + 1), std::make_reverse_iterator(first),
                        whole_field, [&](auto a, auto b) { return precedence_.holds(b, a); });
    }
    if (kind < 4) {
      return move_later(here, last, whole_field,
                        [&](auto a, auto b) { return precedence_.holds(a, b); });
    }
    // The last kind of change sorts the stretch, which leads back towards the original order.
    budget_ -= last - here;
    if (std::is_sorted(here, last)) return false;
    budget_ -= (last - here) * static_cast<std::ptrdiff_t>(size_bits_ / 2);
    std::sort(here, last);
    return true;
  }

  // Moves the stretch's first segment to its end, perhaps with the other updaters of one of its
  // fields, and with every segment that one of those `pushes` ahead of itself.
  template <class Iterator, class Pushes>
  bool move_later(const Iterator& first, const Iterator& last, bool whole_field,
                  const Pushes& pushes) {
    const std::vector<std::size_t>& fields = problem_.updates[*first];
    const std::vector<std::size_t> alone{*first};
    const std::vector<std::size_t>& chosen =
        whole_field && !fields.empty() ? problem_.updaters[fields[below(fields.size())]] : alone;
    moved_.clear();
    leaders_.clear();
    bool moved = false;
    Iterator kept = first;
    for (Iterator at = first; at != last; ++at) {
      const std::size_t segment = *at;
      const auto pusher = std::find_if(leaders_.begin(), leaders_.end(),
                                       [&](std::size_t leader) { return pushes(leader, segment); });
      budget_ -= 2 + (pusher - leaders_.begin());
      if (pusher != leaders_.end()) {
        moved_.push_back(segment);
      } else if (std::binary_search(chosen.begin(), chosen.end(), segment)) {
        moved_.push_back(segment);
        leaders_.push_back(segment);
      } else {
        *kept++ = segment;
        moved = true;
      }
    }
    std::copy(moved_.begin(), moved_.end(), kept);
    return moved;
  }

  const Problem& problem_;
  const Precedence& precedence_;
  std::mt19937_64 random_;
  std::int64_t budget_ = 0;
  std::int64_t timing_work_ = 0;
  std::size_t size_bits_ = 0;
  std::vector<std::size_t> moved_;    // Scratch for carry.
  std::vector<std::size_t> leaders_;  // Those of moved_ that no other pushes.
};

}  // namespace apio::cc::ordering
