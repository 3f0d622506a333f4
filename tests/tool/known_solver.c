/* Usage: known_solver DIRECTORY OPTIONS ROWS write|nudge|restore
 *
 * `write` writes steps 1 to 3 of contents that depend on no rank count, and `nudge` changes two
 * numbers of step 3. `restore` fails unless the newest snapshot gives those contents back, then
 * writes the step after it. data/ has a snapshot of them, so they must never change. */
#include <apio/apio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { columns = 6, nodes = 12, shared_id = 5 };

static int64_t rows, first, width, count, ids[nodes + 1];
static double* p; /* With one layer of ghosts. */
static float* velocity;
static uint8_t* mask;
static int64_t* serial;
static int32_t owner[nodes + 1];
static double dt;
static int64_t seed[2];

static int comparing;
static long differences;

/* Sets a number, and counts whether that changed it. */
#define SET(place, value) (differences += comparing && (place) != (value), (place) = (value))

static void fill(int64_t step) {
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < width; ++j) {
      const int64_t cell = (i * columns) + first + j, local = (i * width) + j;
      SET(p[((i + 1) * (width + 2)) + j + 1], (double)step + ((double)cell / 8));
      for (int c = 0; c < 3; ++c) SET(velocity[(3 * local) + c], (float)((3 * cell) + c - step));
      SET(mask[local], (uint8_t)(cell + step));
      SET(serial[local], (INT64_C(1) << 60) + cell);
    }
  }
  for (int64_t i = 0; i < count; ++i) SET(owner[i], (int32_t)(step - ids[i]));
  SET(dt, 0.25);
  SET(seed[0], step);
  SET(seed[1], -step);
}

static void check(int code) {
  if (code != APIO_OK) MPI_Abort(MPI_COMM_WORLD, code);
}

static void add_fields(apio_stream* out, int rank, int ranks) {
  first = (int64_t)columns * rank / ranks;
  width = ((int64_t)columns * (rank + 1) / ranks) - first;
  for (int node = nodes - 1 - rank; node >= 0; node -= ranks) ids[count++] = 1000 + (7 * node);
  ids[count++] = shared_id;
  p = apio_alloc(sizeof *p * (rows + 2) * (width + 2));
  velocity = apio_alloc(sizeof *velocity * rows * width * 3);
  mask = apio_alloc(rows * width);
  serial = apio_alloc(sizeof *serial * rows * width);

  const int64_t global[] = {rows, columns}, start[] = {0, first}, box[] = {rows, width};
  const int64_t padded[] = {rows + 2, width + 2}, ghosts[] = {1, 1};
  apio_layout *with_ghosts = NULL, *cells = NULL, *list = NULL;
  check(apio_box_layout(out, 2, global, start, box, padded, ghosts, &with_ghosts));
  check(apio_box_layout(out, 2, global, start, box, NULL, NULL, &cells));
  check(apio_list_layout(out, count, ids, &list));
  check(apio_add_field(out, "p", p, APIO_F64, 1, with_ghosts));
  check(apio_add_field(out, "U", velocity, APIO_F32, 3, cells));
  check(apio_add_field(out, "mask \"\xce\xb1\"", mask, APIO_U8, 1, cells));
  check(apio_add_field(out, "serial", serial, APIO_I64, 1, cells));
  check(apio_add_field(out, "owner", owner, APIO_I32, 1, list));
  check(apio_add_value(out, "dt", &dt, APIO_F64, 1));
  check(apio_add_value(out, "seed", seed, APIO_I64, 2));
}

int main(int argc, char** argv) {
  int rank = 0, ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  rows = strtoll(argv[3], NULL, 10);
  apio_stream* out = NULL;
  check(apio_open(MPI_COMM_WORLD, argv[1], argv[2], &out));
  add_fields(out, rank, ranks);

  int64_t step = 0, last = 3;
  if (strcmp(argv[4], "restore") == 0) {
    double time = 0;
    check(apio_restore(out, APIO_LATEST, &step, &time));
    comparing = 1;
    fill(step);
    comparing = 0;
    if (rank == 0) printf("restored step %ld, time %g\n", (long)step, time);
    last = step + 1;
  }
  while (++step <= last) {
    check(apio_begin_step(out, step, (double)step / 4));
    fill(step);
    if (strcmp(argv[4], "nudge") == 0 && step == 3 && rank == 0) {
      p[(2 * (width + 2)) + 1] += 0x1p-20; /* Cell (1, 0). */
      owner[0] += 2;                       /* Id 1077. */
    }
    check(apio_end_step(out));
  }
  check(apio_close(out));
  MPI_Finalize();
  return differences != 0;
}
