#include "pipeline/pipeline.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstring>
#include <ctime>
#include <map>
#include <utility>

#include "base/threads.hpp"

namespace apio::pipeline {

struct Task {
  std::unique_ptr<Source> source;
  Sink sink;
  const std::byte* straight = nullptr;
  Clock::time_point expected_release;
  std::size_t piece_size = 0;

  // Guarded by Pipeline::mutex_.
  State state = State::waiting;
  std::uint64_t next = 0;   // The first piece that the writer has not taken.
  std::uint64_t limit = 0;  // The first piece that is spilled, or is being copied.
  std::uint64_t end = 0;
  std::map<std::uint64_t, base::Pages> spilled;
  int readers = 0;  // Threads that are reading the source.

  std::size_t size_of(std::uint64_t piece) const {
    return std::min<std::uint64_t>(piece_size, source->size() - piece * piece_size);
  }

  void pack(std::uint64_t piece, std::byte* out) const {
    const std::size_t size = size_of(piece);
    source->pack(piece * piece_size, size, out);
    std::memset(out + size, 0, base::whole_pages(size) - size);
  }
};

namespace {

// Large pieces write faster, but several must fit in the pool.
std::size_t piece_size_for(std::uint64_t spill_cap) {
  if (spill_cap < smallest_piece) return largest_piece;
  return std::clamp<std::uint64_t>(spill_cap / 4 / smallest_piece * smallest_piece, smallest_piece,
                                   largest_piece);
}

}  // namespace

Pipeline::Pipeline() {
  const base::SignalsBlocked blocked;
  writer_ = std::thread([this] { serve(); });
  pthread_setname_np(writer_.native_handle(), "apio-writer");
}

Pipeline::~Pipeline() {
  {
    const Lock lock(mutex_);
    stopping_ = true;
  }
  work_.notify_one();
  writer_.join();
}

void Pipeline::set_spill_cap(std::uint64_t bytes) {
  const Lock lock(mutex_);
  pool_.set_cap(bytes);
}

std::uint64_t Pipeline::spill_memory() const {
  const Lock lock(mutex_);
  return pool_.allocated();
}

std::shared_ptr<Task> Pipeline::submit(std::unique_ptr<Source> source, Sink sink, Route route,
                                       Clock::time_point expected) {
  auto task = std::make_shared<Task>();
  if (route == Route::straight) task->straight = source->contiguous();
  task->source = std::move(source);
  task->sink = std::move(sink);
  task->expected_release = expected;
  {
    const Lock lock(mutex_);
    task->piece_size = piece_size_for(pool_.cap());
    task->limit = task->end = base::divide_up(task->source->size(), task->piece_size);
    queue_.push_back({task, nullptr});
  }
  work_.notify_one();
  return task;
}

ReleaseCost Pipeline::release(Task& task, Release how) {
  ReleaseCost cost;
  Lock lock(mutex_);
  while (task.next < task.limit || task.readers > 0) {
    const bool may_spill = how == Release::spill && task.next < task.limit;
    if (!may_spill || !spill_piece(task, lock, cost)) sleep(lock, cost);
  }
  return cost;
}

ReleaseCost Pipeline::withdraw(Task& task) {
  ReleaseCost cost;
  Lock lock(mutex_);
  task.limit = task.end = task.next;
  while (task.readers > 0) sleep(lock, cost);
  for (auto& [piece, buffer] : task.spilled) pool_.give_back(std::move(buffer));
  task.spilled.clear();
  work_.notify_one();
  progress_.notify_all();
  return cost;
}

State Pipeline::state(const Task& task) const {
  const Lock lock(mutex_);
  return task.state;
}

void Pipeline::post(Job job) {
  {
    const Lock lock(mutex_);
    queue_.push_back({nullptr, std::move(job)});
  }
  work_.notify_one();
}

void Pipeline::post_urgent(Job job) {
  {
    const Lock lock(mutex_);
    urgent_.push_back(std::move(job));
  }
  work_.notify_one();
}

void Pipeline::run(const Job& job) {
  bool done = false;  // Guarded by mutex_.
  post([&] {
    job();
    const Lock lock(mutex_);
    done = true;
  });
  Lock lock(mutex_);
  job_done_.wait(lock, [&] { return done; });
}

void Pipeline::nap(std::chrono::microseconds longest) {
  Lock lock(mutex_);
  job_done_.wait_for(lock, longest);
}

std::chrono::nanoseconds Pipeline::cpu_time() {
  clockid_t clock{};
  timespec time{};
  if (pthread_getcpuclockid(writer_.native_handle(), &clock) == 0) clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

void Pipeline::serve() {
  Lock lock(mutex_);
  while (!stopping_ || !queue_.empty() || !urgent_.empty()) {
    Task* task = queue_.empty() ? nullptr : queue_.front().task.get();
    if (!urgent_.empty()) {
      Job job = std::move(urgent_.front());
      urgent_.pop_front();
      run_job(std::move(job), lock);
    } else if (task == nullptr && !queue_.empty()) {
      Job job = std::move(queue_.front().job);
      queue_.pop_front();
      run_job(std::move(job), lock);
    } else if (task != nullptr && task->next == task->end) {
      task->state = State::finished;
      queue_.pop_front();
    } else if (task != nullptr &&
               (task->next < task->limit || task->spilled.count(task->next) != 0)) {
      write_piece(*task, lock);
    } else {
      work_.wait(lock);  // There is nothing to do, or an FU is copying the next piece.
    }
  }
}

void Pipeline::run_job(Job job, Lock& lock) {
  lock.unlock();
  job();
  job = nullptr;  // What it holds may close a file.
  lock.lock();
  job_done_.notify_all();
}

void Pipeline::write_piece(Task& task, Lock& lock) {
  const std::uint64_t index = task.next++;
  task.state = State::writing;
  Piece piece{index * task.piece_size, bounce_.data(), task.size_of(index), true};

  if (auto spilled = task.spilled.extract(index)) {
    piece.data = spilled.mapped().data();
    deliver(task, piece, lock);
    pool_.give_back(std::move(spilled.mapped()));
    progress_.notify_all();
    return;
  }

  const bool straight =
      task.straight != nullptr && Clock::now() + 2 * slow_piece_ < task.expected_release;
  ++task.readers;
  if (straight) {
    deliver(task, {piece.offset, task.straight + piece.offset, piece.size, false}, lock);
  } else {
    lock.unlock();
    task.pack(index, bounce_.data());
    lock.lock();
  }
  --task.readers;
  progress_.notify_all();
  if (!straight) deliver(task, piece, lock);
}

void Pipeline::deliver(const Task& task, const Piece& piece, Lock& lock) {
  lock.unlock();
  const Clock::time_point start = Clock::now();
  task.sink(piece);
  slow_piece_ = std::max(Clock::now() - start, slow_piece_ - slow_piece_ / 32);
  lock.lock();
}

bool Pipeline::spill_piece(Task& task, Lock& lock, ReleaseCost& cost) {
  const std::uint64_t index = task.limit - 1;
  std::optional<base::Pages> buffer = pool_.take(task.size_of(index));
  if (!buffer) return false;
  // Made first, so that nothing can throw once the piece is claimed.
  std::map<std::uint64_t, base::Pages> claimed;
  std::byte* out = claimed.emplace(index, std::move(*buffer)).first->second.data();

  task.limit = index;
  ++task.readers;
  lock.unlock();
  const Clock::time_point start = Clock::now();
  task.pack(index, out);
  cost.copying += Clock::now() - start;
  cost.spilled += task.size_of(index);
  lock.lock();
  --task.readers;

  task.spilled.merge(claimed);
  work_.notify_one();
  progress_.notify_all();
  return true;
}

void Pipeline::sleep(Lock& lock, ReleaseCost& cost) {
  const Clock::time_point start = Clock::now();
  progress_.wait(lock);
  cost.waited += Clock::now() - start;
}

}  // namespace apio::pipeline
