/* AP-IO: snapshots of an MPI solver's fields, written in the background.
 *
 * The promise: a snapshot holds each field's value at apio_end_step, bit for bit, or it does not
 * exist. The rule: nothing changes or frees what an LU has queued until an FU has released it. The
 * guard, which is on by default, keeps the promise where a program changes a field against the
 * rule.
 *
 * Unless its comment says "local", a call is collective over the stream's communicator, is made
 * by one thread at a time (one that may call MPI), and returns the same code on every rank. One
 * rank prints the cause of an error. Once the ranks are caught in different calls, every later call
 * on that stream returns APIO_ERR_MISMATCH. */
#ifndef APIO_APIO_H
#define APIO_APIO_H

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#include <apio/directives.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  APIO_OK = 0,
  APIO_NO_SNAPSHOT = 1,  /* Not an error: apio_restore found nothing to restore. */
  APIO_ERR_ARGUMENT = 2, /* A bad argument, option or name. */
  APIO_ERR_ORDER = 3,    /* A call out of order, or a step that goes backwards. */
  APIO_ERR_MISMATCH = 4, /* The ranks, their boxes, or a snapshot and the fields do not fit. */
  APIO_ERR_IO = 5,       /* The file system failed. */
  APIO_ERR_CHECK = 6,    /* A field changed in its window. */
  APIO_ERR_SYSTEM = 7,   /* Memory or threads ran out, or HDF5 failed. */
  APIO_ERR_DAMAGED = 8,  /* A file is not a sound snapshot. */
  APIO_ERR_BUSY = 9,     /* Another live stream writes to the directory. */
  APIO_ERR_EXISTS = 10   /* existing=refuse, and stored snapshots are in the way. */
};

/* For apio_restore: the newest sound snapshot. */
#define APIO_LATEST ((int64_t)-1)

typedef enum apio_type { APIO_F32 = 1, APIO_F64, APIO_I32, APIO_I64, APIO_U8 } apio_type;

/* Where on a mesh the entries of a layout lie. */
typedef enum apio_center { APIO_CELLS = 1, APIO_POINTS } apio_center;

/* The shapes of cells. Their numbers, and the order of their corners, are VTK's. */
enum {
  APIO_VERTEX = 1,
  APIO_LINE = 3,
  APIO_TRIANGLE = 5,
  APIO_POLYGON = 7,
  APIO_QUAD = 9,
  APIO_TETRA = 10,
  APIO_HEXAHEDRON = 12,
  APIO_WEDGE = 13,
  APIO_PYRAMID = 14
};

/* For apio_set_language. */
enum { APIO_LANGUAGE_C = 0, APIO_LANGUAGE_CXX, APIO_LANGUAGE_FORTRAN };

typedef struct apio_stream apio_stream;
typedef struct apio_layout apio_layout;

/* Sets as many ranks of `comm` aside as the option io_ranks says, by default none, to write the
 * others' snapshots. Call it once, before any stream is opened. The others get the solver's
 * communicator, which is theirs to free. On an I/O rank it returns only when its clients are in
 * MPI_Finalize, with `*solver` MPI_COMM_NULL as after a failure; that rank then finalizes too. */
APIO_API int apio_split(MPI_Comm comm, const char* options, MPI_Comm* solver);

/* Opens a series of snapshots in `directory`, which is made if need be. `options` is
 * "key=value,key=value" or NULL. On failure `*stream` is NULL. */
APIO_API int apio_open(MPI_Comm comm, const char* directory, const char* options,
                       apio_stream** stream);

/* Local, and for bindings: <apio/apio.hpp> and the Fortran module call it after apio_open. It makes
 * the advice of `apio report`, and the messages about the marks of fields that are added later, use
 * that language's names. */
APIO_API int apio_set_language(apio_stream* stream, int language);

/* Flushes, then frees the stream and its layouts, whatever it returns. Fails if any snapshot of
 * the stream was lost. MPI_Finalize flushes a stream that is still open, and exit() commits the
 * snapshots of steps that every rank has ended. */
APIO_API int apio_close(apio_stream* stream);

/* This rank's box of a global array, in C order. The boxes must cover the array exactly once; a
 * box may be empty. `memory_shape` and `memory_start` place the box in a larger local array with
 * ghost cells, and are both NULL where there are none. The stream owns the layout. */
APIO_API int apio_box_layout(apio_stream* stream, int ndims, const int64_t* global_shape,
                             const int64_t* start, const int64_t* count,
                             const int64_t* memory_shape, const int64_t* memory_start,
                             apio_layout** layout);

/* This rank's `count` entries of an unstructured mesh. `global_ids` is copied, and an id may be on
 * several ranks. NULL numbers the entries in rank order. The stream owns the layout. */
APIO_API int apio_list_layout(apio_stream* stream, int64_t count, const int64_t* global_ids,
                              apio_layout** layout);

/* The next three tell viewers where the fields of a layout lie, from the next snapshot on. They are
 * called outside a step, and keep no pointer. The last two copy the mesh, and the first snapshot
 * that uses it stores it, unless the directory has it already.
 *
 * The entries of a box layout of up to three axes are the cells, or the points, of a grid. Its
 * first point is at `origin`. Both arrays have a number for each axis, in the layout's order, and
 * are the same on every rank. The last axis is x. */
