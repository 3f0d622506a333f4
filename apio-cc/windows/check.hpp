// Judges each window: proved, not proved, or broken.
#pragma once

#include "windows/windows.hpp"

namespace apio::cc {

// What is wrong with one operand of one LU.
struct Finding {
  bool is_error = false;
  bool own = false;  // The LU is in a source that is being compiled.
  bool placed = false;
  Location lu;
  Location cause;
  std::string operand;
  std::string reason;  // One clause, with the cause's place.
  std::string error;   // The whole message, for an error.
  std::string notes;
  Ids fields;
};

std::vector<Finding> check(Interpreter& interpreter, Windows& windows);

// The errors, and one warning for each LU and cause. With `strict`, that is an error too.
std::string diagnostics(const Program& program, const std::vector<Finding>& findings, bool strict);

// Why the access may change a field, as one clause with its place.
std::string describe(const Interpreter& interpreter, const Access& access);

// `location`, or the user's call that leads to it if it is in a library.
Location user_location(const Interpreter& interpreter, Location location, Id& context);

}  // namespace apio::cc
