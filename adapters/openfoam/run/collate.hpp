// The collated format: one file with a block for each rank. The writer may not call MPI, so each
// rank formats its block at once and sends it to the rank that writes.
#pragma once

#include "format/objects.hpp"

namespace apio::foam {

// Collective. `file` is null except on the communicator's master, and `path` is where it will be
// published. Returns writeData's result.
bool collate(const Foam::regIOobject& object, Foam::IOstreamOption option, Foam::label communicator,
             const Foam::fileName& path, Destination* file);

}  // namespace apio::foam
