// A client's sends in flight, its credit, and the receipts that it awaits. For one thread at a
// time, which may call MPI.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>

#include "stream/io_ranks/messages.hpp"
#include "stream/mpi.hpp"
#include "stream/trace/events.hpp"
#include "stream/wire.hpp"

namespace apio::stream::io_ranks {

class Link {
 public:
  struct Send {
    Note note;
    const void* payload = nullptr;
    std::shared_ptr<void> keep;  // Is dropped when the payload is no longer read.
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  };

  struct Answer {
    format::Receipt receipt;
    std::vector<trace::Event> events;
    pipeline::Clock::time_point sent;  // Like those, by the server's clock.
  };

  // `comm` is one that only servers and clients use.
  Link(std::unique_ptr<mpi::Comm> comm, int server);

  const Welcome& welcome() const { return welcome_; }
  bool has_credit(std::size_t size) const { return base::whole_pages(size) <= credit_; }
  // Then poll() makes no call.
  bool idle() const { return sends_.empty() && awaited_.empty() && credit_ == welcome_.share; }

  void send(Send send);
  void await(std::uint64_t job, std::function<void(Answer)> then);
  void poll();
  // Between two polls of one who waits.
  void pause() const;

  bool sending() const { return !sends_.empty(); }

 private:
  void take_replies();

  std::unique_ptr<mpi::Comm> comm_;
  int server_;
  Welcome welcome_{};
  std::uint64_t credit_ = 0;
  std::list<Send> sends_;
  std::map<std::uint64_t, std::function<void(Answer)>> awaited_;
};

}  // namespace apio::stream::io_ranks
