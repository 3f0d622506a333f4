// Layouts, from Fortran's order and bounds to C's.
#include <algorithm>

#include "outcome.hpp"
#include "streams.hpp"

namespace apio::fortran {
namespace {

Axes read_axes(const CFI_cdesc_t* given, const char* name, std::size_t axes) {
  Axes numbers = copy_of<std::int64_t>(given);
  if (numbers.size() != axes) {
    refuse("{} has {} numbers, but global_shape has {}", name, numbers.size(), axes);
  }
  require_sane(numbers, name);
  return numbers;
}

// How far into lower:upper the `count` cells from `start` lie.
Axes offsets(const Axes& start, const Axes& count, const Axes& lower, const Axes& upper,
             const char* whole) {
  Axes all(start.size());
  if (product(count) == 0) return all;
  for (std::size_t axis = 0; axis < all.size(); ++axis) {
    const std::int64_t last = start[axis] + count[axis] - 1;
    if (start[axis] < lower[axis] || last > upper[axis]) {
      refuse("in dimension {}, the box is {}:{}, and reaches outside {} {}:{}", axis + 1,
             start[axis], last, whole, lower[axis], upper[axis]);
    }
    all[axis] = start[axis] - lower[axis];
  }
  return all;
}

}  // namespace

extern "C" {

int shim_box_layout(apio_stream* const* handle, const CFI_cdesc_t* global_shape,
                    const CFI_cdesc_t* start, const CFI_cdesc_t* count, apio_layout** made,
                    const CFI_cdesc_t* lower, const CFI_cdesc_t* upper,
                    const CFI_cdesc_t* first) noexcept {
  Stream& stream = stream_of(handle);
  const std::size_t axes = copy_of<std::int64_t>(global_shape).size();
  Layout layout;
  Axes counts;
  Axes global_start;
  Axes memory_start(axes);
  const auto check = [&] {
    layout.global_shape = read_axes(global_shape, "global_shape", axes);
    layout.memory_shape = counts = read_axes(count, "count", axes);
    for (const Axes& sizes : {layout.global_shape, counts}) {
      if (std::any_of(sizes.begin(), sizes.end(), [](auto size) { return size < 0; })) {
        refuse("global_shape is {} and count is {}, and neither may be negative",
               describe(layout.global_shape), describe(counts));
      }
    }
    layout.owns_nothing = product(counts) == 0;
    global_start = offsets(read_axes(start, "start", axes), counts, Axes(axes, 1),
                           layout.global_shape, "the global array's");
    if (lower == nullptr) return;
    const Axes lowest = read_axes(lower, "lower", axes);
    const Axes highest = read_axes(upper, "upper", axes);
    memory_start =
        offsets(read_axes(first, "first", axes), counts, lowest, highest, "the local array's");
    for (std::size_t axis = 0; axis < axes; ++axis) {
      layout.memory_shape[axis] = std::max<std::int64_t>(highest[axis] - lowest[axis] + 1, 0);
    }
  };
  const int code = stream.collective(check, [&](bool sound) {
    return apio_box_layout(
        *handle, static_cast<int>(axes), sound ? in_c_order(layout.global_shape).data() : nullptr,
        in_c_order(global_start).data(), in_c_order(counts).data(),
        in_c_order(layout.memory_shape).data(), in_c_order(memory_start).data(), made);
  });
  if (code == APIO_OK) stream.layouts[*made] = layout;
  return code;
}

int shim_list_layout(apio_stream* const* handle, std::int64_t count, apio_layout** made,
                     const std::int64_t* global_ids) noexcept {
  Stream& stream = stream_of(handle);
  const int code = passed_on(apio_list_layout(*handle, count, global_ids, made), stream.rank != 0);
  if (code == APIO_OK) stream.layouts[*made] = {{}, {count}, count == 0};
  return code;
}

int shim_particle_layout(apio_stream* const* handle, const void* given, std::size_t bytes,
                         apio_layout** made) noexcept {
  Stream& stream = stream_of(handle);
  Count& count =
      stream.counts.emplace_back(Count{nullptr, static_cast<const std::int64_t*>(given), 0});
  if (bytes != sizeof count.copy && given != nullptr)
    count = {static_cast<const std::int32_t*>(given), &count.copy, 0};
  const int code = passed_on(apio_particle_layout(*handle, count.wide, made), stream.rank != 0);
  if (code == APIO_OK) {
    stream.layouts[*made] = {{}, {0}, false, &count};
  } else {
    stream.counts.pop_back();
  }
  return code;
}

int shim_block_layout(apio_stream* const* handle, const CFI_cdesc_t* global_shape, int refinement,
                      const CFI_cdesc_t* ghosts, const CFI_cdesc_t* levels,
                      const CFI_cdesc_t* starts, const CFI_cdesc_t* counts,
                      apio_layout** made) noexcept {
  Stream& stream = stream_of(handle);
  const Axes shape = copy_of<std::int64_t>(global_shape);
  const std::size_t axes = shape.size();
  Axes widths;
  std::vector<apio_block> blocks;
  const auto shapes = std::make_shared<std::vector<Axes>>();
  const auto check = [&] {
    if (axes > std::size(apio_block().start))
      refuse("global_shape has {} numbers, and blocks have at most 3", axes);
    widths = read_axes(ghosts, "ghosts", axes);
    const Axes wanted{static_cast<std::int64_t>(axes), levels->dim[0].extent};
    for (const CFI_cdesc_t* given : {starts, counts}) {
      const Axes its{given->dim[0].extent, given->dim[1].extent};
      if (its == wanted || (product(its) <= 0 && wanted[1] <= 0)) continue;
      refuse("{} has shape {}, and needs {}: a column for each entry of levels",
             given == starts ? "starts" : "counts", describe(its), describe(wanted));
    }
    const Axes all_starts = copy_of<std::int64_t>(starts);
    const Axes all_counts = copy_of<std::int64_t>(counts);
    require_sane(all_starts, "starts");
    require_sane(all_counts, "counts");
    for (const int level : copy_of<int>(levels)) {
      const std::size_t first = blocks.size() * axes;
      apio_block& block = blocks.emplace_back(apio_block{level, {}, {}});
      Axes& memory = shapes->emplace_back();
      for (std::size_t axis = 0; axis < axes; ++axis) {
        block.start[axes - 1 - axis] = all_starts[first + axis] - 1;
        block.count[axes - 1 - axis] = all_counts[first + axis];
        memory.push_back(all_counts[first + axis] + 2 * widths[axis]);
      }
    }
  };
  const int code = stream.collective(check, [&](bool sound) {
    return apio_block_layout(
        *handle, static_cast<int>(axes), sound ? in_c_order(shape).data() : nullptr, refinement,
        in_c_order(widths).data(), static_cast<std::int64_t>(blocks.size()), blocks.data(), made);
  });
  if (code == APIO_OK) stream.layouts[*made] = {shape, Axes(axes), false, nullptr, shapes};
  return code;
}

int shim_free_layout(apio_stream* const* handle, apio_layout** layout) noexcept {
  Stream& stream = stream_of(handle);
  const int code = passed_on(apio_free_layout(*handle, *layout), stream.rank != 0);
  if (code == APIO_OK) stream.layouts.erase(std::exchange(*layout, nullptr));
  return code;
}
}

}  // namespace apio::fortran
