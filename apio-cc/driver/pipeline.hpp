// How a source gets from the user to the real compiler. bin/apio-cc does the first stage, and runs
// apio-frontend for the others only if it has to.
//
//   wrapper/scan        decides, without Clang, whether a source may hold a directive at all
//   text/source         finds every directive in a file's text, in live and dead #if arms
//   frontend/parse      has Clang parse the source with a block for each directive, and checks
//   those frontend/lower      adds the source to a Program, in the IR that ir/ defines
//   driver/liveness     asks the real preprocessor which directives it meets, and rewrites those
//   driver/database     adds the other sources that the program calls
//   interpret/          runs the Program on sets of addresses, and records a Trace
//   windows/check       follows the Trace from each LU to its FUs, and judges the writes on the way
//   schedule/           reorders the step's segments, or times them
//   windows/placement   inserts the FUs and LUs that are missing
//   report/             draws the step and its windows
//   driver/copies       turns all the edits into private copies of the user's files
//   driver/outputs      compiles those, and puts the user's file names back into the output
//
// main.cpp runs the stages in this order. Those from interpret/ to report/ are analyse(), below.
#pragma once

#include "windows/insertion_points.hpp"
#include "wrapper/invocation.hpp"

namespace apio::cc {

struct Outcome {
  std::string diagnostics;
  bool failed = false;
  std::string report;
  TextEdits edits;  // To the files of own units.
};

// Prints nothing and writes no file. If it reorders the step, it does so in `program` too.
Outcome analyse(Program& program, const AnalysisOptions& options);

}  // namespace apio::cc
