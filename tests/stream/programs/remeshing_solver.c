/* Usage: remeshing_solver DIRECTORY OPTIONS OTHER_DIRECTORY
 *
 * Gives its points a new place before each of six steps, and a new layout before the fourth. It has
 * no marks, and restores once, from a second stream. */
#include <apio/apio.h>

enum { count = 4, steps = 6 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  double x[2 * count] = {0};
  apio_stream *out = NULL, *other = NULL;
  apio_layout* points = NULL;
  int failed = apio_open(MPI_COMM_WORLD, argv[1], argv[2], &out);
  failed |= apio_set_language(out, -1) != APIO_ERR_ARGUMENT;
  failed |= apio_open(MPI_COMM_WORLD, argv[3], "", &other);
  failed |= apio_restore(other, APIO_LATEST, NULL, NULL) != APIO_NO_SNAPSHOT;
  failed |= apio_close(other);
  failed |= apio_list_layout(out, count, NULL, &points);
  failed |= apio_add_field(out, "x", x, APIO_F64, 2, points);
  for (int step = 1; step <= steps; ++step) {
    if (step == 4) {
      failed |= apio_list_layout(out, count, NULL, &points);
      failed |= apio_set_layout(out, "x", x, points);
    }
    x[0] = step;
    failed |= apio_unstructured_mesh(out, points, 2, x, NULL, NULL, NULL);
    failed |= apio_begin_step(out, step, step);
    failed |= apio_end_step(out);
  }
  failed |= apio_close(out);
  MPI_Finalize();
  return failed;
}
