#include "stream/deferred_requests.hpp"

#include <tuple>

namespace apio::runtime {

// A poll never ends if some rank has left its step out.
DeferredRequests::~DeferredRequests() {
  if (!polls_) return;
  std::int64_t extremes[] = {started_, -started_};
  MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_INT64_T, MPI_MAX, team_.comm());
  if (extremes[0] != -extremes[1]) {
    abandon();
    return;
  }
  for (Poll& poll : polls_->open) MPI_Wait(&poll.request, MPI_STATUS_IGNORE);
}

void DeferredRequests::end_step(std::int64_t step, bool requested) {
  std::deque<Poll>& open = polls_->open;
  while (!open.empty() && mpi::done(open.front().request)) open.pop_front();
  Poll& poll = open.emplace_back(Poll{MPI_REQUEST_NULL, requested ? 1 : 0});
  MPI_Iallreduce(MPI_IN_PLACE, &poll.requested, 1, MPI_INT, MPI_MIN, polls_->comm, &poll.request);
  ++started_;
  if (!requested) return;
  MPI_Wait(&poll.request, MPI_STATUS_IGNORE);
  if (poll.requested != 0) return;
  team_.abort({base::Code::mismatch,
               fmt::format("the ranks disagree: only some write step {}; apio_request_snapshot "
                           "must be the same on every rank",
                           step)});
}

void DeferredRequests::abandon() {
  std::ignore = polls_.release();  // MPI may still hold pointers into it.
}

}  // namespace apio::runtime
