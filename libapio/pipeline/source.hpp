// The bytes of one write, wherever they lie in memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/checksum.hpp"
#include "pipeline/box_runs.hpp"

namespace apio::pipeline {

// Where a copy goes. Memory that will not be read soon is best written past the caches: that spares
// reading it first, and leaves the solver's data in them.
enum class Store : std::uint8_t { cached, streamed };

// Offsets are multiples of base::granule_size, and sizes are whole elements. Thread-safe.
class Source {
 public:
  virtual ~Source() = default;
  virtual std::uint64_t size() const = 0;
  // Copies out the bytes from `offset` on, and gives the checksum of each granule of the copy.
  // `out` is aligned to a cache line.
  virtual void copy(std::uint64_t offset, std::size_t size, std::byte* out, Store store,
                    std::uint64_t* checksums) const = 0;
  // The bytes themselves, if they lie in memory just as they are to be stored.
  virtual const std::byte* contiguous() const { return nullptr; }
};

// Calls visit(done, length) for each granule of so many bytes.
template <class Visit>
void for_each_granule(std::size_t size, const Visit& visit) {
  for (std::size_t done = 0; done < size; done += base::granule_size) {
    visit(done, std::min(base::granule_size, size - done));
  }
}

// A box of a local array, without its ghosts.
class BoxSource final : public Source {
 public:
  BoxSource(const void* array, const base::Shape& memory_shape, const base::Box& box,
            std::size_t cell_size)
      : array_(static_cast<const std::byte*>(array)), runs_(memory_shape, box, cell_size) {}

  std::uint64_t size() const override { return runs_.size(); }
  void copy(std::uint64_t offset, std::size_t size, std::byte* out, Store store,
            std::uint64_t* checksums) const override;
  const std::byte* contiguous() const override {
    return runs_.contiguous() ? array_ + runs_.first() : nullptr;
  }
  // What copy() would give for one granule.
  std::uint64_t checksum(std::uint64_t offset, std::size_t size) const;

 private:
  const std::byte* array_;
  BoxRuns runs_;
};

}  // namespace apio::pipeline
