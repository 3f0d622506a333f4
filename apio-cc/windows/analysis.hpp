// The entry to this folder: all that is known about a program in its current order.
#pragma once

#include "windows/check.hpp"
#include "windows/insertion_points.hpp"
#include "windows/profile.hpp"

namespace apio::cc {

struct Analysis {
  // Interprets and checks the program.
  Analysis(const Program& whole, Settings settings) : program(whole), execution(whole, settings) {}

  const Program& program;
  Execution execution;
  const Trace& trace = execution.trace();
  Windows windows{execution};
  Profile profile{execution, windows};
  InsertionPoints points{execution};
  std::vector<Finding> findings = check(execution, windows);
};

// A window below this fraction of a step saves nothing.
constexpr double near_zero = 0.02;

// What keeps the field's window short: a write that only may be to the field, or one that may be of
// ghosts.
Explanation explain_short(Analysis& analysis, Id field);

struct Placed {
  const InsertionPoint* point = nullptr;
  Node::Kind kind = Node::Kind::fu;
  std::string operand;  // Empty for a mark that names the field, and not its array.
};

struct Placement {
  std::set<Id> placed;               // Fields.
  std::map<Id, Explanation> copied;  // Why each of the others has no marks.
};

// --apio-auto: gives each field that has no LU the earliest LU, and the latest FUs, that can be
// proved safe, if `accepts` them. Adds them to the windows, and to `edits` if they are in an own
// unit.
//
// All the directives of a field go in one source. Each source is compiled alone and makes only its
// own edits, so whichever sources are built with the flag, no LU lacks its FUs.
Placement place_directives(
    Analysis& analysis, TextEdits& edits,
    const std::function<bool(Id field, const std::vector<Placed>&)>& accepts);

}  // namespace apio::cc
