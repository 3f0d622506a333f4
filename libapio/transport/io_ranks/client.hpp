// The queue of a rank whose blocks an I/O rank writes. It has no thread: pieces are sent from the
// front whenever the solver is in a call of AP-IO's. Every method is thread-safe, but only
// Spiller's are for threads that may not call MPI.
//
// MPI never holds the solver's memory once such a call has returned. Any thread may then free it
// after an FU, though that thread could neither end a send nor wait for one.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>

#include "transport/io_ranks/link.hpp"
#include "transport/transport.hpp"

namespace apio::io_ranks {

class Client final : public pipeline::Spiller {
 public:
  Client(std::unique_ptr<mpi::Comm> comm, int server);

  std::uint64_t node() const { return link_.welcome().node; }
  // Has the server pin this pinned directory too, until it has been unpinned as often.
  void pin(const storage::Path& directory);
  void unpin(const storage::Path& directory);
  transport::WriteResult probe(const transport::WriteRequest& request);
  pipeline::Clock::time_point servers_time();
  void ignore_signal(int signal);

  // Returns the snapshot's id, for the calls that follow.
  std::uint64_t open(const transport::RankSnapshot& snapshot);
  // A source is sent in place only until finish(), which must follow before the solver runs again.
  std::shared_ptr<pipeline::Task> submit(std::uint64_t id, std::size_t block,
                                         std::unique_ptr<pipeline::Source> source,
                                         pipeline::Route route);
  pipeline::ReleaseCost release(pipeline::Task& task, pipeline::Release how,
                                const pipeline::StallObserver& observer) override;
  // Returns once the server has all that it has room for, so that it needs no further call.
  void finish(std::uint64_t id, std::shared_ptr<transport::RankSnapshot> snapshot);
  void drop(std::uint64_t id, std::shared_ptr<trace::Log> log);

  // Sends all that there is credit for.
  void drive();
  // Returns once the server has done all that it was given.
  void settle();
  // The last call.
  void leave();

 private:
  struct Entry {
    Envelope envelope;
    wire::Bytes payload = {};
    std::shared_ptr<pipeline::Task> task = nullptr;            // For Data, in place of a payload.
    std::shared_ptr<transport::RankSnapshot> ended = nullptr;  // For Finish, whose vote it gives.
  };

  void wait_for_progress(Lock& lock) override;
  bool may_wait() const override;

  Link::Answer ask(Entry question);
  void pump();
  bool send_piece(const Entry& entry);
  void deliver(Lock& lock);

  // Guarded by mutex_.
  pipeline::SpillPool bounce_;  // For the front of the queue, which must move if the pool is full.
  Link link_;
  const std::size_t piece_size_;
  std::deque<Entry> queue_;
  std::uint64_t last_id_ = 0;
};

}  // namespace apio::io_ranks
