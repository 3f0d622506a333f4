// A rank's writer thread and its FIFO task queue. No MPI, no HDF5, and no knowledge of files.
//
// A task is one array on its way to a sink, in pieces. The writer takes pieces from the front.
// At FU, release() copies pieces from the back into the spill pool until the two meet:
//
//     | written | being written | in the solver's memory | spilled |
//                                 ^ next                   ^ limit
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
#include <mutex>
#include <thread>
#include <vector>

#include "base/pages.hpp"
#include "pipeline/source.hpp"
#include "pipeline/spill_pool.hpp"
#include "pipeline/stalls.hpp"

namespace apio::pipeline {

// Pieces start at multiples of the smallest size.
constexpr std::size_t smallest_piece = std::size_t{256} << 10;
constexpr std::size_t largest_piece = std::size_t{4} << 20;

// With less than this queued, the writer lingers for more, unless a job or a release is waiting.
constexpr std::size_t worth_writing = std::size_t{2} << 20;
constexpr std::chrono::milliseconds usual_linger{20};

struct Piece {
  std::size_t array;     // From its Target.
  std::uint64_t offset;  // In the source.
  const std::byte* data;
  std::size_t size;
  // Zeros follow `data` up to a whole page, or else this is a copy of its last page that has them.
  const std::byte* last_page;
};

// At most one piece of each task, in the queue's order.
using Batch = std::vector<Piece>;

// Both run on the writer, and must not throw.
using Sink = std::function<void(const Batch&)>;
using Job = std::function<void()>;

// Tasks that follow each other to one sink can share a batch.
struct Target {
  std::shared_ptr<const Sink> sink;
  std::size_t array;
};

// The paper's write_state.
enum class State : std::uint8_t { waiting, writing, finished };

// How a piece that was not spilled reaches its sink.
enum class Route : std::uint8_t {
  straight,  // From the source, if that is contiguous. FU must wait for its batch in the sink.
  bounced,   // Through the writer's own buffer.
};

enum class Release : std::uint8_t { spill, wait };

struct Task;

// Large pieces write faster, but several must fit in the memory that they pass through.
std::size_t piece_size_for(std::uint64_t memory);

class Pipeline {
 public:
  explicit Pipeline(Clock::duration longest_linger = usual_linger,
                    const char* thread_name = "apio-writer");
  // Finishes what is queued.
  ~Pipeline();
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  void set_spill_cap(std::uint64_t bytes);
  std::uint64_t spill_memory() const;

  // The source's memory must stay as it is until the task is finished, released or withdrawn.
  // A piece that might still be in the sink when the release is `expected` is bounced after all:
  // the copy costs far less than the wait.
  std::shared_ptr<Task> submit(std::unique_ptr<Source> source, Target target, Route route,
                               Clock::time_point expected = Clock::time_point::max());
  // Returns once the source will not be read again. The sink still gets all of it.
  ReleaseCost release(Task& task, Release how, const Witness& witness = {});
  // Returns once the source will not be read again. The sink gets no further piece.
  ReleaseCost withdraw(Task& task, const Witness& witness = {});
  State state(const Task& task) const;

  // Runs `job` after everything queued so far.
  void post(Job job);
  // Runs `job` after the batch in flight, and after earlier urgent jobs.
  void post_urgent(Job job);
  // Runs `job` once that time has come and the queue is empty. An owner has one alarm at a time.
  void set_alarm(const void* owner, Clock::time_point time, Job job);
  // Does not wait for one that is running.
  void cancel_alarm(const void* owner);
  // Posts `job`, and waits for it.
  void run(const Job& job);
  // Sleeps until the writer finishes a job, or for `longest`.
  void nap(std::chrono::microseconds longest);

  // Confines the writer to these CPUs. Returns an errno, or 0.
  int pin(const std::vector<int>& cpus);
  // The CPU time that the writer has used.
  std::chrono::nanoseconds cpu_time();

 private:
  using Lock = std::unique_lock<std::mutex>;
  struct Entry {
    std::shared_ptr<Task> task;  // Or else:
    Job job;
  };

  struct Alarm {
    Clock::time_point time;
    Job job;
  };
  struct Taken;

  void serve();
  void wait_for_work(Lock& lock);
  void run_job(Job job, Lock& lock);
  std::uint64_t enough_to_start() const;
  bool lingers() const;
  void take_batch();
  void write_batch(Lock& lock);
  bool spill_piece(Task& task, Lock& lock, StallMeter& meter);
  void sleep(Lock& lock, StallMeter& meter);

  const Clock::duration longest_linger_;

  // The writer's alone.
  base::Pages bounce_{largest_piece};
  std::vector<Taken> taken_;
  Batch batch_;
  Clock::duration slow_batch_{};  // About the longest that a recent batch has taken.

  mutable std::mutex mutex_;  // Guards what follows, and the state of every Task.
  std::condition_variable work_;
  std::condition_variable progress_;
  std::condition_variable job_done_;
  std::deque<Entry> queue_;
  std::deque<Job> urgent_;
  std::map<const void*, Alarm> alarms_;
  std::uint64_t unannounced_ = 0;  // Submitted since the writer last began a batch or ran dry.
  int sleepers_ = 0;               // Callers that wait for the writer.
  SpillPool pool_;
  bool stopping_ = false;

  std::thread writer_;
};

}  // namespace apio::pipeline
