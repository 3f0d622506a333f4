// Whether this rank's blocks go to an I/O rank: apio_split, and the transport that it leads to.
#pragma once

#include <mpi.h>

#include <memory>

#include "mpi/team.hpp"
#include "options/options.hpp"
#include "transport/transport.hpp"

namespace apio::io_ranks {

// Collective. On an I/O rank it returns MPI_COMM_NULL, once its clients have left.
MPI_Comm split(mpi::Team& team, MPI_Comm original, const Options& agreed);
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
