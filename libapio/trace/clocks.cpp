#include "trace/clocks.hpp"

#include <algorithm>

namespace apio::trace {
namespace {

constexpr int readings = 8;
constexpr int clock_tag = 1;

}  // namespace

// The other clock is read between the question and the answer, which bounds the difference. While
// the last difference is within the bounds it stays, so the ranks of one node agree exactly.
void ClockMap::compare(const std::function<Clock::time_point()>& read) {
  Clock::duration least = Clock::duration::min();
  Clock::duration most = Clock::duration::max();
  for (int i = 0; i < readings; ++i) {
    const Clock::time_point asked = Clock::now();
    const Clock::time_point other = read();
    last_.at = Clock::now();
    least = std::max(least, other - last_.at);
    most = std::min(most, other - asked);
  }
  if (last_.ahead < least || last_.ahead > most) last_.ahead = least + (most - least) / 2;
  if (!first_) first_ = last_;
}

// Down a binomial tree, so the time and the error grow with the logarithm of the ranks.
void ClockMap::compare_with_root(const mpi::Team& team) {
  const std::int64_t rank = team.rank();
  for (std::int64_t known = 1; known < team.size(); known *= 2) {
    Clock::time_point time;
    if (rank < known && rank + known < team.size()) {
      const auto child = static_cast<int>(rank + known);
      for (int i = 0; i < readings; ++i) {
        MPI_Recv(nullptr, 0, MPI_BYTE, child, clock_tag, team.comm(), MPI_STATUS_IGNORE);
        time = Clock::now() + last_.ahead;
        MPI_Send(&time, sizeof time, MPI_BYTE, child, clock_tag, team.comm());
      }
    } else if (rank >= known && rank < 2 * known) {
      const auto parent = static_cast<int>(rank - known);
      compare([&] {
        MPI_Sendrecv(nullptr, 0, MPI_BYTE, parent, clock_tag, &time, sizeof time, MPI_BYTE, parent,
                     clock_tag, team.comm(), MPI_STATUS_IGNORE);
        return time;
      });
    }
  }
}

Clock::duration ClockMap::ahead_at(Clock::time_point mine) const {
  if (!first_ || first_->ahead == last_.ahead) return last_.ahead;
  const double share = std::chrono::duration<double>(mine - first_->at) / (last_.at - first_->at);
  return first_->ahead +
         std::chrono::duration_cast<Clock::duration>((last_.ahead - first_->ahead) * share);
}

Clock::time_point ClockMap::to_other(Clock::time_point mine) const {
  return mine + ahead_at(mine);
}

// The rates differ so little that a rough time gives the difference.
Clock::time_point ClockMap::from_other(Clock::time_point other) const {
  return other - ahead_at(other - last_.ahead);
}

}  // namespace apio::trace
