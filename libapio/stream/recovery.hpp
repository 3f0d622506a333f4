// Finds the snapshots that a dead job had written but not named. No MPI.
//
// A rank stores its checksums only after its step has ended and the guard has passed its fields,
// and the root stores the frame only then. So a file whose every block matches its checksum is the
// snapshot that would have committed, unless the votes that survive say otherwise.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "format/seal.hpp"
#include "stream/paths.hpp"

namespace apio::stream {

struct Unfinished {
  Paths paths;  // Of its run.
  std::uint64_t serial;
  storage::Path file;
  format::Seal seal;  // As it was written with the frame.
};

// Those that have a frame, in the order in which they were written.
std::vector<Unfinished> find_unfinished(const storage::Path& directory);

// Checks every byte. If all is there, makes it a sound and durable snapshot under its hidden name,
// and returns its seal. Throws if the file system fails, so that nothing whole is taken for torn.
std::optional<format::Seal> finish(const Unfinished& snapshot);

}  // namespace apio::stream
