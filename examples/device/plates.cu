// plates.c in CUDA: each rank has a plate on the GPU, heated through its edges.
//
//     nvcc -O2 plates.cu $(pkg-config --cflags --libs apio mpi-cxx)
#include <apio/apio.h>

#include <cstdlib>

constexpr int N = 1024;
constexpr int ROW = N + 2;

// The two arrays take turns, so `context` is the address of the pointer to the current one.
// cudaMemcpy waits for the kernels of the default stream, and cudaSuccess is 0.
static int fetch(void* context, void* host, size_t offset, size_t bytes) {
  return cudaMemcpy(host, *static_cast<char**>(context) + offset, bytes, cudaMemcpyDeviceToHost);
}

static int store(void* context, void* host, size_t offset, size_t bytes) {
  return cudaMemcpy(*static_cast<char**>(context) + offset, host, bytes, cudaMemcpyHostToDevice);
}

__global__ void fill(double* T, double edge) {
  for (int i = threadIdx.x; i < ROW; i += blockDim.x) {
    T[blockIdx.x * ROW + i] = blockIdx.x % (N + 1) == 0 || i % (N + 1) == 0 ? edge : 0;
  }
}

__global__ void diffuse(const double* T, double* next) {
  const int at = (blockIdx.x + 1) * ROW + threadIdx.x + 1;
  next[at] = (T[at - 1] + T[at + 1] + T[at - ROW] + T[at + ROW]) / 4;
}

static double* new_plate(double edge) {
  double* T = nullptr;
  if (cudaMalloc(&T, sizeof(double) * ROW * ROW) != cudaSuccess) MPI_Abort(MPI_COMM_WORLD, 1);
  fill<<<ROW, N>>>(T, edge);
  return T;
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
    diffuse<<<N, N>>>(T, next);
    double* const old = T;
    T = next;
    next = old;
    apio_end_step(out);
  }

  apio_close(out);
  cudaFree(T);
  cudaFree(next);
  MPI_Finalize();
  return 0;
}
