// A call's options from all three sources, and warnings of those that name no stream.
#pragma once

#include "mpi/team.hpp"
#include "options/options.hpp"

namespace apio::runtime {

// Collective. The root alone reads apio.toml. For apio_split, the team's stream has no name.
Options configure(mpi::Team& team, const char* code);

// For MPI_Finalize: until then, another stream may yet be opened.
void warn_of_unused_sections();

}  // namespace apio::runtime
