// The entry to this folder: all that is known about a program in its current order.
#pragma once

#include "windows/check.hpp"
#include "windows/insertion_points.hpp"
#include "windows/profile.hpp"

namespace apio::cc {

struct Analysis {
  // Interprets and checks the program. Only `with_points` can anything be placed or moved.
  Analysis(const Program& whole, bool with_points)
      : program(whole), execution(whole, with_points) {}

  const Program& program;
  Execution execution;
  const Trace& trace = execution.trace();
  Windows windows{execution};
  Profile profile{execution, windows};
  InsertionPoints points{execution};
  std::vector<Finding> findings = check(execution, windows);
};

// --apio-auto: gives each field that has no LU the earliest LU, and the latest FUs, that can be
// proved safe. Adds them to the windows, and to `edits` if they are in an own unit. Returns, by
// field, why each of the others is left to be copied.
//
// All the directives of a field go in one source. Each source is compiled alone and makes only its
// own edits, so whichever sources are built with the flag, no LU lacks its FUs.
std::map<Id, std::string> place_directives(Analysis& analysis, TextEdits& edits);

}  // namespace apio::cc
