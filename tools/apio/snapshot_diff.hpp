// What differs between two snapshots.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "commands.hpp"
#include "output.hpp"

namespace apio::tool {

// One pair of snapshots. Either path may be empty, where a series lacks the step.
using Pair = std::array<std::string, 2>;

// Each difference, in both forms.
struct SnapshotDifferences {
  Json records = Json::array();
  std::vector<std::string> lines;
};

SnapshotDifferences compare_snapshots(const Pair& paths, const DiffOptions& options);

}  // namespace apio::tool
