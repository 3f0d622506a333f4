/* A laser circles over a plate, which cools. The mesh is refined twice around the spot.
 *
 *     mpiexec -n 2 apio-laser STEPS
 *
 * It writes to the directory `laser`, and goes on from there on any number of ranks. No heat flows
 * between cells, so that the example needs no exchange of ghost cells. */
#include <apio/apio.h>
#include <math.h>
#include <stdlib.h>

/* Each root block is the top of a tree, which one rank keeps whole. */
enum { SIDE = 8, ROOTS = 6, FINEST = 2, MOST_BLOCKS = ROOTS * ROOTS * (1 + 4 + 16) };
static const double dt = 0.01;

typedef struct {
  int64_t count;
  apio_block blocks[MOST_BLOCKS];
  double* T[MOST_BLOCKS];
} Mesh;

static void* temperature_of(void* mesh, int64_t block) {
  return ((Mesh*)mesh)->T[block];
}

/* From the spot to a point that is so many cells into a block. */
static double distance(const apio_block* block, double i, double j, double time) {
  const double h = 1.0 / (SIDE * ROOTS << block->level);
  return hypot(((double)block->start[1] + i) * h - 0.5 - 0.3 * cos(time),
               ((double)block->start[0] + j) * h - 0.5 - 0.3 * sin(time));
}

static void advance(Mesh* mesh, double time) {
  for (int64_t b = 0; b < mesh->count; ++b) {
    double* T = mesh->T[b];
    apio_iwait(T);
    for (int j = 0; j < SIDE; ++j) {
      for (int i = 0; i < SIDE; ++i) {
        const double r = distance(&mesh->blocks[b], i + 0.5, j + 0.5, time) / 0.04;
        T[j * SIDE + i] += dt * (5000 * exp(-r * r) - T[j * SIDE + i]);
      }
    }
    apio_iwrite(T);
  }
}

static double* add_block(Mesh* mesh, apio_block block) {
  mesh->blocks[mesh->count] = block;
  return mesh->T[mesh->count++] = calloc((size_t)SIDE * SIDE, sizeof(double));
}

static void free_blocks(Mesh* mesh) {
  for (; mesh->count > 0; --mesh->count) free(mesh->T[mesh->count - 1]);
}

static const double* find(const Mesh* mesh, const apio_block* block) {
  for (int64_t b = 0; b < mesh->count; ++b) {
    const apio_block* other = &mesh->blocks[b];
    if (other->level == block->level && other->start[0] == block->start[0] &&
        other->start[1] == block->start[1]) {
      return mesh->T[b];
    }
  }
  return NULL;
}

/* Adds a block, and near the spot its children. One that is new takes its parent's temperature. */
static void grow(Mesh* mesh, const Mesh* old, apio_block block, const double* parent, double time) {
  double* T = add_block(mesh, block);
  const double* before = find(old, &block);
  for (int j = 0; j < SIDE; ++j) {
    for (int i = 0; i < SIDE; ++i) {
      const int64_t under =
          (block.start[0] + j) / 2 % SIDE * SIDE + (block.start[1] + i) / 2 % SIDE;
      T[j * SIDE + i] = before ? before[j * SIDE + i] : parent ? parent[under] : 0;
    }
  }
  if (block.level == FINEST ||
      distance(&block, SIDE / 2.0, SIDE / 2.0, time) > 0.25 / (1 + block.level))
    return;
  for (int64_t child = 0; child < 4; ++child) {
    const apio_block finer = {
        block.level + 1,
        {2 * block.start[0] + child / 2 * SIDE, 2 * block.start[1] + child % 2 * SIDE},
        {SIDE, SIDE}};
    grow(mesh, old, finer, T, time);
  }
}

static int is_mine(const apio_block* block) {
  int rank;
  int ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int64_t root =
      (block->start[0] >> block->level) / SIDE * ROOTS + (block->start[1] >> block->level) / SIDE;
  return root % ranks == rank;
}

static void regrid(Mesh* mesh, double time) {
  static Mesh old;
  old = *mesh;
  mesh->count = 0;
  for (int64_t root = 0; root < (int64_t)ROOTS * ROOTS; ++root) {
    const apio_block block = {0, {root / ROOTS * SIDE, root % ROOTS * SIDE}, {SIDE, SIDE}};
    if (is_mine(&block)) grow(mesh, &old, block, NULL, time);
  }
  for (int64_t b = 0; b < old.count; ++b) apio_iwait(old.T[b]);
  free_blocks(&old);
}

static apio_layout* layout_of(apio_stream* out, const Mesh* mesh) {
  const int64_t shape[] = {(int64_t)SIDE * ROOTS, (int64_t)SIDE * ROOTS};
  apio_layout* layout;
  apio_block_layout(out, 2, shape, 2, NULL, mesh->count, mesh->blocks, &layout);
  return layout;
}

/* Allocates this rank's share of the last snapshot's blocks. Returns its step, or 0. */
static int64_t allocate_stored_blocks(Mesh* mesh) {
  apio_reader* last;
  const int code = apio_read_open(MPI_COMM_WORLD, "laser", APIO_LATEST, &last);
  if (code == APIO_NO_SNAPSHOT) return 0;
  int64_t step;
  int64_t count;
  const apio_block* blocks;
  if (code != APIO_OK || apio_read_blocks(last, "T", NULL, &count, &blocks) != APIO_OK) exit(1);
  for (int64_t b = 0; b < count; ++b) {
    if (is_mine(&blocks[b])) add_block(mesh, blocks[b]);
  }
  apio_read_step(last, &step, NULL);
  apio_read_close(last);
  return step;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int64_t steps = argc > 1 ? strtol(argv[1], NULL, 10) : 600;
  static Mesh mesh;

  apio_stream* out;
  apio_open(MPI_COMM_WORLD, "laser", "every=20,on_error=abort", &out);
  int64_t step = allocate_stored_blocks(&mesh);
  if (step == 0) regrid(&mesh, 0);
  apio_layout* layout = layout_of(out, &mesh);
  const double origin[] = {0, 0};
  const double spacing[] = {1.0 / (SIDE * ROOTS), 1.0 / (SIDE * ROOTS)};
  apio_uniform_mesh(out, layout, APIO_CELLS, origin, spacing);
  apio_add_block_field(out, "T", temperature_of, &mesh, APIO_F64, 1, layout);
  apio_set_text(out, "T", "units", "K");
  if (step > 0) apio_restore(out, step, NULL, NULL);

  while (++step <= steps) {
    const double time = (double)step * dt;
    apio_begin_step(out, step, time);
    if (step % 5 == 0) {
      regrid(&mesh, time);
      apio_free_layout(out, layout);
      layout = layout_of(out, &mesh);
      apio_set_layout(out, "T", NULL, layout);
    }
    advance(&mesh, time);
    apio_end_step(out);
  }

  apio_close(out);
  free_blocks(&mesh);
  MPI_Finalize();
  return 0;
}
