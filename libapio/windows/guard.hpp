// Proves that the bytes written from a solver's own array are those that it held at one moment.
//
// The writer copies each granule of the array and hashes the copy, which is what it then writes. So
// no change can come between the hash and the disk, as it could with direct I/O from the array.
// That hash is also the one that the snapshot stores.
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
  // `box` lies in `array`. `on_change` is called, on any thread, when a source reads other bytes
  // than fix() saw. It must not throw. `one_of_many` is for an array that may be freed together
  // with many others.
  Guard(std::unique_ptr<pipeline::BoxSource> box, Span array, bool one_of_many,
        std::function<void()> on_change);

  // The box, to be read at most once. Its contiguous() bytes are
  // not watched, so they are only for a caller who knows that the solver is not running.
  std::unique_ptr<pipeline::Source> source();

  // Before the source is read: remembers the box as it is now. False if the array is gone.
  bool note();
  // Once: takes the box as it is now for what must be written. False if note() saw anything else,
  // or the source has read anything else. It first calls `meanwhile`, and does not hash again what
  // the source reads in that time.
  bool fix(const std::function<void()>& meanwhile);
  // Whether the box is still what fix() saw.
  bool unchanged() const;

 private:
  class WatchedSource;
  using Sums = std::vector<std::uint64_t>;  // For each granule.
  using Reads = std::vector<std::optional<std::uint64_t>>;

  bool mapped() const;
  // Hashes the granules that have no entry in `known`.
  std::optional<Sums> sums_now(const Reads& known = {}) const;
  void read(std::uint64_t offset, std::size_t size, std::byte* out, pipeline::Store store,
            std::uint64_t* sums);

  const std::unique_ptr<pipeline::BoxSource> box_;
  const Span array_;
  const bool may_be_unmapped_;
  const std::function<void()> on_change_;

  // Shared for a whole read, so that none straddles fix(). Each read has its own entries of read_.
  std::shared_mutex mutex_;
  Reads read_;
  std::optional<Sums> noted_;
  std::optional<Sums> fixed_;
};

}  // namespace apio::windows
