// Interposes a function of ours on one that the program and its libraries import. The adapter is
// loaded too late to do that by defining the name, so it changes their global offset tables, as
// LLNL's GOTCHA does for I/O tracers. The adapter's own calls stay as they are.
//
// For the solver's thread. Does not use OpenFOAM.
#pragma once

#include <string>

namespace apio::foam {

// Takes effect at the next apply_interceptions(), which sets `*original` before the first call.
// Nothing is ever undone.
void intercept(const std::string& name, void* replacement, void** original);

// Patches the libraries that are loaded now. It is cheap if none was loaded since the last call.
void apply_interceptions();

}  // namespace apio::foam
