// A client's sends in flight, its credit, and the answers that it awaits. For one thread at a time,
// which may call MPI.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>

#include "mpi/handles.hpp"
#include "trace/events.hpp"
#include "transport/io_ranks/messages.hpp"
#include "transport/wire.hpp"

namespace apio::io_ranks {

class Link {
 public:
  struct Send {
    Envelope envelope;
    const void* payload = nullptr;
    std::shared_ptr<void> keep;  // Is dropped when the payload is no longer read.
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  };

  struct Answer {
    transport::WriteResult result;
    std::vector<trace::Event> events;
    pipeline::Clock::time_point sent;  // By the server's clock, as are the events.
  };

  // `comm` is one that only servers and clients use.
  Link(std::unique_ptr<mpi::Comm> comm, int server);

  const Welcome& welcome() const { return welcome_; }
  bool has_credit(std::size_t size) const { return base::whole_pages(size) <= credit_; }
  // While it is idle, poll() makes no MPI call.
  bool idle() const { return sends_.empty() && awaited_.empty() && credit_ == welcome_.share; }

  void send(Send send);
  void await(std::uint64_t id, std::function<void(Answer)> then);
  void poll();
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

}  // namespace apio::io_ranks
