// The flags under which Clang reads a source as the real compiler does.
#pragma once

#include "wrapper/command.hpp"
#include "wrapper/toolchain.hpp"

namespace apio::cc {

// Built from what the real compiler reports and from a list of known flags, since Clang refuses
// many of GCC's.
Words clang_flags(const Command& command, const Argument& input, const Toolchain& toolchain);

}  // namespace apio::cc
