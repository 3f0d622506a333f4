// Finds the snapshots that a dead job had written but not named. No MPI.
//
// A rank stores its records only after its step has ended and the guard has passed its fields, and
// the root stores the metadata only then. So a file whose every block matches its record is the
// snapshot that would have committed, unless the votes that survive say otherwise.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "format/header.hpp"
#include "series/paths.hpp"

namespace apio::series {

struct Unfinished {
  Paths paths;  // Of its run.
  std::uint64_t serial;
  storage::Path file;
  format::Header header;  // As it was written with the metadata.
};

// Those whose metadata was written, oldest first.
std::vector<Unfinished> find_unfinished(const storage::Path& directory);

// Checks every byte. If all is there, makes it a sound and durable snapshot under its hidden name,
// and returns its header. Throws if the file system fails, so that nothing whole is taken for torn.
std::optional<format::Header> finish(const Unfinished& snapshot);

}  // namespace apio::series
