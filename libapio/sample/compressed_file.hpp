// Writes a compressed snapshot as one file, holding only a bounded part of the fields in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "format/plan.hpp"
#include "sample/source.hpp"

namespace apio::sample {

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
NewSnapshot values_of(Source& source);

class CompressedFile {
 public:
  // Lays the file out with HDF5, which nothing else here calls.
  explicit CompressedFile(NewSnapshot snapshot);

  // Copies all the arrays, so that write() needs their source no more.
  void read_ahead();
  // Makes the file, which must not exist, syncs it, and reads it back. It throws unless that gives
  // all that went in, and then the caller removes the file. The calls of `progress` sum to twice
  // the snapshot's size(). Only once.
  void write(const storage::Path& path, const std::function<void(std::uint64_t bytes)>& progress);

 private:
  NewSnapshot snapshot_;
  format::Schema tiled_;
  format::Plan plan_;
};

}  // namespace apio::sample
