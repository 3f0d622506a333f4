// The quick look that lets most sources go straight to the real compiler.
#pragma once

#include "wrapper/command.hpp"

namespace apio::cc {

// False only if no file that `input` can include, in any #if arm, has a directive or a plain
// call of apio_iwrite. The compiler's own copies of the standard C, C++, POSIX, MPI and OpenMP
// headers are taken to have none.
bool may_hold_directive(const Command& command, const Argument& input);

}  // namespace apio::cc
