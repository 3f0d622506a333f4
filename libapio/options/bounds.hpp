// The options `bits` and `tolerance`, which `apio repack` takes too.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/bound.hpp"

namespace apio {

// Each has a value for all fields under the empty name, and values for single fields and vectors.
struct Bounds {
  std::map<std::string, int> bits;
  std::map<std::string, double> tolerances;

  // Both take a text like "10 p:14 T:all", and throw a Failure that says what they expected.
  void read_bits(std::string_view text);
  void read_tolerances(std::string_view text);

  bool lossy() const;
  bool names(const std::string& name) const {
    return bits.count(name) + tolerances.count(name) > 0;
  }
  // Only what is given under that very name.
  base::Bound of(const std::string& name) const;
};

std::string describe_bits(const Bounds& bounds);
std::string describe_tolerances(const Bounds& bounds);

}  // namespace apio
