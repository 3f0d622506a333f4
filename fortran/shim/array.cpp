#include "array.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <climits>

#include "outcome.hpp"

namespace apio::fortran {

static_assert(CFI_MAX_RANK <= std::size(Array{}.extents));

// An array that is not allocated has a rank, but `given` may be null.
extern "C" void shim_describe(const CFI_cdesc_t* given, int rank, int type, Array* array) noexcept {
  *array = {nullptr, {}, 0, 0, type, rank, 1};
  if (given == nullptr || given->base_addr == nullptr) return;
  array->data = static_cast<std::byte*>(given->base_addr);
  const auto element = static_cast<std::int64_t>(given->elem_len);
  for (int axis = 0; axis < array->rank; ++axis) {
    array->extents[axis] = std::max<std::int64_t>(given->dim[axis].extent, 0);
  }
  if (std::count(array->extents, array->extents + array->rank, 0) > 0) return;

  array->last = element;
  std::int64_t packed = element;
  for (int axis = 0; axis < array->rank; ++axis) {
    const CFI_dim_t& along = given->dim[axis];
    // Even one element must have no stride: for cells(2:2)%y gfortran gives the address of
    // cells(2).
    if (along.sm != packed && (axis == 0 || along.extent > 1)) array->contiguous = 0;
    (along.sm < 0 ? array->first : array->last) += along.sm * (along.extent - 1);
    packed *= along.extent;
  }
}

void require_contiguous(const Array& array, std::string_view what) {
  if (array.data == nullptr) refuse("{} is not allocated, or not associated", what);
  if (array.contiguous == 0) {
    refuse(
        "{} is not contiguous: it is a section with gaps, or a component of an array of "
        "structures. Pass a whole array, and leave its ghost cells to the layout",
        what);
  }
}

void require_sane(const Axes& indices, std::string_view what) {
  constexpr std::int64_t largest = std::int64_t{1} << 60;
  for (const std::int64_t index : indices) {
    if (index < -largest || index > largest) refuse("{} has {}, which is beyond 2^60", what, index);
  }
}

std::int64_t product(const Axes& axes) {
  std::int64_t all = 1;
  for (const std::int64_t axis : axes) {
    if (__builtin_mul_overflow(all, axis, &all)) all = INT64_MAX;
  }
  return all;
}

int as_int(std::int64_t count) {
  return static_cast<int>(std::min<std::int64_t>(count, INT_MAX));
}

std::string describe(const Axes& axes) {
  return fmt::format("({})", fmt::join(axes, ", "));
}

}  // namespace apio::fortran
