// The one algorithm by which an FU gets its array back before all of it is written.
//
// A task is one array on its way out, in pieces. Whoever writes or sends takes pieces from the
// front. At FU, release() copies pieces from the back into the spill pool until the two meet:
//
//     | written | being written | in the solver's memory | spilled |
//                                 ^ next                   ^ limit
//
// Pipeline takes the pieces on a writer thread, and io_ranks::Client sends them to an I/O rank.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "pipeline/source.hpp"
#include "pipeline/spill_pool.hpp"
#include "pipeline/stalls.hpp"

namespace apio::pipeline {

// Pieces start at multiples of the smallest size. Pieces of 1 MiB take about 40% more CPU time than
// those of 4 MiB, and give no more bandwidth.
constexpr std::size_t smallest_piece = base::granule_size;
constexpr std::size_t largest_piece = std::size_t{4} << 20;

// Large pieces write faster, but several must fit in the memory that they pass through.
std::size_t piece_size_for(std::uint64_t memory);

// The paper's write_state.
enum class State : std::uint8_t { waiting, writing, finished };

// How a piece that was not spilled is taken.
enum class Route : std::uint8_t {
  in_place,  // From the source, if that is contiguous. An FU must wait for such a piece.
  bounced,   // Through a bounce buffer.
  // Never: only release() may read the source. It copies every piece, from the front. Nothing else
  // may be queued until it has returned.
  fetched,
};

enum class Release : std::uint8_t { spill, wait };

using Checksums = std::array<std::uint64_t, largest_piece / base::granule_size>;  // Of one piece.

struct Spilled {
  Lease buffer;  // It must be dropped under the Spiller's mutex. Small pieces share one.
  std::byte* data;
  Checksums checksums;
};

struct Task {
  Task(std::unique_ptr<Source> from, Route route, std::size_t size_of_a_piece);

  std::size_t size_of(std::uint64_t piece) const;
  // Whether the next piece can be taken now.
  bool ready() const { return (!fetched && next < limit) || spilled.count(next) != 0; }
  // Whether a piece is neither taken nor spilled.
  bool has_unread() const { return fetched ? limit > 0 : next < limit; }
  // Copies a piece out of the source, and pads it with zeros to a whole page.
  void copy(std::uint64_t piece, std::byte* out, Store store, Checksums& checksums) const;

  const std::unique_ptr<Source> source;
  const std::size_t piece_size;
  const bool fetched;  // Then `limit` counts the pieces that are yet to be spilled.

  // Guarded by the Spiller's mutex.
  const std::byte* in_place;  // The source's bytes, while they may be taken from there.
  State state = State::waiting;
  std::uint64_t next = 0;  // The first piece that has not been taken.
  std::uint64_t limit;     // The first piece that is spilled, or is being copied.
  std::uint64_t end;
  std::map<std::uint64_t, Spilled> spilled;
  int readers = 0;  // Threads that are reading the source.
};

// Every public method is thread-safe.
class Spiller {
 public:
  explicit Spiller(Idle idle = Idle::kept) : pool_(idle) {}
  virtual ~Spiller() = default;

  void set_spill_cap(const SpillCap& cap);
  std::uint64_t spill_cap() const;
  std::uint64_t spill_memory() const;

  // Returns once the source will not be read again. All of it is still written.
  virtual ReleaseCost release(Task& task, Release how, const StallObserver& observer = {});
  // Returns once the source will not be read again. No further piece is written.
  ReleaseCost withdraw(Task& task, const StallObserver& observer = {});
  // Spills the pieces from `first` on, as far as the pool has room. It never waits.
  ReleaseCost spill_from(Task& task, std::uint64_t first, const StallObserver& observer = {});
  State state(const Task& task) const;
  // How many pieces have been taken, unless all have.
  std::optional<std::uint64_t> progress(const Task& task) const;

 protected:
  using Lock = std::unique_lock<std::mutex>;

  // Waits until pieces may have been taken. It lets go of the lock meanwhile.
  virtual void wait_for_progress(Lock& lock) = 0;
  // Called under the lock when a task has been spilled from or withdrawn.
  virtual void task_changed() {}
  // If this thread cannot wait, its release spills all that is left, even past the pool's cap.
  virtual bool may_wait() const { return true; }

  // NOLINTBEGIN(readability-identifier-naming): a subclass uses them like its private members
  mutable std::mutex mutex_;  // Guards the pool, every Task, and a subclass's queue.
  SpillPool pool_;
  int filling_new_memory_ = 0;  // Spills that are under way, and for which the pool grew.
                                // NOLINTEND(readability-identifier-naming)

 private:
  Spilled take_buffer(std::size_t size, bool past_cap);
  bool spill_piece(Task& task, Lock& lock, StallMeter& meter);
  void wait(Lock& lock, StallMeter& meter);

  std::weak_ptr<base::Pages> shared_buffer_;  // The one that small pieces go into now.
  std::size_t shared_used_ = 0;
};

// A task together with its Spiller. Make it before the task is queued, so that a failed allocation
// cannot leave a task that nobody will release.
struct Transfer {
  explicit Transfer(Spiller& its_spiller) : spiller(its_spiller) {}

  ReleaseCost release(Release how, const StallObserver& observer) const {
    return spiller.release(*task, how, observer);
  }
  ReleaseCost withdraw(const StallObserver& observer) const {
    return spiller.withdraw(*task, observer);
  }
  ReleaseCost spill_from(std::uint64_t first, const StallObserver& observer) const {
    return spiller.spill_from(*task, first, observer);
  }
  std::optional<std::uint64_t> progress() const { return spiller.progress(*task); }
  // Whether the array will not be read again, though nobody has released it.
  bool finished() const { return spiller.state(*task) == State::finished; }

  Spiller& spiller;
  std::shared_ptr<Task> task;
};

}  // namespace apio::pipeline
