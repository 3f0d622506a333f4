// The JSON text inside a snapshot from which AP-IO finds everything else, without HDF5.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "format/schema.hpp"

namespace apio::format {

// File offsets of what the schema describes.
struct Places {
  std::vector<Extent> pools;          // What the ranks write, in order. The rest is the frame.
  std::uint64_t slots = 0;            // Slot [rank][array]
  std::vector<std::uint64_t> boxes;   // Layout::boxes, for each layout.
  std::vector<std::uint64_t> values;  // For each value.
};

std::string write_manifest(const Schema& schema, const Places& places);

// Throws unless `name` can name a field or a value.
void check_name(std::string_view name);

}  // namespace apio::format
