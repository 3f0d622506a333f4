// All of a snapshot's file but what the ranks write: HDF5's structures and AP-IO's tables. It is
// laid out once for a plan, and then filled in for each snapshot with no call to HDF5.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "format/header.hpp"
#include "storage/file.hpp"

namespace apio::format {

constexpr std::string_view hdf5_signature = "\x89HDF\r\n\x1a\n";
// Where HDF5's superblock, in version 1, holds the size of the file.
constexpr std::uint64_t file_size_field = 44;

// What differs between two snapshots of one plan, apart from the blocks.
struct StepInfo {
  std::int64_t step = 0;
  double time = 0;
  std::vector<std::byte> values;  // One after another, in the schema's order.
  std::uint64_t tag = 0;          // If it has subfiles.
};

struct Patch {
  std::uint64_t offset;
  std::vector<std::byte> bytes;
};

// One thread at a time.
struct Metadata {
  std::vector<Patch> patches;
  Header header;
  std::uint64_t step_offset = 0;
  std::uint64_t time_offset = 0;
  std::vector<Extent> values;
  std::vector<std::uint64_t> links;  // The offset of each subfiles_link().

  // Replaces bytes that lie inside one of the patches.
  void set(std::uint64_t offset, const void* data, std::size_t size);
  std::uint64_t checksum() const;

  // Writes all but HDF5's signature and the header's digest, so that no reader takes the file for a
  // snapshot yet. Returns that header.
  Header write_unsigned(storage::File& file, const StepInfo& info);
  // For a subfile: all that it has besides its blocks and records, in the snapshot with this tag.
  std::vector<Patch> for_subfile(std::uint64_t tag) const;
};

// Adds the signature and the digest, once all blocks are there. Returns the finished header. The
// file must be open for reading too.
Header sign(storage::File& file, Header header, std::uint64_t digest);

}  // namespace apio::format
