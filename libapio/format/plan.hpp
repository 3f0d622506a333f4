// Where every byte of a snapshot goes. hdf5/layout.hpp makes a plan from a schema.
#pragma once

#include <cstdint>
#include <vector>

#include "format/metadata.hpp"

namespace apio::format {

// In a file that several nodes write, the bytes of each begin and end at multiples of `boundary`.
struct Nodes {
  std::vector<std::uint32_t> of_rank;  // May be empty, for one node.
  std::uint64_t boundary = base::page_size;
  bool apart_from_root = false;  // The file's metadata is written on yet another node.
  bool append = false;           // See Appending.
  // Large blocks start at multiples of this, for direct I/O. It divides the boundary.
  std::uint64_t direct_unit = base::page_size;
};

struct Plan {
  Metadata metadata;
  std::vector<Metadata> subfile_metadata;
  std::vector<std::vector<PlannedBlock>> blocks;  // Of each rank, in the order of their arrays.
};

}  // namespace apio::format
