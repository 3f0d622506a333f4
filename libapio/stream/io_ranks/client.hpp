// The queue of a rank whose blocks an I/O rank writes. It is pipeline/pipeline.hpp with no thread:
// pieces are sent from the front, whenever the solver is in a call of ours, and an FU spills from
// the back. Every method is thread-safe, but only release and withdraw are for threads that may not
// call MPI.
//
// MPI never holds the solver's memory once a call of ours has returned. Any thread may then free it
// after an FU, though that thread could neither end a send nor wait for one.
#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "pipeline/pipeline.hpp"
#include "stream/io_ranks/link.hpp"
#include "stream/snapshot.hpp"

namespace apio::stream::io_ranks {

class Client {
 public:
  struct Task;

  Client(std::unique_ptr<mpi::Comm> comm, int server);

  std::uint64_t node() const { return link_.welcome().node; }
  void set_spill_cap(std::uint64_t bytes);
  // Has the server pin this pinned directory too, until it has been unpinned as often.
  void pin(const storage::Path& directory);
  void unpin(const storage::Path& directory);
  format::Receipt probe(const format::Assignment& assignment);
  Clock::time_point servers_time();

  // Returns the job.
  std::uint64_t open(const Snapshot& snapshot);
  // A source goes straight only until finish(), which must follow before the solver runs again.
  std::shared_ptr<Task> submit(std::uint64_t job, std::size_t array,
                               std::unique_ptr<pipeline::Source> source, pipeline::Route route);
  pipeline::ReleaseCost release(Task& task, pipeline::Release how,
                                const pipeline::Witness& witness);
  void withdraw(Task& task);
  bool finished(const Task& task);
  // Returns once the server has all that it has room for, so that it needs no further call.
  void finish(std::uint64_t job, std::shared_ptr<Snapshot> snapshot);
  void drop(std::uint64_t job, std::shared_ptr<trace::Log> log);

  void shield_from(int signal);
  void drive();
  // Returns once the server has done all that it was given.
  void settle();
  // The last call.
  void leave();

 private:
  using Lock = std::lock_guard<std::mutex>;
  using Buffer = std::shared_ptr<base::Pages>;
  struct Entry {
    Note note;
    std::shared_ptr<wire::Bytes> bytes;
    std::shared_ptr<Task> task;
    std::shared_ptr<Snapshot> ended = nullptr;  // For its vote.
  };

  std::uint64_t begin_job(Note note, const format::Assignment& assignment);
  Link::Answer ask(Kind kind, const format::Assignment& assignment);
  void pump();
  bool send_piece(Task& task);
  void deliver();
  bool spill_piece(Task& task, bool at_any_cost, pipeline::StallMeter& meter);
  void wait(pipeline::StallMeter& meter);

  std::mutex mutex_;  // Guards the rest, and every Task.
  pipeline::SpillPool pool_;
  pipeline::SpillPool reserve_;  // For the front of the queue, which must move if the pool is full.
  Link link_;
  const std::size_t piece_size_;
  std::deque<Entry> queue_;
  std::uint64_t jobs_ = 0;
};

}  // namespace apio::stream::io_ranks
