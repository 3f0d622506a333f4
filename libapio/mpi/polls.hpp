// Nonblocking collectives of one number, by which the ranks learn something without waiting for it.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>

#include "mpi/handles.hpp"

namespace apio::mpi {

// MPI matches them by their order, so each rank must start the same ones. Making and destroying
// this is collective, and does not hang if some ranks have started more.
class Polls {
 public:
  explicit Polls(MPI_Comm team) : team_(team), state_(std::make_unique<State>(team)) {}
  ~Polls();

  void start_reduction(int mine, MPI_Op operation);
  void start_broadcast(int roots);
  // Waits for the newest. Gives 0 if there is none, or its result has been taken.
  int take_result();
  // For other traffic too, in the same order on every rank.
  MPI_Comm comm() const { return state_->comm; }
  // Local. Only destruction may follow, and that will leave MPI alone.
  void abandon();

 private:
  struct Poll {
    MPI_Request request;
    int number;
  };
  struct State {
    explicit State(MPI_Comm team) : comm(team) {}
    Comm comm;
    std::deque<Poll> open;
  };

  Poll& add(int number);

  MPI_Comm team_;
  std::unique_ptr<State> state_;
  std::int64_t started_ = 0;
};

}  // namespace apio::mpi
