// Turns a signal that reaches any rank into a stop at one step on all of them.
#pragma once

#include <vector>

#include "mpi/polls.hpp"

namespace apio::runtime {

// A nonblocking reduction runs from a step's beginning to its end, so the end waits only for every
// rank to have begun the step. Every method is collective but abandon().
class StopSignal {
 public:
  // Handles `signals` for as long as it lives.
  StopSignal(MPI_Comm comm, std::vector<int> signals);
  ~StopSignal();

  void begin_step();
  // Whether a signal came before this step began, and after the last that said so.
  bool end_step();
  // Only destruction may follow, and that will leave MPI alone.
  void abandon() { polls_.abandon(); }

 private:
  unsigned count_signals() const;
  void collect();

  std::vector<int> signals_;
  mpi::Polls polls_;
  unsigned seen_;
  bool signalled_ = false;
};

}  // namespace apio::runtime
