// The bytes of one write, wherever they lie in memory.
#pragma once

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

 private:
  struct Axis {
    std::uint64_t count;
    std::uint64_t stride;
  };

  const std::byte* first_;
  std::uint64_t size_;
  std::uint64_t run_;       // Bytes that are adjacent in memory.
  std::vector<Axis> axes_;  // Across runs, fastest first.
};

}  // namespace apio::pipeline
