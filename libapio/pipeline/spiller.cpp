#include "pipeline/spiller.hpp"

#include <algorithm>
#include <cstring>

namespace apio::pipeline {

std::size_t piece_size_for(std::uint64_t memory) {
  if (memory < smallest_piece) return largest_piece;
  return std::clamp<std::uint64_t>(memory / 4 / smallest_piece * smallest_piece, smallest_piece,
                                   largest_piece);
}

Task::Task(std::unique_ptr<Source> from, Route route, std::size_t size_of_a_piece)
    : source(std::move(from)),
      piece_size(size_of_a_piece),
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
  const bool spills = how == Release::spill || !may_wait();
  while (task.next < task.limit || task.readers > 0) {
    if (!spills || task.next >= task.limit || !spill_piece(task, lock, meter)) wait(lock, meter);
  }
  return meter.finish();
}

ReleaseCost Spiller::withdraw(Task& task, const StallObserver& observer) {
  StallMeter meter(observer);
  Lock lock(mutex_);
  task.limit = task.end = task.next;
  while (task.readers > 0) wait(lock, meter);
  for (auto& [piece, spilled] : task.spilled) pool_.give_back(std::move(spilled.buffer));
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

bool Spiller::spill_piece(Task& task, Lock& lock, StallMeter& meter) {
  const std::uint64_t index = task.limit - 1;
  const std::size_t size = task.size_of(index);
  const std::uint64_t allocated = pool_.allocated();
  std::optional<base::Pages> buffer = may_wait() ? pool_.take(size) : pool_.take_past_cap(size);
  if (!buffer) return false;
  // The map's node is made first, so that nothing can throw once the piece is claimed.
  std::map<std::uint64_t, Spilled> claimed;
  Spilled& spilled = claimed[index] = {std::move(*buffer), {}};
  task.limit = index;
  ++task.readers;
  const int is_new = pool_.allocated() > allocated ? 1 : 0;
  filling_new_memory_ += is_new;
  lock.unlock();

  const Clock::time_point start = Clock::now();
  // A small field's copy is written soon, and its buffer is still in the cache from last time.
  const Store store = task.source->size() > task.piece_size ? Store::streamed : Store::cached;
  task.copy(index, spilled.buffer.data(), store, spilled.checksums);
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
