// apio_request_snapshot must not wait for other ranks, but laying a changed file out does. So such
// a request is carried out at the end of its step, once all ranks are known to have made it.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>

#include "mpi/handles.hpp"
#include "mpi/team.hpp"

namespace apio::runtime {

// Every method is collective but abandon().
class DeferredRequests {
 public:
  explicit DeferredRequests(const mpi::Team& team)
      : team_(team), polls_(std::make_unique<Polls>(team.comm())) {}
  ~DeferredRequests();

  // At the end of each step in which a request would be deferred. Only a rank that has one waits,
  // and aborts the job unless every rank has.
  void end_step(std::int64_t step, bool requested);
  // Only destruction may follow, and that will leave MPI alone.
  void abandon();

 private:
  struct Poll {
    MPI_Request request = MPI_REQUEST_NULL;
    int requested = 0;  // By this rank, and then by all.
  };
  struct Polls {
    explicit Polls(MPI_Comm original) : comm(original) {}
    mpi::Comm comm;
    std::deque<Poll> open;
  };

  const mpi::Team& team_;
  std::unique_ptr<Polls> polls_;
  std::int64_t started_ = 0;
};

}  // namespace apio::runtime
