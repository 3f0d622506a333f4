// All of a snapshot that is not the ranks' blocks: HDF5's metadata and AP-IO's tables. It is laid
// out once, and stamped onto each snapshot with no call to HDF5.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "format/schema.hpp"
#include "format/seal.hpp"
#include "storage/file.hpp"

namespace apio::format {

// What differs between two snapshots of one plan, apart from the blocks.
struct Stamp {
  std::int64_t step = 0;
  double time = 0;
  std::vector<std::byte> values;  // One after another, in the schema's order.
  std::uint64_t digest = 0;
};

struct Frame {
  struct Part {
    std::uint64_t offset;
    std::vector<std::byte> bytes;
  };

  std::vector<Part> parts;
  Seal seal;
  std::uint64_t step_offset = 0;
  std::uint64_t time_offset = 0;
  std::vector<Extent> values;

  // Completes `file`, whose blocks must be durable already: until now it has no HDF5 signature,
  // so no reader can take it for a snapshot. One thread at a time.
  void write(storage::File& file, const Stamp& stamp);
};

}  // namespace apio::format
