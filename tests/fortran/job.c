/* The calls behind job.F90. */
#include <mpi.h>
#include <stddef.h>

void start_mpi(int* world, int* nobody) {
  MPI_Init(NULL, NULL);
  *world = MPI_Comm_c2f(MPI_COMM_WORLD);
  *nobody = MPI_Comm_c2f(MPI_COMM_NULL);
}

void end_job(void) {
  MPI_Finalize();
}

int rank_in(int comm) {
  int rank = 0;
  MPI_Comm_rank(MPI_Comm_f2c(comm), &rank);
  return rank;
}

int size_of(int comm) {
  int ranks = 0;
  MPI_Comm_size(MPI_Comm_f2c(comm), &ranks);
  return ranks;
}
