// Turns a signal that reaches any rank into a stop at one step on all of them.
#pragma once

#include <memory>
#include <vector>

#include "stream/mpi.hpp"

namespace apio::stream {

// The ranks compare notes between a step's beginning and its end, so a step's end waits
// only for every rank to have begun it. Every
// method is collective but abandon().
class StopSignal {
 public:
  // Handles `signals` for as long as it lives.
  StopSignal(MPI_Comm comm, std::vector<int> signals);
  ~StopSignal();
  StopSignal(const StopSignal&) = delete;
  StopSignal& operator=(const StopSignal&) = delete;

  void begin_step();
  // Whether a signal came before this step began, and after the last that said so.
  bool end_step();
  // Only destruction may follow, and that will leave MPI alone.
  void abandon();

 private:
  struct Poll {
    explicit Poll(MPI_Comm original) : comm(original) {}
    mpi::Comm comm;
    MPI_Request request = MPI_REQUEST_NULL;
    int mine = 0;
    int any = 0;
  };

  unsigned count_signals() const;
  void collect();

  std::vector<int> signals_;
  std::unique_ptr<Poll> poll_;
  unsigned seen_;
  bool signalled_ = false;
};

}  // namespace apio::stream
