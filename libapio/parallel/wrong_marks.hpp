// The fields whose marks the guard has found wrong, on their way from any rank to all. A mistake
// that shows on one rank may be hidden on another for now, as by a region of zeros.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <functional>

#include "fields/field.hpp"

namespace apio::runtime {

// It has a fixed size, to be merged by MPI. Fields that do not fit follow with the next snapshot.
class WrongMarks {
 public:
  WrongMarks() = default;
  // Takes the distrusted fields that have not been announced yet.
  explicit WrongMarks(const std::deque<Field>& fields) {
    for (std::uint32_t index = 0; index < fields.size() && count_ < found_.size(); ++index) {
      const Field& field = fields[index];
      if (field.history.distrusted() && !field.announced) {
        found_[count_++] = {index, field.history.distrust};
      }
    }
  }

  void merge(const WrongMarks& other) {
    std::array<Found, 2 * most> both;
    const auto first = both.begin();
    auto last = std::merge(found_.begin(), found_.begin() + count_, other.found_.begin(),
                           other.found_.begin() + other.count_, first);
    last = std::unique(first, last, [](Found a, Found b) { return a.index == b.index; });
    count_ = static_cast<std::uint32_t>(std::min<std::ptrdiff_t>(last - first, most));
    std::copy_n(first, count_, found_.begin());
  }

  // Makes this rank distrust them too, and gives `warn` a message for each that is new.
  void announce(std::deque<Field>& fields,
                const std::function<void(const std::string&)>& warn) const {
    for (std::size_t i = 0; i < count_; ++i) {
      Field& field = fields.at(found_[i].index);
      if (std::exchange(field.announced, true)) continue;
      field.history.stop_trusting(found_[i].reason);
      const Wording words = wording(field.language);
      warn(fmt::format(
          fmt::runtime(
              found_[i].reason == windows::Distrust::changed_early
                  ? "field '{0}' changed between its {1} and {2}, so it is copied from now on; "
                    "move the {1} after its last update"
                  : "field '{0}' changed between {2} and its next {3}, so it is copied from now "
                    "on; "
                    "put an {3} ahead of that update"),
          field.name, words.lu, words.end_step, words.fu));
    }
  }

 private:
  static constexpr std::size_t most = 32;
  struct Found {
    std::uint32_t index;
    windows::Distrust reason;
    bool operator<(const Found& other) const {
      return std::pair(index, reason) < std::pair(other.index, other.reason);
    }
  };

  std::array<Found, most> found_{};  // In order.
  std::uint32_t count_ = 0;
};

}  // namespace apio::runtime
