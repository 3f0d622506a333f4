// Runs the stages that program.hpp lists.
#pragma once

#include "windows/insertion_points.hpp"
#include "wrapper/options.hpp"

namespace apio::cc {

struct Outcome {
  std::string diagnostics;
  bool failed = false;
  std::string report;
  TextEdits edits;  // To the files of own units.
};

// Leaves the program's statements in their new order.
Outcome analyse(Program& program, const AnalysisOptions& options);

}  // namespace apio::cc
