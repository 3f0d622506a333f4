// The bounded memory that FU copies unwritten pieces into. Not thread-safe.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "base/pages.hpp"

namespace apio::pipeline {

// How large a pool may grow: the larger of `fixed`, and of what the job's memory allows of
// `wanted`.
struct SpillCap {
  // buffer=auto. Small snapshots get room for several.
  static SpillCap automatic(std::uint64_t snapshot_bytes, int ranks_on_node);

  std::uint64_t fixed = 0;
  std::uint64_t wanted = 0;
  int ranks_on_node = 1;
};

// What becomes of the pages of idle buffers, beyond the first few.
enum class Idle : std::uint8_t {
  offered,  // The kernel may take them whenever it needs them.
  // For buffers that MPI sends or receives. A network card may have the pages registered, and would
  // go on using one that the kernel has replaced.
  kept,
};

using Lease = std::shared_ptr<base::Pages>;

// Buffers are reused, since touching fresh memory costs more than the copy.
class SpillPool {
 public:
  explicit SpillPool(Idle idle = Idle::kept) : idle_(idle) {}

  void set_cap(const SpillCap& cap);
  std::uint64_t cap() const;
  std::uint64_t allocated() const { return allocated_; }
  std::uint64_t taken() const { return taken_; }

  // Nothing if the cap is reached, or the system has no memory.
  std::optional<base::Pages> take(std::size_t size);
  // Throws if the system has no memory.
  base::Pages take_past_cap(std::size_t size);
  // Like take(), but only ever new memory, and only if the idle buffers leave room for it.
  std::optional<base::Pages> take_new(std::size_t size);
  void give_back(base::Pages buffer);
  // Has the buffer, if there is one, given back when the last copy of the result is dropped.
  Lease lease(std::optional<base::Pages> buffer);

 private:
  using Clock = std::chrono::steady_clock;
  using Buffers = std::multimap<std::size_t, base::Pages>;

  void measure_share();
  void measure_share_if_due(bool grows);
  std::optional<base::Pages> allocate(std::size_t size);
  void shrink_to(std::uint64_t size);

  const Idle idle_;
  SpillCap cap_;
  std::uint64_t allocated_ = 0;  // Idle or taken.
  std::uint64_t taken_ = 0;
  Buffers resident_;  // Idle.
  std::uint64_t resident_size_ = 0;
  Buffers offered_;  // Idle, and the kernel's to take.

  std::uint64_t share_ = 0;  // Half of this rank's share of the job's free memory.
  Clock::time_point measured_;
  std::uint64_t grown_ = 0;  // Taken since then, of memory that counted as free.
};

}  // namespace apio::pipeline
