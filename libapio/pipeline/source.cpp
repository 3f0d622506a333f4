#include "pipeline/source.hpp"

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
  for_each_run(offset, size, [&](const std::byte* bytes, std::size_t length) {
    std::memcpy(out, bytes, length);
    out += length;
  });
}

}  // namespace apio::pipeline
