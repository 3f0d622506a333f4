/* Usage: mesh_solver DIRECTORY OPTIONS SIDE COMMAND...
 *
 * A field on a mesh holds x, y and z of each of its entries, so it shows whether it is drawn at the
 * right place. `noise` is a cube of that side, of random bits that depend on the step and the salt.
 * Nothing depends on the rank count, but the order of lists. $SHIFT moves every mesh along x.
 *
 *   wN  writes step N                sN  sets the salt
 *   rN  restores step N, and fails unless every field comes back
 *   p   flushes, says so, and waits for a line of input */
#include <apio/apio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { rows = 23, columns = 30, layers = 7, most_fields = 16 };

static apio_stream* out;
static int rank, ranks;
static int64_t side, first_x, width, salt;
static uint64_t* noise;
static double shift;

static struct {
  void* data;
  size_t size;
} fields[most_fields];
static int field_count;

static void check(int code) {
  if (code != APIO_OK) MPI_Abort(MPI_COMM_WORLD, code);
}

static void* add(const char* name, int64_t cells, int components, const apio_layout* layout) {
  const size_t size = sizeof(double) * cells * components;
  void* data = memset(apio_alloc(size + 1), 0, size);
  check(apio_add_field(out, name, data, APIO_F64, components, layout));
  fields[field_count].data = data;
  fields[field_count++].size = size;
  return data;
}

/* Ranks split the last axis. */
static apio_layout* split(int axes, const int64_t* shape, int64_t* first, int64_t* length) {
  int64_t start[3] = {0}, count[3];
  memcpy(count, shape, axes * sizeof *shape);
  *first = start[axes - 1] = shape[axes - 1] * rank / ranks;
  *length = count[axes - 1] = (shape[axes - 1] * (rank + 1) / ranks) - *first;
  apio_layout* layout = NULL;
  check(apio_box_layout(out, axes, shape, start, count, NULL, NULL, &layout));
  return layout;
}

static void add_grid(const char* name, int stretched, apio_center center) {
  const int64_t shape[] = {layers, rows, columns};
  const double origin[] = {2, -1, 0.5 + shift}, spacing[] = {0.5, 0.25, 0.125};
  double lines[3][columns + 1];
  for (int axis = 0; axis < 3; ++axis) {
    for (int i = 0; i <= columns; ++i) {
      lines[axis][i] = origin[axis] + (spacing[axis] * i * (stretched ? 1 + (i / 64.0) : 1));
    }
  }
  int64_t first = 0, length = 0;
  const apio_layout* layout = split(3, shape, &first, &length);
  const double* const along[] = {lines[0], lines[1], lines[2]};
  check(stretched ? apio_rectilinear_mesh(out, layout, center, along)
                  : apio_uniform_mesh(out, layout, center, origin, spacing));
  const int64_t cells = length * layers * rows;
  double* next = add(name, cells, 3, layout);
  for (int64_t cell = 0; cell < cells; ++cell) {
    const int64_t index[] = {cell / length / rows, cell / length % rows, first + (cell % length)};
    for (int axis = 2; axis >= 0; --axis) {
      const double* line = &lines[axis][index[axis]];
      *next++ = center == APIO_POINTS ? line[0] : (line[0] + line[1]) / 2;
    }
  }
}

