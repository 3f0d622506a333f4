// Chooses the passes at which a field's FU and LU belong, in one recorded step.
#pragma once

#include "learn/record.hpp"

namespace apio::learn {

// Indices in Step::passes.
struct Choice {
  std::optional<std::size_t> fu;  // None if the field changes before any site is passed.
  // Later ones, for a step that skips the first update.
  std::vector<std::size_t> further_fus;
  std::optional<std::size_t> lu;  // None if the LU belongs at the end of the step.
};

class Chooser {
 public:
  explicit Chooser(const Record& record);

  // The field must have changed in the step.
  Choice choose(std::size_t step, const FieldChanges& changes) const;
  std::uint32_t passes_of(std::size_t step, std::uint32_t site) const {
    return passes_[step][site];
  }

 private:
  template <class IsPlain>
  std::optional<std::size_t> nearest(std::size_t step, const std::vector<std::size_t>& candidates,
                                     double otherwise, const IsPlain& is_plain) const;
  bool is_steady(std::uint32_t site) const;

  const Record& record_;
  std::vector<std::vector<std::uint32_t>> passes_;  // By step and site.
};

}  // namespace apio::learn
