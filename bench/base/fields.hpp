// A workload's fields, as every contender sees them.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "run/field_view.hpp"

namespace bench {

using Field = fv::FieldView;
using Shape = Field::Triple;

// The numbers in this rank's box.
std::int64_t packed_size(const Field& field);
inline bool has_ghosts(const Field& field) {
  return field.memory_shape != field.count;
}

// Copies the box, without ghosts.
void pack(const Field& field, double* to);
// The same box, as `pack` leaves it at `data`.
Field packed_at(const Field& field, const double* data);

// Of the box alone, so that it is the same with and without ghosts. Of a large box it takes
// evenly spaced rows, since the time for all of them would lengthen the windows.
std::uint64_t digest(const Field& field);
std::vector<std::uint64_t> digests(const std::vector<Field>& fields);

// The greatest error that bits=10 allows in this rank's box.
double error_of_ten_bits(const Field& field);

// A shape with a last axis for the components. A field of one component has only the first three.
template <class Size>
std::array<Size, 4> with_components(const Shape& shape, int components) {
  return {static_cast<Size>(shape[0]), static_cast<Size>(shape[1]), static_cast<Size>(shape[2]),
          static_cast<Size>(components)};
}
inline int axes(const Field& field) {
  return field.components > 1 ? 4 : 3;
}

}  // namespace bench
