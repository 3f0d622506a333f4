/* Usage: large_block write|restore DIRECTORY CELLS CUT
 *
 * Two ranks write, or restore and check, a field of bytes. Rank 1's block starts at CUT. */
#include <apio/apio.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Cells that lie 2^31 or 2^32 apart differ, so an offset that wraps is seen. */
static uint8_t value_at(int64_t cell) {
  return (uint8_t)(((uint64_t)cell * UINT64_C(0x9E3779B97F4A7C15)) >> 56);
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (argc != 5) MPI_Abort(MPI_COMM_WORLD, 2);
  const int64_t cells = atoll(argv[3]), cut = atoll(argv[4]);
  const int64_t start = rank == 0 ? 0 : cut, count = rank == 0 ? cut : cells - cut;
  uint8_t* data = apio_alloc(count);

  apio_stream* out = NULL;
  apio_layout* layout = NULL;
  apio_open(MPI_COMM_WORLD, argv[2], "on_error=abort", &out);
  apio_box_layout(out, 1, &cells, &start, &count, NULL, NULL, &layout);
  apio_add_field(out, "bytes", data, APIO_U8, 1, layout);
  if (strcmp(argv[1], "write") == 0) {
    apio_begin_step(out, 1, 0.5);
    apio_iwait(data);
    for (int64_t i = 0; i < count; ++i) data[i] = value_at(start + i);
    apio_iwrite(data);
    apio_end_step(out);
  } else if (apio_restore(out, 1, NULL, NULL) == APIO_OK) {
    int64_t right = 0;
    for (int64_t i = 0; i < count; ++i) right += data[i] == value_at(start + i);
    printf("rank %d: %" PRId64 " cells are right\n", rank, right);
  }
  apio_close(out);
  apio_free(data);
  MPI_Finalize();
  return 0;
}
