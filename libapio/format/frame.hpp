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
  std::uint64_t tag = 0;          // If it has parts.
};

struct Patch {
  std::uint64_t offset;
  std::vector<std::byte> bytes;
};

struct Frame {
  std::vector<Patch> patches;
  Seal seal;
  std::uint64_t step_offset = 0;
  std::uint64_t time_offset = 0;
  std::vector<Extent> values;
  std::vector<std::uint64_t> links;  // The offset of each parts_link().

  // Writes all of it but HDF5's signature and the seal's digest, so no reader can take the file for
  // a snapshot yet. Returns that seal. One thread at a time.
  Seal write_unsigned(storage::File& file, const Stamp& stamp);

  // All that a part has besides its pools, for the snapshot with this tag.
  std::vector<Patch> for_part(std::uint64_t tag) const;
};

// Adds those two, once the blocks are all there. Returns the finished seal.
Seal sign(storage::File& file, Seal seal, std::uint64_t digest);

}  // namespace apio::format
