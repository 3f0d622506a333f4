// What a Learner records of the solver's steps.
//
// A site is a place in the solver's code: a probe that apio-cc has inserted, or a call of
// apio_segment. A stretch is all that runs from one pass of a site to the next pass of any.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace apio::learn {

// A site that is passed more often in a step is too hot for a mark.
constexpr std::uint32_t most_passes = 64;

struct Pass {
  std::uint32_t site = 0;
  std::uint32_t nth = 0;  // Its number among the step's passes of that site, from 1.
  double seconds = 0;     // Since the last step ended, without the hashing.
};

// A change in one of the stretches [from, to), by index in Step::passes.
struct Change {
  std::size_t from = 0;
  std::size_t to = 0;
};

struct FieldChanges {
  std::vector<Change> box;
  std::vector<Change> ghosts;
  std::optional<Change> overwritten;  // The first in the array that the last step ended with.
};

// From the end of one step to the end of the next.
struct Step {
  std::vector<Pass> passes;  // The first stands for the stretch that the last step ended in.
  std::size_t begun = 0;     // The index of the first pass after apio_begin_step.
  double seconds = 0;
  std::vector<FieldChanges> fields;

  double time_at(std::size_t index) const {
    return index < passes.size() ? passes[index].seconds : seconds;
  }
};

struct SiteFacts {
  bool ran = false;  // In a recorded step.
  bool hot = false;  // It was passed too often, or on another thread. It has no more passes.
};

struct FieldFacts {
  std::string name;
  bool has_ghosts = false;
  double hash_seconds = 0;  // The least that one look at it took.
};

struct Record {
  std::vector<Step> steps;
  std::vector<SiteFacts> sites;
  std::vector<FieldFacts> fields;
};

}  // namespace apio::learn
