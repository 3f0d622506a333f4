// The trace has every path, also some that no run takes, and it does not know an array's extent.
// So a write in a window is an error only where there is no sign of either.
#pragma once

#include "windows/windows.hpp"

namespace apio::cc {

// Why the hit may be harmless, as a clause; or nothing.
std::string caveat_about(Interpreter& interpreter, const Windows& windows, const Window& window,
                         const Window::Conflict& conflict);

}  // namespace apio::cc
