#include "pipeline/spiller.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace apio::pipeline {
namespace {

// A pool with so much room wastes a little of it, to need fewer buffers and fewer sizes of them.
constexpr std::uint64_t roomy_pool = std::uint64_t{32} << 20;
// With more than this waiting in the pool, a copy has left the cache before it is written.
constexpr std::uint64_t cached_bytes = std::uint64_t{8} << 20;

}  // namespace

std::size_t piece_size_for(std::uint64_t memory) {
  if (memory < smallest_piece) return largest_piece;
  return std::clamp<std::uint64_t>(memory / 4 / smallest_piece * smallest_piece, smallest_piece,
                                   largest_piece);
}

Task::Task(std::unique_ptr<Source> from, Route route, std::size_t size_of_a_piece)
    : source(std::move(from)),
      piece_size(size_of_a_piece),
      fetched(route == Route::fetched),
      in_place(route == Route::in_place ? source->contiguous() : nullptr),
      limit(base::divide_up(source->size(), piece_size)),
      end(limit) {}

std::size_t Task::size_of(std::uint64_t piece) const {
  return std::min<std::uint64_t>(piece_size, source->size() - piece * piece_size);
}

void Task::copy(std::uint64_t piece, std::byte* out, Store store, Checksums& checksums) const {
  const std::size_t size = size_of(piece);
  source->copy(piece * piece_size, size, out, store, checksums.data());
  std::memset(out + size, 0, base::whole_pages(size) - size);
}

void Spiller::set_spill_cap(const SpillCap& cap) {
  const Lock lock(mutex_);
  pool_.set_cap(cap);
}

std::uint64_t Spiller::spill_cap() const {
  const Lock lock(mutex_);
  return pool_.cap();
}

std::uint64_t Spiller::spill_memory() const {
  const Lock lock(mutex_);
  return pool_.allocated();
}

ReleaseCost Spiller::release(Task& task, Release how, const StallObserver& observer) {
  StallMeter meter(observer);
  Lock lock(mutex_);
  const bool spills = how == Release::spill || !may_wait() || task.fetched;
  while (task.has_unread() || task.readers > 0) {
    if (!spills || !task.has_unread() || !spill_piece(task, lock, meter)) wait(lock, meter);
  }
  return meter.finish();
}

ReleaseCost Spiller::withdraw(Task& task, const StallObserver& observer) {
  StallMeter meter(observer);
  Lock lock(mutex_);
  task.end = task.next;
  task.limit = task.fetched ? 0 : task.next;
  while (task.readers > 0) wait(lock, meter);
  task.spilled.clear();
  task_changed();
  return meter.finish();
}

ReleaseCost Spiller::spill_from(Task& task, std::uint64_t first, const StallObserver& observer) {
  StallMeter meter(observer);
  Lock lock(mutex_);
  while (may_wait() && std::max(first, task.next) < task.limit && spill_piece(task, lock, meter)) {
  }
  return meter.finish();
}

std::optional<std::uint64_t> Spiller::progress(const Task& task) const {
  const Lock lock(mutex_);
  return task.next < task.end ? std::optional(task.next) : std::nullopt;
}

State Spiller::state(const Task& task) const {
  const Lock lock(mutex_);
  return task.state;
}

// Mapping a buffer for each of thousands of blocks would cost more than copying them. And a count
// of particles gives another size in every snapshot, so sizes are rounded up to 8 for each
// doubling.
Spilled Spiller::take_buffer(std::size_t size, bool past_cap) {
  size = base::whole_pages(size);
  const bool roomy = pool_.cap() >= roomy_pool;
  const bool shares = roomy && size <= smallest_piece;
  Lease buffer = shares && shared_used_ + size <= largest_piece ? shared_buffer_.lock() : nullptr;
  if (!buffer) {
    const std::size_t step = roomy ? (std::size_t{1} << (63 - __builtin_clzll(size))) / 8 : 1;
    const std::size_t room = shares ? largest_piece : base::round_up(size, step);
    buffer = pool_.lease(past_cap ? pool_.take_past_cap(room) : pool_.take(room));
    if (!buffer) return {};
    if (!shares) return {buffer, buffer->data(), {}};
    shared_buffer_ = buffer;
    shared_used_ = 0;
  }
  return {buffer, buffer->data() + std::exchange(shared_used_, shared_used_ + size), {}};
}

bool Spiller::spill_piece(Task& task, Lock& lock, StallMeter& meter) {
  const std::uint64_t index = task.fetched ? task.end - task.limit : task.limit - 1;
  const std::size_t size = task.size_of(index);
  const std::uint64_t allocated = pool_.allocated();
  // A fetched piece has no other way out, so it gets a buffer even from a pool with no room.
  const bool must = !may_wait() || (task.fetched && pool_.taken() <= task.piece_size);
  // The map's node is made first, so that nothing can throw once the piece is claimed.
  std::map<std::uint64_t, Spilled> claimed;
  Spilled& spilled = claimed[index] = take_buffer(size, must);
  if (!spilled.buffer) return false;
  --task.limit;
  // A small field's copy is written soon, and its buffer is still in the cache from last time.
  const bool streams = task.source->size() > task.piece_size || pool_.taken() > cached_bytes;
  ++task.readers;
  const int is_new = pool_.allocated() > allocated ? 1 : 0;
  filling_new_memory_ += is_new;
  lock.unlock();

  const Clock::time_point start = Clock::now();
  task.copy(index, spilled.data, streams ? Store::streamed : Store::cached, spilled.checksums);
  meter.add(start, size);

  lock.lock();
  --task.readers;
  filling_new_memory_ -= is_new;
  task.spilled.merge(claimed);
  task_changed();
  return true;
}

void Spiller::wait(Lock& lock, StallMeter& meter) {
  const Clock::time_point start = Clock::now();
  wait_for_progress(lock);
  meter.add(start, 0);
}

}  // namespace apio::pipeline
