// What the benchmark asks of MPI and of the system.
#pragma once

#include <mpi.h>

#include <filesystem>
#include <vector>

namespace bench {

int this_rank();
int rank_count();

// Collective.
double largest_over_ranks(double value);

// Collective. The time from a barrier until the last rank has done `work`.
template <class Work>
double seconds_of(const Work& work) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  work();
  return largest_over_ranks(MPI_Wtime() - start);
}

// Collective. Confines this rank, and the threads that it starts later, to one of the CPUs that the
// launcher allows it, so that a writer thread gets no CPU for free. Returns each rank's CPU.
std::vector<int> pin_ranks();

double peak_resident_bytes();

// How long a hypervisor has kept the average CPU from running. It counts its own disk work there.
double stolen_seconds();

// Collective. Deletes `directory`, and waits until the file system has nothing left to do.
void remove_and_settle(const std::filesystem::path& directory);

}  // namespace bench
