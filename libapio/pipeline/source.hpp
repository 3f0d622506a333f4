// The bytes of one write, wherever they lie in memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/box.hpp"

namespace apio::pipeline {

class Source {
 public:
  virtual ~Source() = default;
  virtual std::uint64_t size() const = 0;
  // Copies out the bytes from `offset` on. Both numbers are whole elements. Thread-safe.
  virtual void pack(std::uint64_t offset, std::size_t size, std::byte* out) const = 0;
  // The bytes themselves, if they lie in memory just as they are to be stored.
  virtual const std::byte* contiguous() const { return nullptr; }
};

// A box of a local array, without its ghosts.
class BoxSource final : public Source {
 public:
  BoxSource(const void* array, const base::Shape& memory_shape, const base::Box& box,
            std::size_t cell_size);

  std::uint64_t size() const override { return size_; }
  void pack(std::uint64_t offset, std::size_t size, std::byte* out) const override;
  const std::byte* contiguous() const override { return axes_.empty() ? first_ : nullptr; }

  // How many of its bytes are adjacent in memory.
  std::uint64_t run_size() const { return run_; }
  // Calls visit(bytes, length) for each part of this range that is adjacent in memory, in order.
  template <class Visit>
  void for_each_run(std::uint64_t offset, std::size_t size, const Visit& visit) const;

 private:
  struct Axis {
    std::uint64_t count;
    std::uint64_t stride;
  };

  const std::byte* first_;
  std::uint64_t size_;
  std::uint64_t run_;
  std::vector<Axis> axes_;  // Across runs, fastest first.
};

template <class Visit>
void BoxSource::for_each_run(std::uint64_t offset, std::size_t size, const Visit& visit) const {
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
      visit(first_ + run + skipped, length);
      offset += length;
      size -= length;
      skipped = 0;
    }
  }
}

}  // namespace apio::pipeline
