/* Runs until it is told to stop, with a field of each kind of layout. Its three streams have the
 * same contents: "live" takes orders, "twin" is for comparison, and "rough" cannot restore.
 * Usage: steered_solver OPTIONS TWIN_OPTIONS [deaf] */
#include <apio/apio.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { rows = 5, columns = 23, side = 4, listed = 9, most_particles = 8, streams = 3 };

static int rank, ranks;
static double gain = 1, total;
static double grid[rows + 2][columns + 2][2], device[rows + 2][columns + 2];
static double blocks[2][side + 2][side + 2], places[most_particles][2];
static int32_t on_points[listed];
static int64_t particles;

static void* block_at(void* unused, int64_t block) {
  (void)unused;
  return blocks[block];
}

static int fetch(void* array, void* host, size_t offset, size_t bytes) {
  memcpy(host, (char*)array + offset, bytes);
  return 0;
}

static int store(void* array, void* host, size_t offset, size_t bytes) {
  memcpy((char*)array + offset, host, bytes);
  return 0;
}

static void add_grids(apio_stream* out) {
  const int64_t shape[] = {(int64_t)ranks * rows, columns};
  const int64_t start[] = {(int64_t)rank * rows, 0};
  const int64_t count[] = {rows, columns};
  const int64_t padded[] = {rows + 2, columns + 2};
  const int64_t ghosts[] = {1, 1};
  const double origin[] = {0, 0};
  const double spacing[] = {0.5, 0.25};
  apio_layout* layout = NULL;
  apio_box_layout(out, 2, shape, start, count, padded, ghosts, &layout);
  apio_uniform_mesh(out, layout, APIO_CELLS, origin, spacing);
  apio_add_field(out, "grid", grid, APIO_F64, 2, layout);
  apio_add_device_field(out, "device", fetch, store, device, APIO_F64, 1, layout);

  const int64_t coarse[] = {(int64_t)ranks * side, side};
  const int64_t next = (rank + 1) % ranks;
  const apio_block mine[] = {{0, {(int64_t)rank * side, 0}, {side, side}},
                             {1, {2 * next * side, 2}, {side, side}}};
  apio_block_layout(out, 2, coarse, 2, ghosts, 2, mine, &layout);
  apio_uniform_mesh(out, layout, APIO_CELLS, origin, spacing);
  apio_add_block_field(out, "levels", block_at, NULL, APIO_F64, 1, layout);
}

static void add_lists(apio_stream* out) {
  int64_t ids[listed];
  double xy[listed][2];
  for (int i = 0; i < listed; ++i) {
    ids[i] = 1000 - (i * ranks + rank);
    xy[i][0] = 0.25 * i;
    xy[i][1] = rank;
  }
  apio_layout* layout = NULL;
  apio_list_layout(out, listed, ids, &layout);
  apio_unstructured_mesh(out, layout, 2, xy[0], NULL, NULL, NULL);
  apio_add_field(out, "list", on_points, APIO_I32, 1, layout);
  apio_particle_layout(out, &particles, &layout);
  apio_add_field(out, "places", places, APIO_F64, 2, layout);
  apio_mesh_from_field(out, layout, "places");
}

static void fill(double* numbers, size_t bytes, int64_t step) {
  for (size_t i = 0; i < bytes / sizeof(double); ++i)
    numbers[i] = total + 1e3 * rank + (double)i + 1e-3 * (double)step;
}

static void advance(int64_t step) {
  total += gain;
  fill((double*)grid, sizeof grid, step);
  fill((double*)device, sizeof device, -step);
  fill((double*)blocks, sizeof blocks, step);
  for (int i = 0; i < listed; ++i) on_points[i] = (int32_t)step + 100 * rank + i;
  for (int i = 0; i < most_particles; ++i) {
    places[i][0] = 0.25 * (double)((i + step) % 9);
    places[i][1] = 0.5 * rank;
  }
  usleep(10000);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const char* names[] = {"live", "twin", "rough"};
  const char* options[] = {argv[1], argv[2], "every=5,precision=f32"};
  apio_stream* out[streams];
  particles = (int64_t)rank * 3 % most_particles;
  for (int i = 0; i < streams; ++i) {
    if (apio_open(MPI_COMM_WORLD, names[i], options[i], &out[i]) != APIO_OK) return 1;
    add_grids(out[i]);
    add_lists(out[i]);
    apio_add_control(out[i], "gain", &gain);
    apio_add_value(out[i], "total", &total, APIO_F64, 1);
  }
  int failed = 0;
  int stop = 0;
  for (int64_t step = 1; stop == 0 && failed == 0; ++step) {
    for (int i = 0; i < streams; ++i) failed |= apio_begin_step(out[i], step, (double)step / 4);
    advance(step);
    for (int i = 0; i < streams; ++i) failed |= apio_end_step(out[i]);
    if (step == 3 && rank == 0) {
      puts("running");
      fflush(stdout);
    }
    int64_t back = -1;
    double time = 0;
    if (argc <= 3) apio_rewind_requested(out[0], &back);
    if (back >= 0) failed |= apio_restore(out[0], back, &step, &time);
    apio_stop_requested(out[0], &stop);
  }
  for (int i = 0; i < streams; ++i) failed |= apio_close(out[i]);
  MPI_Finalize();
  return failed;
}
