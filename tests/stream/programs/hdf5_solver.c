/* Usage: hdf5_solver DIRECTORY LOG_PREFIX
 *
 * A solver that keeps an HDF5 log of its own on each rank while snapshots are written. It aborts if
 * AP-IO disturbs its HDF5 handles or its error handler. */
#include <apio/apio.h>
#include <hdf5.h>
#include <stdio.h>

enum { cells = 50000, steps = 8 };

static void require(int condition, const char* what) {
  if (condition) return;
  fprintf(stderr, "failed: %s\n", what);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static herr_t count_error(hid_t stack, void* errors) {
  (void)stack;
  ++*(int*)errors;
  return 0;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  static int errors;
  H5Eset_auto2(H5E_DEFAULT, count_error, &errors);

  char name[4096];
  snprintf(name, sizeof name, "%s%d.h5", argv[2], rank);
  const hsize_t length = cells;
  const hid_t log = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t space = H5Screate_simple(1, &length, NULL);

  static double field[cells];
  apio_stream* out = NULL;
  apio_layout* list = NULL;
  require(apio_open(MPI_COMM_WORLD, argv[1], NULL, &out) == APIO_OK, "open");
  require(apio_list_layout(out, cells, NULL, &list) == APIO_OK, "layout");
  require(apio_add_field(out, "T", field, APIO_F64, 1, list) == APIO_OK, "add");
  for (int step = 1; step <= steps; ++step) {
    require(apio_begin_step(out, step, step) == APIO_OK, "begin");
    apio_iwait(field);
    for (int i = 0; i < cells; ++i) field[i] = (rank * cells) + i + step;
    apio_iwrite(field);
    snprintf(name, sizeof name, "%d", step);
    const hid_t entry =
        H5Dcreate2(log, name, H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    require(H5Dwrite(entry, H5T_NATIVE_DOUBLE, space, space, H5P_DEFAULT, field) >= 0, "log");
    H5Dclose(entry);
    require(apio_end_step(out) == APIO_OK, "end");
  }
  require(apio_close(out) == APIO_OK, "close");

  require(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL) == 1, "only the log is open");
  require(errors == 0, "no error reached the solver's handler");
  require(H5Dopen2(log, "missing", H5P_DEFAULT) < 0 && errors == 1, "the handler is still set");
  require(H5Sclose(space) >= 0 && H5Fclose(log) >= 0, "the handles are still good");

  /* A solver may shut HDF5 down between runs. */
  H5close();
  snprintf(name, sizeof name, "%s/again", argv[1]);
  require(apio_open(MPI_COMM_WORLD, name, NULL, &out) == APIO_OK, "open again");
  require(apio_list_layout(out, cells, NULL, &list) == APIO_OK, "layout again");
  require(apio_add_field(out, "T", field, APIO_F64, 1, list) == APIO_OK, "add again");
  require(apio_begin_step(out, steps, steps) == APIO_OK && apio_end_step(out) == APIO_OK, "step");
  require(apio_close(out) == APIO_OK, "close again");
  MPI_Finalize();
  return 0;
}
