// The JSON text inside a snapshot from which AP-IO finds everything else, without HDF5.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "format/header.hpp"

namespace apio::format {

struct SubfileOffsets {
  std::uint64_t size = 0;
  std::vector<Extent> areas;
};

struct LayoutOffsets {
  std::uint64_t box_count = 0;
  std::uint64_t boxes = 0;                      // Layout::boxes
  std::uint64_t owners = 0;                     // Layout::owners, or 0 if it is empty.
  std::uint64_t order = 0;                      // Likewise for Layout::order.
  std::vector<std::uint64_t> coordinates = {};  // Layout::coordinates
};

// Where the file has what the schema describes.
struct Offsets {
  std::vector<Extent> areas;  // What the ranks write, in order. The rest is metadata.
  std::uint64_t index = 0;    // The table that leads to each block. Its rows depend on the version.
  std::vector<std::uint64_t> first_rows;  // Of each array in that table. The manifest implies them.
  std::vector<LayoutOffsets> layouts;
  std::vector<std::uint64_t> values;
  std::vector<Extent> attributes;
  std::vector<std::uint64_t> block_counts;  // Of each array. They are known before its boxes are.
  std::vector<SubfileOffsets> subfiles;
  std::uint64_t subfiles_of_ranks = 0;  // Schema::subfiles
  bool aliases = false;                 // Whether the fields that need an alias have one.
};

std::string write_manifest(const Schema& schema, const Offsets& offsets);

// Fills in all but the tables. Throws unless every number is within the limits, and everything
// described fits in the file or in its subfiles.
void read_manifest(std::string_view text, const Header& header, Schema& schema, Offsets& offsets);

std::string_view name_of(MeshKind kind);
std::string_view name_of(LayoutKind kind);

// "/" for level 0, and "/levels/<n>/" for the others.
std::string group_of_level(int level);

// XDMF cannot spell every name. Such a field gets an alias, which is named by its array's index.
constexpr const char* aliases_group = "/apio/aliases";
bool needs_alias(std::string_view name);
std::string alias_of(std::size_t array);
std::string alias_of_vector(std::size_t vector, int level);

// Throws unless `name` can name a field, a value, a vector or a component.
void check_name(std::string_view name);
// The same for the key of an attribute, which may have a '/'.
void check_key(std::string_view key);
// The attribute of a dataset that has its Array::component_names.
constexpr const char* component_names_key = "component_names";

}  // namespace apio::format
