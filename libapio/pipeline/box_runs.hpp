// Which bytes of a local array a box of it takes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "base/box.hpp"

namespace apio::pipeline {

class BoxRuns {
 public:
  BoxRuns(const base::Shape& memory_shape, const base::Box& box, std::size_t cell_size)
      : size_(base::volume(box.count) * cell_size), run_(cell_size) {
    if (size_ == 0) return;
    std::uint64_t stride = cell_size;
    for (std::size_t axis = memory_shape.size(); axis-- > 0;) {
      const auto count = static_cast<std::uint64_t>(box.count[axis]);
      first_ += static_cast<std::uint64_t>(box.start[axis]) * stride;
      if (axis_count_ == 0 && stride == run_) {
        run_ *= count;
      } else if (count > 1) {
        axes_.at(axis_count_++) = {count, stride};
      }
      stride *= static_cast<std::uint64_t>(memory_shape[axis]);
    }
  }

  std::uint64_t size() const { return size_; }
  std::uint64_t first() const { return first_; }
  bool contiguous() const { return axis_count_ == 0; }

  // For a range of the packed box: calls visit(offset in the array, length) for each part of it
  // that is adjacent in memory, in order.
  template <class Visit>
  void for_each(std::uint64_t offset, std::size_t size, const Visit& visit) const {
    const Axis fastest = contiguous() ? Axis{1, 0} : axes_.front();
    while (size > 0) {
      // Divide once per row of runs, not once per run: a run may be a single cell.
      std::uint64_t index = offset / run_;
      std::uint64_t skipped = offset % run_;
      std::uint64_t runs_left = fastest.count - index % fastest.count;
      std::uint64_t run = first_;
      for (std::size_t axis = 0; axis < axis_count_; ++axis) {
        run += index % axes_[axis].count * axes_[axis].stride;
        index /= axes_[axis].count;
      }
      for (; runs_left > 0 && size > 0; --runs_left, run += fastest.stride) {
        const std::size_t length = std::min<std::uint64_t>(run_ - skipped, size);
        visit(run + skipped, length);
        offset += length;
        size -= length;
        skipped = 0;
      }
    }
  }

 private:
  struct Axis {
    std::uint64_t count;
    std::uint64_t stride;
  };

  std::uint64_t first_ = 0;
  std::uint64_t size_;
  std::uint64_t run_;           // How many of the box's bytes are adjacent in memory.
  std::array<Axis, 8> axes_{};  // Across runs, fastest first.
  std::size_t axis_count_ = 0;
};

}  // namespace apio::pipeline
