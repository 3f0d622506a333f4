// Gives some ranks' blocks and records their offsets in one file.
//
// The records have one area. Raw blocks of virtual datasets have one for each type, which is the
// dataset that those read from. The blocks of chunked datasets have the chunk area, which ends the
// file.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "format/plan.hpp"
#include "hdf5/memory_file.hpp"

namespace apio::hdf5 {

constexpr const char* areas_group = "/apio/data";

struct Areas {
  std::map<Type, Extent> of_type;
  std::vector<Extent> extents;  // In order. Without the chunk area, or any that is empty.
  std::uint64_t boundary = 0;   // Blocks start at the first multiple of this in their area.
};

// `chunked` says which arrays have a chunked dataset. Their blocks get offsets from the chunk
// area's first boundary.
Areas add_areas(MemoryFile& file, const Schema& schema, const format::Nodes& nodes,
                const std::vector<bool>& chunked, std::vector<std::size_t> ranks,
                format::Plan& plan);

}  // namespace apio::hdf5
