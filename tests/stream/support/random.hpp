// Seeded choices. A `shared` generator runs alike on every rank, and a `local` one does not.
#pragma once

#include <random>

#include "support/array.hpp"

namespace apio::test {

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_() % (high - low + 1));
  }
  bool one_in(int n) { return between(1, n) == 1; }
  template <class Value>
  Value pick(const std::vector<Value>& values) {
    return values[engine_() % values.size()];
  }

 private:
  std::mt19937_64 engine_;
};

// A shape of about `cells` cells.
Axes random_shape(Random& shared, std::int64_t cells);

// This rank's box, where the first `parts` ranks share the array. It may be empty, or have ghosts.
Cells random_box(Random& shared, Random& local, const Axes& global, int parts);

}  // namespace apio::test
