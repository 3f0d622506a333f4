// apio_request_snapshot must not wait for other ranks, but laying a changed file out does. So such
// a request is carried out at the end of its step, once all ranks are known to have made it.
#pragma once

#include <cstdint>

#include "mpi/polls.hpp"
#include "mpi/team.hpp"

namespace apio::runtime {

// Every method is collective but abandon().
class DeferredRequests {
 public:
  explicit DeferredRequests(const mpi::Team& team) : team_(team), polls_(team.comm()) {}

  // At the end of each step in which a request would be deferred. Only a rank that has one waits,
  // and aborts the job unless every rank has.
  void end_step(std::int64_t step, bool requested);
  // Only destruction may follow, and that will leave MPI alone.
  void abandon() { polls_.abandon(); }

 private:
  const mpi::Team& team_;
  mpi::Polls polls_;
};

}  // namespace apio::runtime
