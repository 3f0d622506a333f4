#include "pipeline/source.hpp"

#include <algorithm>
#include <cstring>

namespace apio::pipeline {

BoxSource::BoxSource(const void* array, const base::Shape& memory_shape, const base::Box& box,
                     std::size_t cell_size)
    : first_(static_cast<const std::byte*>(array)),
      size_(base::volume(box.count) * cell_size),
      run_(cell_size) {
  if (size_ == 0) return;
  std::uint64_t stride = cell_size;
  for (std::size_t axis = memory_shape.size(); axis-- > 0;) {
    const auto count = static_cast<std::uint64_t>(box.count[axis]);
    first_ += static_cast<std::uint64_t>(box.start[axis]) * stride;
    if (axes_.empty() && stride == run_) {
      run_ *= count;
    } else if (count > 1) {
      axes_.push_back({count, stride});
    }
    stride *= static_cast<std::uint64_t>(memory_shape[axis]);
  }
}

void BoxSource::pack(std::uint64_t offset, std::size_t size, std::byte* out) const {
  const Axis fastest = axes_.empty() ? Axis{1, 0} : axes_.front();
  while (size > 0) {
    // Divide once per row of runs, not once per run: a run may be a single cell.
    std::uint64_t index = offset / run_;
    std::uint64_t skipped = offset % run_;
    std::uint64_t runs_left = fastest.count - index % fastest.count;
    std::uint64_t run = 0;
    for (const Axis& axis : axes_) {
      run += index % axis.count * axis.stride;
      index /= axis.count;
    }
    for (; runs_left > 0 && size > 0; --runs_left, run += fastest.stride) {
      const std::size_t length = std::min<std::uint64_t>(run_ - skipped, size);
      std::memcpy(out, first_ + run + skipped, length);
      out += length;
      offset += length;
      size -= length;
      skipped = 0;
    }
  }
}

}  // namespace apio::pipeline
