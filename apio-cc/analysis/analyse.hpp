// Runs the stages that program.hpp lists.
#pragma once

#include "analysis/gaps.hpp"
#include "analysis/options.hpp"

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
