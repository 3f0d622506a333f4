// What a case tells the shared code: its flags, and the numbers that shape its flow.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/vec.hpp"

namespace fv {

// A flag that one case has and the others do not.
struct Flag {
  std::string name;
  std::string help;
  double fallback = 0;
  double least = 0;
  double most = 0;
};

using FlagValues = std::map<std::string, double>;

struct Usage {
  std::string program;
  std::string description;
  std::array<std::int64_t, 3> cells;
  std::int64_t steps;
  std::vector<Flag> flags;
};

// Every snapshot stores the three members here and the case's values().
struct Setup {
  struct Value {
    const char* name;
    double* number;
    bool is_control = false;  // `apio steer` may set it.
  };

  virtual ~Setup() = default;

  virtual Usage usage() const = 0;
  virtual std::vector<Value> values() = 0;

  // A fresh run passes all of the case's flags. A restart passes those that were given, and the
  // other values stay as they were stored.
  virtual void take(const FlagValues& flags) = 0;

  virtual double stable_dt() const = 0;

  // For the line that a restart prints.
  virtual std::string summary() const = 0;

  // The shortest edge of a cell, in a domain of this size.
  double least_spacing(Vector size) const {
    for (int axis = 0; axis < 3; ++axis) size[axis] /= static_cast<double>(cells[axis]);
    return std::min({size[0], size[1], size[2]});
  }

  std::array<std::int64_t, 3> cells{};
  double dt = 0;
  double tolerance = 0;
};

}  // namespace fv
