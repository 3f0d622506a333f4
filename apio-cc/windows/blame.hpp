// Says which statement stands in the way of a window, and what would help.
#pragma once

#include "windows/windows.hpp"

namespace apio::cc {

struct Explanation {
  std::string reason;  // One clause, with a file and a line.
  std::string advice;  // One change, in the imperative.
  Location cause{};    // The statement that the advice is about, in this context.
  Id context = 0;
};

// The advice that suits every doubt.
inline constexpr const char* learn_from_a_run =
    "learn the window from a run, with --apio-measure and then --apio-costs";

// Why the access may change the array at `address`. If it may only because the array has escaped,
// the statement that let it escape is the cause.
Explanation explain(Execution& execution, const Access& access, Id address);
// The same for an array that has escaped, whatever the access. Nothing if it has not.
std::optional<Explanation> explain_escape(Execution& execution, Id address);

// The user's own statement behind a location in some context: the location itself, or the call that
// leads into the system header that it is in.
Location user_location(const Execution& execution, Location location, Id context);

}  // namespace apio::cc
