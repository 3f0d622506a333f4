/* Each rank has a plate on its device, heated through its edges. OpenMP offloads the work.
 *
 *     clang -O2 -fopenmp -fopenmp-targets=TARGET plates.c $(pkg-config --cflags --libs apio mpi)
 *
 * It writes to the directory `plates`, and goes on from there. plates.cu does the same in CUDA. */
#include <apio/apio.h>
#include <omp.h>
#include <stdlib.h>

enum { N = 1024, ROW = N + 2 };

/* The two arrays take turns, so `context` is the address of the pointer to the current one. */
static int fetch(void* context, void* host, size_t offset, size_t bytes) {
  return omp_target_memcpy(host, *(double**)context, bytes, 0, offset, omp_get_initial_device(),
                           omp_get_default_device());
}

static int store(void* context, void* host, size_t offset, size_t bytes) {
  return omp_target_memcpy(*(double**)context, host, bytes, offset, 0, omp_get_default_device(),
                           omp_get_initial_device());
}

static double* new_plate(double edge) {
  double* T = omp_target_alloc(sizeof(double) * ROW * ROW, omp_get_default_device());
#pragma omp target teams distribute parallel for is_device_ptr(T)
  for (int at = 0; at < ROW * ROW; ++at) {
    T[at] = at / ROW % (N + 1) == 0 || at % ROW % (N + 1) == 0 ? edge : 0;
  }
  return T;
}

static void diffuse(const double* T, double* next) {
#pragma omp target teams distribute parallel for is_device_ptr(T, next)
  for (int cell = 0; cell < N * N; ++cell) {
    const int at = (cell / N + 1) * ROW + cell % N + 1;
    next[at] = (T[at - 1] + T[at + 1] + T[at - ROW] + T[at + ROW]) / 4;
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int64_t steps = argc > 1 ? strtol(argv[1], NULL, 10) : 100;
  int rank;
  int ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  double* T = new_plate(100 + rank);
  double* next = new_plate(100 + rank);

  apio_stream* out;
  apio_layout* cells;
  const int64_t shape[] = {(int64_t)ranks * N, N};
  const int64_t start[] = {(int64_t)rank * N, 0};
  const int64_t count[] = {N, N};
  const int64_t with_ghosts[] = {ROW, ROW};
  const int64_t first[] = {1, 1};
  apio_open(MPI_COMM_WORLD, "plates", "every=10,on_error=abort", &out);
  apio_box_layout(out, 2, shape, start, count, with_ghosts, first, &cells);
  apio_add_device_field(out, "T", fetch, store, &T, APIO_F64, 1, cells);

  int64_t step = 0;
  apio_restore(out, APIO_LATEST, &step, NULL);
  while (++step <= steps) {
    apio_begin_step(out, step, (double)step);
    diffuse(T, next);
    double* const old = T;
    T = next;
    next = old;
    apio_end_step(out);
  }

  apio_close(out);
  omp_target_free(T, omp_get_default_device());
  omp_target_free(next, omp_get_default_device());
  MPI_Finalize();
  return 0;
}
