// Proves that the bytes written from a solver's own array are those that it held at one moment.
//
// The writer copies each slice of the array and hashes the copy, which is what it then writes. So
// no change can come between the hash and the disk, as it could with direct I/O from the array.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <vector>

#include "pipeline/source.hpp"
#include "windows/span.hpp"

namespace apio::windows {

class Guard : public std::enable_shared_from_this<Guard> {
 public:
  // Fits in the first-level cache, so that copying and hashing it is one pass over memory.
  static constexpr std::size_t slice_size = std::size_t{16} << 10;

  // `box` lies in `array`. `on_change` is called, on any thread, when a source reads other bytes
  // than fix() saw. It must not throw.
  Guard(std::unique_ptr<pipeline::BoxSource> box, Span array, std::function<void()> on_change);

  // The box, to be read at most once, from multiples of slice_size. Its contiguous() bytes are
  // not watched, so they are only for a caller who knows that the solver is not running.
  std::unique_ptr<pipeline::Source> source();

  // Before the source is read: remembers the box as it is now. False if the array is gone.
  bool note();
  // Once: takes the box as it is now for what must be written. False if note() saw anything else,
  // or the source has read anything else.
  bool fix();
  // Whether the box is still what fix() saw.
  bool unchanged() const;

 private:
  class WatchedSource;
  using Sums = std::vector<std::uint64_t>;

  bool mapped() const;
  // Of one slice: of its packed `copy`, or with null, of the array.
  std::uint64_t sum_of(std::uint64_t offset, std::size_t size, const std::byte* copy) const;
  std::optional<Sums> sums_now() const;
  void read(std::uint64_t offset, std::size_t size, std::byte* out);

  const std::unique_ptr<pipeline::BoxSource> box_;
  const Span array_;
  const std::function<void()> on_change_;

  // Shared for a whole read, so that none straddles fix(). Each read has its own entries of read_.
  std::shared_mutex mutex_;
  std::vector<std::optional<std::uint64_t>> read_;
  std::optional<Sums> noted_;
  std::optional<Sums> fixed_;
};

}  // namespace apio::windows
