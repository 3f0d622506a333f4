// What each snapshot of a series is like, from its header and manifest alone. No Python.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"

namespace apio::python {

struct Surveyed {
  std::optional<base::Failure> failure;
  std::int64_t step = 0;
  double time = 0;
  std::uint64_t identity = 0;
  // Equal for snapshots with the same fields, values and meshes, whatever their counts of
  // particles.
  std::uint64_t structure = 0;
  std::vector<std::int64_t> lengths;  // Of each layout's first axis.
};

std::vector<Surveyed> survey(const std::vector<std::string>& paths);

}  // namespace apio::python
