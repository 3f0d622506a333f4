#include "pipeline/pipeline.hpp"

#include <pthread.h>

#include <algorithm>
#include <cfenv>
#include <cstring>
#include <ctime>
#include <utility>

#include "base/threads.hpp"

namespace apio::pipeline {

struct Task {
  std::unique_ptr<Source> source;
  Target target;
  const std::byte* straight = nullptr;
  Clock::time_point start_by;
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

  // Whether the writer can take a piece now.
  bool ready() const { return next < limit || spilled.count(next) != 0; }

  void pack(std::uint64_t offset, std::size_t size, std::byte* out) const {
    source->pack(offset, size, out);
    std::memset(out + size, 0, base::whole_pages(size) - size);
  }
};

// A piece that the writer has taken.
struct Pipeline::Taken {
  Task* task;  // The queue keeps it alive.
  Piece piece;
  enum class From : std::uint8_t { pool, bounce, source } from;
  std::byte* bounce;  // Its share of that buffer.
  base::Pages spilled;
};

std::size_t piece_size_for(std::uint64_t memory) {
  if (memory < smallest_piece) return largest_piece;
  return std::clamp<std::uint64_t>(memory / 4 / smallest_piece * smallest_piece, smallest_piece,
                                   largest_piece);
}

Pipeline::Pipeline(Clock::duration longest_linger, const char* thread_name)
    : longest_linger_(longest_linger) {
  // The writer has nobody to report a failed allocation to.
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

std::shared_ptr<Task> Pipeline::submit(std::unique_ptr<Source> source, Target target, Route route,
                                       Clock::time_point expected) {
  auto task = std::make_shared<Task>();
  if (route == Route::straight) task->straight = source->contiguous();
  task->source = std::move(source);
  task->target = std::move(target);
  task->start_by = Clock::now() + longest_linger_;
  task->expected_release = expected;
  {
    const Lock lock(mutex_);
    task->piece_size = piece_size_for(pool_.cap());
    task->limit = task->end = base::divide_up(task->source->size(), task->piece_size);
    queue_.push_back({task, nullptr});
    const bool alarm_set = unannounced_ > 0;
    unannounced_ += task->source->size();
    if (alarm_set && unannounced_ < enough_to_start()) return task;
  }
  work_.notify_one();
  return task;
}

ReleaseCost Pipeline::release(Task& task, Release how, const Witness& witness) {
  StallMeter meter(witness);
  Lock lock(mutex_);
  while (task.next < task.limit || task.readers > 0) {
    const bool may_spill = how == Release::spill && task.next < task.limit;
    if (!may_spill || !spill_piece(task, lock, meter)) sleep(lock, meter);
  }
  return meter.finish();
}

ReleaseCost Pipeline::withdraw(Task& task, const Witness& witness) {
  StallMeter meter(witness);
  Lock lock(mutex_);
  task.limit = task.end = task.next;
  while (task.readers > 0) sleep(lock, meter);
  for (auto& [piece, buffer] : task.spilled) pool_.give_back(std::move(buffer));
  task.spilled.clear();
  work_.notify_one();
  progress_.notify_all();
  return meter.finish();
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

void Pipeline::set_alarm(const void* owner, Clock::time_point time, Job job) {
  {
    const Lock lock(mutex_);
    alarms_[owner] = {time, std::move(job)};
  }
  work_.notify_one();
}

void Pipeline::cancel_alarm(const void* owner) {
  {
    const Lock lock(mutex_);
    alarms_.erase(owner);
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

int Pipeline::pin(const std::vector<int>& cpus) {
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
  std::fesetenv(FE_DFL_ENV);  // The thread that started this one may trap.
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
    } else if (task != nullptr && task->ready()) {
      if (lingers()) {
        work_.wait_until(lock, task->start_by);
      } else {
        write_batch(lock);
      }
    } else {
      unannounced_ = 0;
      wait_for_work(lock);  // There is nothing to do, or an FU is copying the next piece.
    }
  }
}

void Pipeline::wait_for_work(Lock& lock) {
  if (alarms_.empty()) return work_.wait(lock);
  const auto first = std::min_element(alarms_.begin(), alarms_.end(), [](auto& a, auto& b) {
    return a.second.time < b.second.time;
  });
  const Clock::time_point time = first->second.time;
  if (Clock::now() < time) {
    work_.wait_until(lock, time);
  } else {
    run_job(std::move(alarms_.extract(first).mapped().job), lock);
  }
}

void Pipeline::run_job(Job job, Lock& lock) {
  lock.unlock();
  job();
  job = nullptr;  // What it holds may close a file.
  lock.lock();
  job_done_.notify_all();
}

// What the pool cannot take would pay for a late start at FU.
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
  return Clock::now() < queue_.front().task->start_by;
}

// The first task's next piece, and if that is its last, those of the tasks after it that fit.
void Pipeline::take_batch() {
  const Task& first = *queue_.front().task;
  const Clock::time_point sink_returns = Clock::now() + 2 * slow_batch_;
  std::size_t used = 0;
  for (const Entry& entry : queue_) {
    if (!entry.task || entry.task->target.sink != first.target.sink) break;
    Task& task = *entry.task;
    if (task.next == task.end) continue;
    if (!task.ready()) break;
    const std::uint64_t index = task.next;
    Piece piece{task.target.array, index * task.piece_size, nullptr, task.size_of(index), nullptr};
    std::byte* const bounce = bounce_.data() + used;
    used += base::whole_pages(piece.size);
    if (used > first.piece_size) break;

    ++task.next;
    task.state = State::writing;
    if (auto spilled = task.spilled.extract(index)) {
      piece.data = spilled.mapped().data();
      taken_.push_back({&task, piece, Taken::From::pool, bounce, std::move(spilled.mapped())});
    } else {
      const bool straight = task.straight != nullptr && sink_returns < task.expected_release;
      piece.data = straight ? task.straight + piece.offset : bounce;
      if (straight && piece.size % base::page_size != 0) piece.last_page = bounce;
      taken_.push_back(
          {&task, piece, straight ? Taken::From::source : Taken::From::bounce, bounce, {}});
      ++task.readers;
    }
    if (task.next != task.end) break;
  }
  unannounced_ = 0;
}

void Pipeline::write_batch(Lock& lock) {
  take_batch();
  lock.unlock();
  for (const auto& [task, piece, from, bounce, spilled] : taken_) {
    batch_.push_back(piece);
    if (piece.last_page != nullptr) {
      const std::size_t rest = piece.size % base::page_size;
      task->pack(piece.offset + piece.size - rest, rest, bounce);
    } else if (from == Taken::From::bounce) {
      task->pack(piece.offset, piece.size, bounce);
      const Lock packed(mutex_);
      --task->readers;
      progress_.notify_all();
    }
  }
  const Clock::time_point start = Clock::now();
  (*taken_.front().task->target.sink)(batch_);
  slow_batch_ = std::max(Clock::now() - start, slow_batch_ - slow_batch_ / 32);
  lock.lock();
  for (Taken& each : taken_) {
    if (each.from == Taken::From::source) --each.task->readers;
    if (each.from == Taken::From::pool) pool_.give_back(std::move(each.spilled));
  }
  taken_.clear();
  batch_.clear();
  progress_.notify_all();
}

bool Pipeline::spill_piece(Task& task, Lock& lock, StallMeter& meter) {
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
  task.pack(index * task.piece_size, task.size_of(index), out);
  meter.add(start, task.size_of(index));
  lock.lock();
  --task.readers;

  task.spilled.merge(claimed);
  work_.notify_one();
  progress_.notify_all();
  return true;
}

void Pipeline::sleep(Lock& lock, StallMeter& meter) {
  const Clock::time_point start = Clock::now();
  ++sleepers_;
  work_.notify_one();
  progress_.wait(lock);
  --sleepers_;
  meter.add(start, 0);
}

}  // namespace apio::pipeline
