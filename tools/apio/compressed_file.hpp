// Writes a compressed snapshot as one file, holding only a bounded part of the fields in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "format/reader.hpp"

namespace apio::tool {

struct NewSnapshot {
  format::Schema schema;  // How its arrays were stored is ignored, but for their bounds.
  format::Header header;  // With the step, the time, and whatever ties it to another snapshot.
  std::vector<std::vector<std::byte>> values;
  // Fills `out` with that box of an array, packed.
  std::function<void(std::size_t array, const base::Box& box, std::byte* out)> read;

  // Of all arrays, before compression.
  std::uint64_t size() const;
};

// One with that snapshot's step, time and values, and no more.
NewSnapshot values_of(format::Reader& source);

// Makes the file, which must not exist, syncs it, and reads it back. It throws unless that gives
// all that went in, and then the caller removes the file. The calls of `progress` sum to twice
// the snapshot's size().
void write_compressed(const storage::Path& path, const NewSnapshot& snapshot,
                      const std::function<void(std::uint64_t bytes)>& progress);

}  // namespace apio::tool
