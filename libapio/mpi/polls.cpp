#include "mpi/polls.hpp"

#include <tuple>
#include <utility>

namespace apio::mpi {

// A poll never ends if some rank has left it out.
Polls::~Polls() {
  if (!state_) return;
  std::int64_t extremes[] = {started_, -started_};
  MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_INT64_T, MPI_MAX, team_);
  if (extremes[0] != -extremes[1]) {
    abandon();
    return;
  }
  for (Poll& poll : state_->open) MPI_Wait(&poll.request, MPI_STATUS_IGNORE);
}

Polls::Poll& Polls::add(int number) {
  std::deque<Poll>& open = state_->open;
  while (!open.empty() && (open.front().request == MPI_REQUEST_NULL || done(open.front().request)))
    open.pop_front();
  ++started_;
  return open.emplace_back(Poll{MPI_REQUEST_NULL, number});
}

void Polls::start_reduction(int mine, MPI_Op operation) {
  Poll& poll = add(mine);
  MPI_Iallreduce(MPI_IN_PLACE, &poll.number, 1, MPI_INT, operation, comm(), &poll.request);
}

void Polls::start_broadcast(int roots) {
  Poll& poll = add(roots);
  MPI_Ibcast(&poll.number, 1, MPI_INT, 0, comm(), &poll.request);
}

int Polls::take_result() {
  if (state_->open.empty()) return 0;
  Poll& newest = state_->open.back();
  MPI_Wait(&newest.request, MPI_STATUS_IGNORE);
  return std::exchange(newest.number, 0);
}

void Polls::abandon() {
  std::ignore = state_.release();  // MPI may still hold pointers into it.
}

}  // namespace apio::mpi
