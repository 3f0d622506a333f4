// The quick look that lets most sources go straight to the real compiler.
#pragma once

#include "wrapper/command.hpp"

namespace apio::cc {

struct Sighting {
  bool directive = false;  // A plain call of apio_iwrite counts too.
  bool step = false;       // A call that begins one, or else a directive.
  // It is the output of an earlier command with -E, which has had whatever the flags ask for.
  bool preprocessed = false;
};

// Each is false only if no file that `input` can include has such a thing, in any #if arm. The
// compiler's own copies of the standard C, C++, POSIX, MPI and OpenMP headers are taken to have
// none.
Sighting scan(const Command& command, const Argument& input);

}  // namespace apio::cc
