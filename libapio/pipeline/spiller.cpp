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

void Task::pack(std::uint64_t offset, std::size_t size, std::byte* out) const {
  source->pack(offset, size, out);
  std::memset(out + size, 0, base::whole_pages(size) - size);
}

void Spiller::set_spill_cap(std::uint64_t bytes) {
  const Lock lock(mutex_);
  pool_.set_cap(bytes);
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
  for (auto& [piece, buffer] : task.spilled) pool_.give_back(std::move(buffer));
  task.spilled.clear();
  task_changed();
  return meter.finish();
}

State Spiller::state(const Task& task) const {
  const Lock lock(mutex_);
  return task.state;
}

bool Spiller::spill_piece(Task& task, Lock& lock, StallMeter& meter) {
  const std::uint64_t index = task.limit - 1;
  const std::size_t size = task.size_of(index);
  std::optional<base::Pages> buffer = may_wait() ? pool_.take(size) : pool_.take_past_cap(size);
  if (!buffer) return false;
  // The map's node is made first, so that nothing can throw once the piece is claimed.
  std::map<std::uint64_t, base::Pages> claimed;
  std::byte* out = claimed.emplace(index, std::move(*buffer)).first->second.data();
  task.limit = index;
  ++task.readers;
  lock.unlock();

  const Clock::time_point start = Clock::now();
  task.pack(index * task.piece_size, size, out);
  meter.add(start, size);

  lock.lock();
  --task.readers;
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
