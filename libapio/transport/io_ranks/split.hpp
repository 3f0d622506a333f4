// Whether this rank's blocks go to an I/O rank: apio_split, and the transport that it leads to.
#pragma once

#include <mpi.h>

#include <memory>

#include "mpi/team.hpp"
#include "options/options.hpp"
#include "transport/transport.hpp"

namespace apio::io_ranks {

struct Split {
  MPI_Comm solver = MPI_COMM_NULL;
  // On an I/O rank, which has no such communicator. It returns once the clients have left. Destroy
  // the team first, as the clients do: freeing a communicator is collective.
  std::function<void()> serve;
};
// Collective.
Split split(mpi::Team& team, MPI_Comm original, const Options& agreed);
// Local, at MPI_Finalize.
void leave();

// A launcher sends a signal to every rank, and the last snapshot needs the I/O ranks alive.
void ignore_signals(const std::vector<int>& signals);

// The number of I/O ranks in the whole job.
int count();
// Which of them writes for this rank, from 0, or else -1.
int mine();
// None unless this rank has an I/O rank.
std::unique_ptr<transport::Transport> make_transport();

}  // namespace apio::io_ranks