/* A sheet of unit squares, of which every other is a polygon. */
static void add_sheet(void) {
  const int64_t first = columns * rank / ranks, length = (columns * (rank + 1) / ranks) - first;
  const int64_t points = (rows + 1) * (length + 1), cells = rows * length;
  static int64_t point_ids[(rows + 1) * (columns + 1)], cell_ids[rows * columns];
  static int64_t corners[5 * rows * columns];
  static int shapes[rows * columns];
  for (int64_t i = 0; i < points; ++i) {
    point_ids[i] = (1000 * (i / (length + 1))) + first + (i % (length + 1));
  }
  for (int64_t i = 0; i < cells; ++i) cell_ids[i] = (1000 * (i / length)) + first + (i % length);
  apio_layout *on_points = NULL, *on_cells = NULL;
  check(apio_list_layout(out, points, point_ids, &on_points));
  check(apio_list_layout(out, cells, cell_ids, &on_cells));
  double* xyz = add("sheet points", points, 3, on_points);
  double* centres = add("sheet cells", cells, 3, on_cells);
  for (int64_t i = 0; i < points; ++i) {
    const lldiv_t place = lldiv(point_ids[i], 1000);
    xyz[3 * i] = (double)place.rem + shift;
    xyz[(3 * i) + 1] = (double)place.quot;
  }
  int64_t* next = corners;
  for (int64_t i = 0; i < cells; ++i) {
    const int64_t low = i + (i / length), high = low + length + 1;
    shapes[i] = i % 2 ? APIO_POLYGON : APIO_QUAD;
    if (i % 2) *next++ = 4;
    next = (int64_t*)memcpy(next, (int64_t[]){low, low + 1, high + 1, high}, 4 * sizeof low) + 4;
    for (int axis = 0; axis < 2; ++axis) centres[(3 * i) + axis] = xyz[(3 * low) + axis] + 0.5;
  }
  check(apio_unstructured_mesh(out, on_points, 3, xyz, on_cells, shapes, corners));
}

static void add_others(int numbered) {
  int64_t first = 0, length = 0;
  add("empty", 0, 1, split(2, (int64_t[]){0, 4}, &first, &length));
  const apio_layout* cube = split(3, (int64_t[]){side, side, side}, &first_x, &width);
  noise = add("noise", side * side * width, 1, cube);
  if (!numbered) return;
  apio_layout* list = NULL;
  check(apio_list_layout(out, 50, NULL, &list));
  double* numbers = add("numbered", 50, 1, list);
  for (int i = 0; i < 50; ++i) numbers[i] = (50 * rank) + i;
}

static void make_noise(int64_t step) {
  /* -0, a signalling NaN with a payload, and a quiet one. */
  const uint64_t odd[] = {UINT64_C(1) << 63, 0x7ff0000000000123, 0xfff8000000abcdef};
  for (int64_t i = 0; i < side * side * width; ++i) {
    const uint64_t cell = (i / width * side) + first_x + (i % width);
    uint64_t bits = cell + (step << 32) + (salt << 48);
    for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 29) * 0x9e3779b97f4a7c15;
    noise[i] = cell < 3 ? odd[cell] : bits;
  }
}

static void restore(int64_t step) {
  const int count = field_count;
  void* wanted[most_fields];
  make_noise(step);
  for (int i = 0; i < count; ++i) {
    wanted[i] = memcpy(malloc(fields[i].size + 1), fields[i].data, fields[i].size);
    memset(fields[i].data, 7, fields[i].size);
  }
  double time = 0;
  check(apio_restore(out, step, &step, &time));
  for (int i = 0; i < count; ++i) {
    check(memcmp(wanted[i], fields[i].data, fields[i].size) == 0 ? APIO_OK : 99);
    free(wanted[i]);
  }
}

static void pause_for_input(void) {
  check(apio_flush(out));
  if (rank == 0) {
    puts("paused");
    fflush(stdout);
    getchar();
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  side = strtoll(argv[3], NULL, 10);
  const char* wanted_shift = getenv("SHIFT");
  shift = wanted_shift ? strtod(wanted_shift, NULL) : 0;
  check(apio_open(MPI_COMM_WORLD, argv[1], argv[2], &out));
  add_grid("uniform cells", 0, APIO_CELLS);
  add_grid("uniform points", 0, APIO_POINTS);
  add_grid("stretched cells", 1, APIO_CELLS);
  add_grid("stretched points", 1, APIO_POINTS);
  add_sheet();
  add_others(getenv("NO_NUMBERED_LIST") == NULL);
  for (char** command = argv + 4; *command != NULL; ++command) {
    const int64_t number = strtoll(*command + 1, NULL, 10);
    if (**command == 's') salt = number;
    if (**command == 'r') restore(number);
    if (**command == 'p') pause_for_input();
    if (**command != 'w') continue;
    check(apio_begin_step(out, number, (double)number / 4));
    make_noise(number);
    check(apio_end_step(out));
  }
  check(apio_close(out));
  return MPI_Finalize();
}
