// A rank's writer thread and its FIFO task queue. No MPI, no HDF5, and no knowledge of files.
//
// Small pieces go to their sink together, in a batch of up to one piece's size, since each write
// and each waking of the writer takes CPU time from the solver.
//
// Either side sleeps when it has nothing to do. Every method is thread-safe.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <thread>
#include <vector>

#include "base/piece.hpp"
#include "pipeline/spiller.hpp"

namespace apio::pipeline {

// With less than this queued, the writer lingers for more, unless posted work or a release is
// waiting. For 200 small fields, that cuts its CPU time to a third.
constexpr std::size_t worth_writing = std::size_t{2} << 20;
constexpr std::chrono::milliseconds usual_linger{20};
// A pool of this size also grows between snapshots. A smaller one may never be needed again, once
// the rehearsals are over.
constexpr std::uint64_t least_grown_ahead = std::uint64_t{64} << 20;

using base::Batch;  // Here it has at most one piece of each task, in the queue's order.
using base::Piece;

// Both run on the writer, and must not throw.
using Sink = std::function<void(const Batch&)>;
using Work = std::function<void()>;

// Tasks that follow each other to one sink can share a batch.
struct Target {
  std::shared_ptr<const Sink> sink;
  std::size_t block;
};

class Pipeline final : public Spiller {
 public:
  explicit Pipeline(Clock::duration longest_linger = usual_linger,
                    const char* thread_name = "apio-writer");
  // Finishes what is queued.
  ~Pipeline() override;

  // The source's memory must stay as it is until the task is finished, released or withdrawn.
  // A piece that might still be in the sink when the release is `expected` is bounced after all:
  // the copy costs far less than the wait.
  std::shared_ptr<Task> submit(std::unique_ptr<Source> source, Target target, Route route,
                               Clock::time_point expected = Clock::time_point::max());
  // Runs `work` after everything queued so far.
  void post(Work work);
  // Runs `work` after the batch in flight, and after earlier urgent work.
  void post_urgent(Work work);
  // Runs `work` once that time has come and the queue is empty. An owner has one alarm at a time.
  void set_alarm(const void* owner, Clock::time_point time, Work work);
  // Does not wait for one that is running.
  void cancel_alarm(const void* owner);
  // Posts `work`, and waits for it.
  void run(const Work& work);
  // Sleeps until the writer finishes posted work, or for `longest`.
  void nap(std::chrono::microseconds longest);

  // Confines the writer to these CPUs. Returns an errno, or 0.
  int set_affinity(const std::vector<int>& cpus);
  // The CPU time that the writer has used.
  std::chrono::nanoseconds cpu_time();

 private:
  struct Entry {
    Work work;  // Unless it has a task.
    std::shared_ptr<Task> task = nullptr;
    Target target = {};
    Clock::time_point start_by = {};
    Clock::time_point expected_release = {};
  };

  struct Alarm {
    Clock::time_point time;
    Work work;
  };
  struct Taken;

  void serve();
  void grow_pool(Lock& lock);
  void wait_for_work(Lock& lock);
  void run_work(Work work, Lock& lock);
  std::uint64_t enough_to_start() const;
  bool lingers() const;
  void take_batch();
  void write_batch(Lock& lock);
  void wait_for_progress(Lock& lock) override;
  void task_changed() override;

  const Clock::duration longest_linger_;

  // Used only by the writer thread.
  base::Pages bounce_{largest_piece};
  std::vector<Taken> taken_;
  Batch batch_;
  Clock::duration slow_batch_{};  // About the longest that a recent batch has taken.

  // Guarded by mutex_.
  std::condition_variable queued_;
  std::condition_variable progress_;
  std::condition_variable work_done_;
  std::deque<Entry> queue_;
  std::deque<Work> urgent_;
  std::map<const void*, Alarm> alarms_;
  std::uint64_t unannounced_ = 0;  // Submitted since the writer last began a batch or ran dry.
  std::uint64_t pool_lacks_ = 0;   // What grow_pool() has yet to add.
  int sleepers_ = 0;               // Callers that wait for the writer.
  bool stopping_ = false;

  std::thread writer_;
};

}  // namespace apio::pipeline