APIO_API int apio_uniform_mesh(apio_stream* stream, const apio_layout* layout, apio_center center,
                               const double* origin, const double* spacing);

/* The same, with the rising coordinates of all points of the global grid along each axis: as many
 * as the global shape has entries there, and one more for APIO_CELLS. */
APIO_API int apio_rectilinear_mesh(apio_stream* stream, const apio_layout* layout,
                                   apio_center center, const double* const* coordinates);

/* The entries of the list layout `points` are points, with `ndims` (2 or 3) coordinates each, x
 * first. Those of the list layout `cells` are cells, each with a shape. `corners` has, cell after
 * cell, indices from 0 into this rank's points; a polygon's follow their count. For points alone,
 * `cells`, `shapes` and `corners` are NULL. */
APIO_API int apio_unstructured_mesh(apio_stream* stream, const apio_layout* points, int ndims,
                                    const double* coordinates, const apio_layout* cells,
                                    const int* shapes, const int64_t* corners);

/* Adds a field, outside a step. `data` is the start of the local array, ghosts included, with the
 * components interleaved. It may be NULL on a rank that owns nothing. */
APIO_API int apio_add_field(apio_stream* stream, const char* name, void* data, apio_type type,
                            int components, const apio_layout* layout);

/* Adds a field whose array is swapped or reallocated. `locate(context)` gives the array at each
 * use; it runs on the caller's thread and must not call AP-IO. With `locate` NULL, `context` is
 * the address of a pointer to the array. */
APIO_API int apio_add_moving_field(apio_stream* stream, const char* name,
                                   void* (*locate)(void* context), void* context, apio_type type,
                                   int components, const apio_layout* layout);

/* Adds `count` numbers that are the same on every rank. They are read at apio_end_step. */
APIO_API int apio_add_value(apio_stream* stream, const char* name, void* data, apio_type type,
                            int count);

/* Gives a field another layout, outside a step, and is an FU for it. `data` is the field's array
 * from now on; a moving field ignores it. */
APIO_API int apio_set_layout(apio_stream* stream, const char* name, void* data,
                             const apio_layout* layout);

/* Ends the handle of a layout. Fields that have the layout keep it. */
APIO_API int apio_free_layout(apio_stream* stream, apio_layout* layout);

/* Fills the fields, but not their ghosts, and the values, from the snapshot of `wanted_step` or
 * APIO_LATEST, which any number of ranks may have written. Gives its step and time, where those
 * pointers are not NULL. Returns APIO_NO_SNAPSHOT, and prints nothing, if the directory has none.
 * A mesh other than the stored one is APIO_ERR_MISMATCH, unless the stored series' mesh moves.
 *
 * It first abandons an open step, flushes, and releases the arrays. The next step may be any from
 * the restored one on, which is not written again. If it fails, the values are unchanged; so are
 * the fields, unless the failure lay in the stored data. */
APIO_API int apio_restore(apio_stream* stream, int64_t wanted_step, int64_t* step, double* time);

/* Opens the step that arrives at `time`, and decides by the cadence whether it is written. If a
 * step is open it is abandoned, and its number may be used again. */
APIO_API int apio_begin_step(apio_stream* stream, int64_t step, double time);

/* Inside a step: write it, whatever the cadence. */
APIO_API int apio_request_snapshot(apio_stream* stream);

/* Takes every field that no LU has queued; those may be changed on return. In a written step it
 * returns the failure, if any, of the snapshot in_flight (by default four) written steps back. The
 * step is over, and the stream goes on, whatever it returns. */
APIO_API int apio_end_step(apio_stream* stream);

/* Local. Sets `*stop` to 1 once a signal named by the option stop_signal has reached any rank and
 * a step has been written for it, else to 0. It changes in the same apio_end_step on every rank. */
APIO_API int apio_stop_requested(apio_stream* stream, int* stop);

/* Returns when the snapshot of every ended step is committed or has failed, with the first
 * failure not yet returned. Outside a step it also releases the stream's arrays. */
APIO_API int apio_flush(apio_stream* stream);

/* Local. On return this stream reads none of its arrays, for when they are about to die. It
 * abandons an open step. Snapshots of ended steps still commit. */
APIO_API int apio_release(apio_stream* stream);

/* Local. Frees the stream on an error path that the other ranks may not share. It stops reading
 * the arrays, and makes no collective call. Snapshots of steps that every rank has ended still
 * commit; it waits about ten seconds for the other ranks, and names the snapshots that are lost. */
APIO_API int apio_abandon(apio_stream* stream);

/* Local and thread-safe. Zeroed memory that is aligned for direct I/O, or NULL if there is none.
 * apio_free is an FU for that memory, then frees it. */
APIO_API void* apio_alloc(size_t bytes);
APIO_API void apio_free(void* memory);

/* Local. The cause of this thread's last error; valid until its next AP-IO call. */
APIO_API const char* apio_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
