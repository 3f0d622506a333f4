// The life of an I/O rank. Its own thread only receives, so that a send never waits for the disk.
// A second writes, a turn for each client at a time, and a third drains and syncs.
#pragma once

#include <cstdint>

#include "mpi/handles.hpp"

namespace apio::io_ranks {

// The clients are the `count` ranks from `first` on. Returns when all have left. Their pieces take
// at most `memory` bytes, or the smallest piece for each if that is more.
void serve(const mpi::Comm& comm, int first, int count, std::uint64_t memory);

}  // namespace apio::io_ranks
