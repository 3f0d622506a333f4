// Judges each window: proved, unproved or unsafe.
#pragma once

#include "windows/blame.hpp"

namespace apio::cc {

// What is wrong with one operand of one LU.
struct Finding {
  bool is_error = false;
  bool own = false;     // The LU is in a source that is being compiled.
  bool placed = false;  // --apio-auto placed the LU.
  Location lu;
  Location cause;
  std::string operand;
  std::string reason;  // One clause, with the cause's file and line.
  std::string advice;
  std::string error;  // The whole message, for an error.
  std::string notes;
  Ids fields;
};

// Returns nothing for the windows that are proved.
std::vector<Finding> check(Execution& execution, Windows& windows);

// Formats one unit's errors, and one warning for each LU and cause. With `strict`, a warning is an
// error.
std::string diagnostics(const Program& program, const std::vector<Finding>& findings, Id unit,
                        bool strict);

// Whether the array may be only a part of what the access is known to change.
bool may_share_allocation(Execution& execution, const Windows& windows, Id array,
                          const Access& access);

// The trace has paths that no run takes, and does not know where an array ends. So even a sure
// write in a window may be harmless. Returns a clause that says why it may be, or else nothing.
std::string caveat_about(Execution& execution, const Windows& windows, const Window& window,
                         const Conflict& conflict);

}  // namespace apio::cc
