// Fortran's arrays, as C++ sees them. Every list of axes here is in Fortran's order.
#pragma once

#include <ISO_Fortran_binding.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace apio::fortran {

using Axes = std::vector<std::int64_t>;

// Where an array lies. This is type(apio_array), in base.f90.
struct Array {
  std::byte* data;           // Its first element, or null if it is not allocated.
  std::int64_t extents[31];  // The standard allows 15 axes, and ifx 31.
  std::int64_t first;        // Its lowest byte, and the one past its highest, from `data`.
  std::int64_t last;
  int type;
  int rank;
  int contiguous;

  Axes shape() const { return {extents, extents + rank}; }
  std::byte* begin() const { return data + first; }
  std::byte* end() const { return data + last; }
};

// Refuses an array that is not allocated, or has gaps. `what` names it.
void require_contiguous(const Array& array, std::string_view what);

// Refuses an index so large that sums of it would overflow.
void require_sane(const Axes& indices, std::string_view what);

// Stops growing at INT64_MAX.
std::int64_t product(const Axes& axes);

// Stops growing at INT_MAX.
int as_int(std::int64_t count);

std::string describe(const Axes& axes);

template <class Number>
std::vector<Number> in_c_order(const std::vector<Number>& axes) {
  return {axes.rbegin(), axes.rend()};
}

// The elements of an array of rank 1 or 2, whatever its strides.
template <class Number>
std::vector<Number> copy_of(const CFI_cdesc_t* array) {
  // The order of a CFI_dim_t's members is the Fortran compiler's choice.
  const CFI_dim_t* along = array->dim;
  const CFI_index_t columns = array->rank == 2 ? along[1].extent : 1;
  const CFI_index_t column_bytes = array->rank == 2 ? along[1].sm : 0;
  std::vector<Number> numbers;
  for (CFI_index_t j = 0; j < columns; ++j) {
    for (CFI_index_t i = 0; i < along[0].extent; ++i) {
      const auto* element =
          static_cast<const char*>(array->base_addr) + j * column_bytes + i * along[0].sm;
      std::memcpy(&numbers.emplace_back(), element, sizeof(Number));
    }
  }
  return numbers;
}

}  // namespace apio::fortran
