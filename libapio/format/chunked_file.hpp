// Writes a snapshot of format version 3, in memory that does not grow with the size of the fields.
// It calls HDF5, so it is for the tool and not for a solver's writer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "format/reader.hpp"

namespace apio::format {

struct ChunkedSnapshot {
  Schema schema;  // Its parts are ignored.
  Seal seal;      // With the step, the time, and whatever ties it to another snapshot.
  std::vector<std::vector<std::byte>> values;
  // Fills `out` with that box of an array, packed.
  std::function<void(std::size_t array, const base::Box& box, std::byte* out)> read;

  // Of all arrays, before compression.
  std::uint64_t size() const;
};

// One with that snapshot's step, time and values, and no more.
ChunkedSnapshot values_of(Reader& source);

// Makes the file, which must not exist, syncs it, and reads it back. It throws unless that gives
// all that went in, and then the caller removes the file. The calls of `progress` sum to twice
// the snapshot's size().
void write_chunked(const storage::Path& path, const ChunkedSnapshot& snapshot,
                   const std::function<void(std::uint64_t bytes)>& progress);

}  // namespace apio::format
