// How a source gets from the user to the real compiler. driver/build runs the stages.
//
//   wrapper/scan        decides, without Clang, whether a source may hold a directive at all
//   text/source         finds every directive in a file's text, in live and dead #if arms
//   frontend/parse      has Clang parse the source with a block for each directive, and checks
//   those frontend/lower      lowers the source to a module, in the IR that ir/ defines modules/
//   stores the modules, and links them into a Program driver/liveness     asks the real
//   preprocessor which directives it meets, and rewrites those driver/database     finds the other
//   sources that the program calls interpret/          runs the Program on sets of addresses, and
//   records a Trace windows/check       follows the Trace from each LU to its FUs, and judges the
//   writes on the way schedule/           reorders the step's segments, or times them
//   windows/placement   inserts the FUs and LUs that are missing
//   report/             draws the step and its windows
//   driver/plan         keeps all that for the other commands of the build
//   learn/              inserts probes, or the marks that a run with them has learned
//   driver/copies       turns all the edits into private copies of the user's files
//   driver/outputs      compiles those, and puts the user's file names back into the output
//
// Those from interpret/ to report/ are analyse(), below.
#pragma once

#include "learn/edits.hpp"
#include "windows/insertion_points.hpp"
#include "wrapper/invocation.hpp"

namespace apio::cc {

struct Outcome {
  std::map<Id, std::string> diagnostics;  // These two are by unit.
  std::set<Id> failed;
  Id loop_unit = 0;  // The one that prints the report.
  std::string report;
  TextEdits edits;  // To the files of own units.
  Amendments amendments;
};

// Prints nothing and writes no file. If it reorders the step, it does so in `program` too. `run`
// may be null.
Outcome analyse(Program& program, const AnalysisOptions& options, const LearnedRun* run);

}  // namespace apio::cc
