// Compares one field of two snapshots, whatever their decompositions, in bounded memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "console.hpp"
#include "format/reader.hpp"
#include "numbers.hpp"

namespace apio::tool {

// An array of an open snapshot.
struct Side {
  format::Reader& reader;
  std::size_t index;

  const format::Array& array() const { return reader.schema().arrays[index]; }
  const format::Layout& layout() const { return reader.schema().layouts[array().layout]; }
  std::uint64_t cells() const { return layout().stored_cells(); }
  Side ids() const { return {reader, reader.ids_of(array().layout)}; }
};

struct Comparison {
  std::array<Side, 2> sides;  // With the same number of components.
  std::uint64_t memory;
  Progress& progress;  // In cells, of either side.
};

// For equal shapes. A place is the cell's indices, then the component. Of a level, only the
// cells that both sides have are compared.
void compare_arrays(const Comparison& job, Differences& differences);
// Whether the two arrays, of one type, have the same shape and bytes.
bool identical(const Comparison& job);

// The ids that only one side has.
struct Strays {
  std::uint64_t count = 0;
  std::int64_t least = INT64_MAX;
};

// Each copy of an id is compared with each on the other side, and the widest gap counts. A place
// is the id, then the component.
std::array<Strays, 2> compare_by_id(const Comparison& job, Differences& differences);

// How the meshes of the two sides differ, if they do. Boxes must have the same shape.
std::optional<std::string> compare_meshes(const Comparison& job,
                                          const std::optional<Tolerance>& tolerance);

}  // namespace apio::tool
