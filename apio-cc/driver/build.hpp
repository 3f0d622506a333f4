// Runs one command: plans, edits, and compiles.
#pragma once

#include "wrapper/invocation.hpp"

namespace apio::cc {

// Returns the exit status, or becomes the real compiler if no source needs anything.
int build(const Invocation& invocation);

}  // namespace apio::cc
