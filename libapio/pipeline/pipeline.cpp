#include "pipeline/pipeline.hpp"

#include <pthread.h>

#include <algorithm>
#include <cfenv>
#include <cstring>
#include <ctime>
#include <utility>

#include "base/threads.hpp"

namespace apio::pipeline {

// A piece that the writer has taken.
struct Pipeline::Taken {
  Task* task;  // The queue keeps it alive.
  Piece piece;
  enum class From : std::uint8_t { pool, bounce, source } from;
  std::byte* bounce;  // Its share of the bounce buffer.
  Spilled spilled;    // Its checksums are also those of a bounced piece.
};

Pipeline::Pipeline(Clock::duration longest_linger, const char* thread_name)
    : Spiller(Idle::offered), longest_linger_(longest_linger) {
  // The writer has nobody to report a failed allocation to. It keeps the default scheduling policy:
  // under SCHED_BATCH it would wait for a core after each system call.
  taken_.reserve(largest_piece / base::page_size);
  batch_.reserve(largest_piece / base::page_size);
  const base::SignalsBlocked blocked;
  writer_ = std::thread([this] { serve(); });
  pthread_setname_np(writer_.native_handle(), thread_name);
}

Pipeline::~Pipeline() {
  {
    const Lock lock(mutex_);
    stopping_ = true;
  }
  queued_.notify_one();
  writer_.join();
}

std::shared_ptr<Task> Pipeline::submit(std::unique_ptr<Source> source, Target target, Route route,
                                       Clock::time_point expected) {
  Lock lock(mutex_);
  auto task = std::make_shared<Task>(std::move(source), route, piece_size_for(pool_.cap()));
  queue_.push_back({nullptr, task, std::move(target), Clock::now() + longest_linger_, expected});
  const bool lingering = unannounced_ > 0;
  unannounced_ += task->source->size();
  if (lingering && unannounced_ < enough_to_start()) return task;
  lock.unlock();
  queued_.notify_one();
  return task;
}

void Pipeline::post(Work work) {
  {
    const Lock lock(mutex_);
    queue_.push_back({std::move(work)});
  }
  queued_.notify_one();
}

void Pipeline::post_urgent(Work work) {
  {
    const Lock lock(mutex_);
    urgent_.push_back(std::move(work));
  }
  queued_.notify_one();
}

void Pipeline::set_alarm(const void* owner, Clock::time_point time, Work work) {
  {
    const Lock lock(mutex_);
    alarms_[owner] = {time, std::move(work)};
  }
  queued_.notify_one();
}

void Pipeline::cancel_alarm(const void* owner) {
  {
    const Lock lock(mutex_);
    alarms_.erase(owner);
  }
  queued_.notify_one();
}

void Pipeline::run(const Work& work) {
  bool done = false;  // Guarded by mutex_.
  post([&] {
    work();
    const Lock lock(mutex_);
    done = true;
  });
  Lock lock(mutex_);
  work_done_.wait(lock, [&] { return done; });
}

void Pipeline::nap(std::chrono::microseconds longest) {
  Lock lock(mutex_);
  work_done_.wait_for(lock, longest);
}

int Pipeline::set_affinity(const std::vector<int>& cpus) {
  std::vector<cpu_set_t> sets(*std::max_element(cpus.begin(), cpus.end()) / CPU_SETSIZE + 1);
  const std::size_t size = sets.size() * sizeof(cpu_set_t);
  for (const int cpu : cpus) CPU_SET_S(cpu, size, sets.data());
  return pthread_setaffinity_np(writer_.native_handle(), size, sets.data());
}

std::chrono::nanoseconds Pipeline::cpu_time() {
  clockid_t clock{};
  timespec time{};
  if (pthread_getcpuclockid(writer_.native_handle(), &clock) == 0) clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

void Pipeline::serve() {
  std::fesetenv(FE_DFL_ENV);  // The solver's floating-point traps are inherited.
  Lock lock(mutex_);
  while (!stopping_ || !queue_.empty() || !urgent_.empty()) {
    Task* task = queue_.empty() ? nullptr : queue_.front().task.get();
    if (!urgent_.empty()) {
      Work work = std::move(urgent_.front());
      urgent_.pop_front();
      run_work(std::move(work), lock);
    } else if (task == nullptr && !queue_.empty()) {
      Work work = std::move(queue_.front().work);
      queue_.pop_front();
      run_work(std::move(work), lock);
    } else if (task != nullptr && task->next == task->end) {
      task->state = State::finished;
      queue_.pop_front();
    } else if (task != nullptr && task->ready()) {
      if (lingers()) {
        queued_.wait_until(lock, queue_.front().start_by);
      } else {
        write_batch(lock);
      }
    } else if (queue_.empty() && pool_lacks_ > 0) {
      grow_pool(lock);
    } else {
      unannounced_ = 0;
      wait_for_work(lock);  // There is nothing to do, or an FU is copying the next piece.
    }
  }
}

// The first touch of memory takes several times as long as a copy. Meanwhile the writer gets pieces
// out that a later, quicker spill will have to copy. Their memory is touched here, between
// snapshots, so that the solver does not stall for it.
void Pipeline::grow_pool(Lock& lock) {
  const std::size_t size = piece_size_for(pool_.cap());
  std::optional<base::Pages> buffer;
  if (pool_.allocated() >= least_grown_ahead) buffer = pool_.take_new(size);
  pool_lacks_ = buffer && pool_lacks_ > size ? pool_lacks_ - size : 0;
  if (!buffer) return;
  lock.unlock();
  // Not zero, since the kernel may merge or drop pages of zeros.
  for (std::size_t at = 0; at < size; at += base::page_size) buffer->data()[at] = std::byte{1};
  lock.lock();
  pool_.give_back(std::move(*buffer));
  progress_.notify_all();
}

void Pipeline::wait_for_work(Lock& lock) {
  if (alarms_.empty()) return queued_.wait(lock);
  const auto first = std::min_element(alarms_.begin(), alarms_.end(), [](auto& a, auto& b) {
    return a.second.time < b.second.time;
  });
  const Clock::time_point time = first->second.time;
  if (Clock::now() < time) {
    queued_.wait_until(lock, time);
  } else {
    run_work(std::move(alarms_.extract(first).mapped().work), lock);
  }
}

void Pipeline::run_work(Work work, Lock& lock) {
  lock.unlock();
  work();
  work = nullptr;  // Outside the lock, since its captures may close a file.
  lock.lock();
  work_done_.notify_all();
}

// The writer lingers over no more than the pool holds, or a late start would make an FU wait.
std::uint64_t Pipeline::enough_to_start() const {
  return std::min<std::uint64_t>(worth_writing, pool_.cap());
}

bool Pipeline::lingers() const {
  if (stopping_ || sleepers_ > 0) return false;
  std::uint64_t queued = 0;
  for (const Entry& entry : queue_) {
    if (!entry.task) return false;
    queued += entry.task->source->size();
    if (queued >= enough_to_start()) return false;
  }
  return Clock::now() < queue_.front().start_by;
}

// Takes the first task's next piece. If that is its last, it goes on with the following tasks while
// their pieces fit.
void Pipeline::take_batch() {
  const Entry& first = queue_.front();
  const Clock::time_point sink_returns = Clock::now() + 2 * slow_batch_;
  std::size_t used = 0;
  for (const Entry& entry : queue_) {
    if (!entry.task || entry.target.sink != first.target.sink) break;
    Task& task = *entry.task;
    if (task.next == task.end) continue;
    if (!task.ready()) break;
    const std::uint64_t index = task.next;
    Piece piece{entry.target.block, index * task.piece_size, nullptr, task.size_of(index), nullptr};
    // Direct I/O may need memory that starts on one of the kernel's pages.
    if (piece.size >= smallest_piece) used = base::round_up(used, base::memory_page_size());
    std::byte* const bounce = bounce_.data() + used;
    used += base::whole_pages(piece.size);
    if (used > first.task->piece_size) break;

    ++task.next;
    if (filling_new_memory_ > 0) pool_lacks_ += piece.size;
    task.state = State::writing;
    if (auto spilled = task.spilled.extract(index)) {
      piece.data = spilled.mapped().data;
      taken_.push_back({&task, piece, Taken::From::pool, bounce, std::move(spilled.mapped())});
    } else {
      const bool in_place = task.in_place != nullptr && sink_returns < entry.expected_release;
      piece.data = in_place ? task.in_place + piece.offset : bounce;
      if (in_place && piece.size % base::page_size != 0) piece.last_page = bounce;
      taken_.push_back(
          {&task, piece, in_place ? Taken::From::source : Taken::From::bounce, bounce, {}});
      ++task.readers;
    }
    if (task.next != task.end) break;
  }
  unannounced_ = 0;
}

void Pipeline::write_batch(Lock& lock) {
  take_batch();
  const Sink& sink = *queue_.front().target.sink;
  lock.unlock();
  for (auto& [task, piece, from, bounce, spilled] : taken_) {
    if (from != Taken::From::source) piece.checksums = spilled.checksums.data();
    batch_.push_back(piece);
    if (piece.last_page != nullptr) {
      const std::size_t rest = piece.size % base::page_size;
      std::memcpy(bounce, piece.data + piece.size - rest, rest);
      std::memset(bounce + rest, 0, base::page_size - rest);
    } else if (from == Taken::From::bounce) {
      task->copy(piece.offset / task->piece_size, bounce, Store::cached, spilled.checksums);
      const Lock packed(mutex_);
      --task->readers;
      progress_.notify_all();
    }
  }
  const Clock::time_point start = Clock::now();
  sink(batch_);
  slow_batch_ = std::max(Clock::now() - start, slow_batch_ - slow_batch_ / 32);
  lock.lock();
  for (Taken& each : taken_) {
    if (each.from == Taken::From::source) --each.task->readers;
  }
  taken_.clear();
  batch_.clear();
  progress_.notify_all();
}

void Pipeline::wait_for_progress(Lock& lock) {
  ++sleepers_;
  queued_.notify_one();
  progress_.wait(lock);
  --sleepers_;
}

void Pipeline::task_changed() {
  queued_.notify_one();
  progress_.notify_all();
}

}  // namespace apio::pipeline
