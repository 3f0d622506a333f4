/* Usage: sample_solver DIRECTORY OPTIONS [TWIST]
 *
 * Writes steps 0 to 6 of fields whose values test_files.py knows, on 1 to 3 ranks. A twist makes it
 * misbehave. Each rank prints "rank R: CALL returned CODE" for a call that fails. */
#include <apio/apio.h>
#include <stdio.h>
#include <string.h>

enum { rows = 4, columns = 6, last_step = 6 };

static int rank, ranks;
static const char* twist = "";
static int width; /* Of this rank's box. */
static double pressure[rows + 2][columns + 2];
static float* velocity;
static int32_t owner[2];
static int64_t serial[2];
static uint8_t flags[2];
static double dt;
static int64_t seed[2];

static int twisted(const char* name) {
  return strcmp(twist, name) == 0;
}

static int on_last_rank(const char* name) {
  return twisted(name) && rank == ranks - 1;
}

static int note(const char* call, int code) {
  if (code != APIO_OK) printf("rank %d: %s returned %d\n", rank, call, code);
  fflush(stdout);
  return code;
}

static void add_fields(apio_stream* out) {
  const int64_t global[] = {rows, columns}, start[] = {0, (int64_t)rank * width};
  const int64_t count[] = {rows, width};
  const int64_t padded[] = {rows + 2, columns + 2}, ghosts[] = {1, 1};
  const int64_t ids[] = {100 + rank, 7};
  apio_layout *with_ghosts = NULL, *cells = NULL, *nodes = NULL, *particles = NULL;
  note("layout", apio_box_layout(out, 2, global, start, count, padded, ghosts, &with_ghosts));
  note("layout", apio_box_layout(out, 2, global, start, count, NULL, NULL, &cells));
  note("layout", apio_list_layout(out, 2, ids, &nodes));
  note("layout", apio_list_layout(out, 2, NULL, &particles));
  note("add", apio_add_field(out, "p", pressure, APIO_F64, 1, with_ghosts));
  note("add", apio_add_moving_field(out, "U", NULL, &velocity, APIO_F32, 3, cells));
  note("add", apio_add_field(out, "owner", owner, APIO_I32, 1, nodes));
  note("add", apio_add_field(out, "serial", serial, APIO_I64, 1, particles));
  note("add", apio_add_field(out, "flags", flags, APIO_U8, 1, particles));
  note("add", apio_add_value(out, "dt", &dt, APIO_F64, 1));
  note("add", apio_add_value(out, "seed", seed, APIO_I64, 2));
}

static void advance(int step) {
  apio_iwait(pressure);
  apio_iwait(velocity);
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < width; ++j) {
      const int cell = (100 * step) + (i * columns) + (rank * width) + j;
      pressure[i + 1][j + 1] = cell;
      for (int c = 0; c < 3; ++c) velocity[(((i * width) + j) * 3) + c] = (float)(cell + (c / 4.0));
    }
  }
  apio_iwrite(pressure);
  apio_iwrite(velocity);
  for (int i = 0; i < 2; ++i) {
    owner[i] = -rank;
    serial[i] = (INT64_C(1) << 60) + (INT64_C(2) * rank) + i;
    flags[i] = (uint8_t)(200 + step);
    seed[i] = step + i;
  }
  dt = 0.25;
}

static void take_step(apio_stream* out, int step) {
  const int odd = step == last_step;
  if (odd && on_last_rank("skip-step")) return;
  const int number = odd && on_last_rank("backwards") ? 1 : step + (odd && on_last_rank("number"));
  if (odd && twisted("request-then-retry")) {
    note("begin", apio_begin_step(out, step, 0));
    if (rank == 0) note("request", apio_request_snapshot(out));
  }
  if (odd && twisted("request-after-change"))
    note("add", apio_add_value(out, "new", &dt, APIO_F64, 1));
  note("begin", apio_begin_step(out, number, (step * 0.25) + (odd && on_last_rank("time"))));
  advance(step);
  if (odd && on_last_rank("request")) note("request", apio_request_snapshot(out));
  if (odd && twisted("request-then-retry")) note("request", apio_request_snapshot(out));
  if (odd && on_last_rank("request-after-change")) note("request", apio_request_snapshot(out));
  if (twisted("request-after-change")) MPI_Barrier(MPI_COMM_WORLD);
  if (odd && twisted("finalize-in-step")) return;
  if (step == 2 && on_last_rank("breach")) pressure[1][1] = -1;
  note("end", apio_end_step(out));
  if (odd && (twisted("end-twice") || on_last_rank("one-ends-twice") || on_last_rank("unheard"))) {
    note("end", apio_end_step(out));
  }
  if (twisted("unheard")) MPI_Barrier(MPI_COMM_WORLD); /* The others never reach AP-IO again. */
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (argc > 3) twist = argv[3];
  width = columns / ranks;
  velocity = apio_alloc(sizeof(float) * rows * columns * 3);

  apio_stream* out = NULL;
  if (note("open", apio_open(MPI_COMM_WORLD, argv[1], argv[2], &out)) == APIO_OK) {
    add_fields(out);
    for (int step = 0; step <= last_step; ++step) take_step(out, step);
    if (strncmp(twist, "finalize", strlen("finalize")) != 0) note("close", apio_close(out));
  }
  MPI_Finalize();
  if (twisted("finalize-then-close")) note("close", apio_close(out));
  apio_free(velocity);
  printf("rank %d: finished\n", rank);
  return 0;
}
