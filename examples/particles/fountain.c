/* Drops leave a fountain, and vanish where they land. So each rank's count changes in every step.
 *
 *     mpiexec -n 2 apio-fountain STEPS
 *
 * It writes to the directory `fountain`, and goes on from there on any number of ranks. */
#include <apio/apio.h>
#include <math.h>
#include <stdlib.h>

enum { DROPS_IN_A_STEP = 25, MOST_DROPS = 10000 };
static const double dt = 0.01;
static const double gravity = 9.81;

static int64_t count;
static int64_t id[MOST_DROPS];
static double position[MOST_DROPS][3];
static double velocity[MOST_DROPS][3];
static double speed[MOST_DROPS];

static void launch(int64_t number) {
  const double angle = 2.399963 * (double)number;
  const double spread = 1 + 0.5 * sin(0.37 * (double)number);
  const double start[] = {spread * cos(angle), spread * sin(angle), 6};
  for (int axis = 0; axis < 3; ++axis) {
    position[count][axis] = 0;
    velocity[count][axis] = start[axis];
  }
  id[count++] = number;
}

static void fly(void) {
  int64_t kept = 0;
  for (int64_t drop = 0; drop < count; ++drop) {
    id[kept] = id[drop];
    for (int axis = 0; axis < 3; ++axis) {
      velocity[kept][axis] = velocity[drop][axis] - (axis == 2 ? gravity * dt : 0);
      position[kept][axis] = position[drop][axis] + dt * velocity[kept][axis];
    }
    if (position[kept][2] > 0) ++kept;
  }
  count = kept;
}

static void compute_speeds(void) {
  for (int64_t drop = 0; drop < count; ++drop) {
    speed[drop] = hypot(hypot(velocity[drop][0], velocity[drop][1]), velocity[drop][2]);
  }
}

/* Deals the drops of the last snapshot out evenly. Returns its step, or 0. */
static int64_t restart(apio_stream* out, int rank, int ranks) {
  apio_reader* last;
  const int code = apio_read_open(MPI_COMM_WORLD, "fountain", APIO_LATEST, &last);
  if (code == APIO_NO_SNAPSHOT) return 0;
  int64_t step;
  int64_t total[8];
  if (code != APIO_OK || apio_read_shape(last, "id", NULL, total, NULL, NULL) != APIO_OK) exit(1);
  apio_read_step(last, &step, NULL);
  apio_read_close(last);
  count = total[0] * (rank + 1) / ranks - total[0] * rank / ranks;
  apio_restore(out, step, NULL, NULL);
  return step;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int64_t steps = argc > 1 ? strtol(argv[1], NULL, 10) : 300;
  int rank;
  int ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  apio_stream* out;
  apio_layout* drops;
  apio_open(MPI_COMM_WORLD, "fountain", "every=10,on_error=abort", &out);
  apio_particle_layout(out, &count, &drops);
  apio_add_field(out, "id", id, APIO_I64, 1, drops);
  apio_add_field(out, "position", position, APIO_F64, 3, drops);
  apio_add_field(out, "velocity", velocity, APIO_F64, 3, drops);
  apio_add_field(out, "speed", speed, APIO_F64, 1, drops);
  apio_mesh_from_field(out, drops, "position");
  apio_set_text(out, "speed", "units", "m/s");
  apio_set_attribute(out, NULL, "gravity", &gravity, APIO_F64, 1);

  for (int64_t step = restart(out, rank, ranks) + 1; step <= steps; ++step) {
    apio_begin_step(out, step, (double)step * dt);
    for (int i = rank; i < DROPS_IN_A_STEP; i += ranks) launch(step * DROPS_IN_A_STEP + i);
    fly();
    int due;
    apio_snapshot_due(out, &due);
    if (due) compute_speeds();
    apio_end_step(out);
  }

  apio_close(out);
  MPI_Finalize();
  return 0;
}
