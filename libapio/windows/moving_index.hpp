// Finds moving fields by address, for every FU and LU, without asking each field where it is.
//
// It remembers where each field has been, and asks only those that have been at the address, and a
// fixed number of others in turn. So it is exact for few fields. With many, it may miss one that
// has just come to an address where other fields have been; that field is then copied.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <utility>
#include <vector>

#include "windows/span.hpp"

namespace apio::windows {

class MovingIndex {
 public:
  // `locate` gives the array of each of so many fields, or null.
  MovingIndex(std::size_t count, std::function<const void*(std::size_t)> locate)
      : locate_(std::move(locate)), last_(count) {}

  void ask_all() {
    for (std::size_t field = 0; field < last_.size(); ++field) ask(field);
  }

  // Sets `found` to the fields whose arrays now start inside `span`.
  void find(const Span& span, std::vector<std::size_t>& found) {
    found.clear();
    if (last_.empty()) return;
    if (seen_.size() > 8 * last_.size() + 1024) {
      seen_.clear();
      std::fill(last_.begin(), last_.end(), 0);
      ask_all();
    }
    const auto take = [&](std::size_t field) {
      if (ask(field) - span.begin >= span.size) return false;
      if (std::find(found.begin(), found.end(), field) == found.end()) found.push_back(field);
      return true;
    };
    const auto first = seen_.lower_bound({span.begin, 0});
    const bool known = first != seen_.end() && first->first == span.begin;
    for (auto at = first; at != seen_.end() && at->first - span.begin < span.size; ++at) {
      if (at->second != nobody && ask(at->second) == at->first) found.push_back(at->second);
    }
    // Solvers update their fields in one order, so the next is likely to follow the last one found.
    const std::size_t start = next_;
    for (std::size_t i = 0; i < last_.size() && (i < in_turn || (!known && found.empty())); ++i) {
      const std::size_t field = (start + i) % last_.size();
      if (take(field)) next_ = field + 1;
    }
    if (!known && found.empty()) seen_.emplace(span.begin, nobody);
  }

 private:
  static constexpr std::size_t in_turn = 64;
  static constexpr std::size_t nobody = SIZE_MAX;

  std::uintptr_t ask(std::size_t field) {
    const auto now = reinterpret_cast<std::uintptr_t>(locate_(field));
    if (now != last_[field]) seen_.emplace(now, field);
    return last_[field] = now;
  }

  std::function<const void*(std::size_t)> locate_;
  std::vector<std::uintptr_t> last_;                       // Of each field.
  std::set<std::pair<std::uintptr_t, std::size_t>> seen_;  // Addresses, and who has been there.
  std::size_t next_ = 0;
};

}  // namespace apio::windows
