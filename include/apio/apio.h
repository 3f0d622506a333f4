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
  APIO_NO_SNAPSHOT = 1,  /* Not an error: the directory has no snapshot to restore or read. */
  APIO_ERR_ARGUMENT = 2, /* A bad argument, option or name. */
  APIO_ERR_ORDER = 3,    /* A call out of order, or a step that goes backwards. */
  APIO_ERR_MISMATCH = 4, /* The ranks, their boxes, or a snapshot and the fields do not fit. */
  APIO_ERR_IO = 5,       /* The file system failed. */
  APIO_ERR_CHECK = 6,    /* A field changed in its window. */
  APIO_ERR_SYSTEM = 7,   /* Memory or threads ran out, or HDF5 or a transfer failed. */
  APIO_ERR_DAMAGED = 8,  /* A file is not a sound snapshot. */
  APIO_ERR_BUSY = 9,     /* Another live stream writes to the directory. */
  APIO_ERR_EXISTS = 10   /* existing=refuse, and stored snapshots are in the way. */
};

/* For apio_restore: the newest sound snapshot. */
#define APIO_LATEST ((int64_t)-1)

/* APIO_TEXT is only what apio_read_attribute_shape says of text. */
typedef enum apio_type { APIO_TEXT = 0, APIO_F32, APIO_F64, APIO_I32, APIO_I64, APIO_U8 } apio_type;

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
enum { APIO_LANGUAGE_C = 0, APIO_LANGUAGE_CXX, APIO_LANGUAGE_FORTRAN, APIO_LANGUAGE_PYTHON };

typedef struct apio_stream apio_stream;
typedef struct apio_layout apio_layout;
typedef struct apio_reader apio_reader;

/* `start` counts cells of the block's own level. Only the layout's axes of the two are used. */
typedef struct apio_block {
  int level;
  int64_t start[3], count[3];
} apio_block;

/* Copies `bytes` between `host` and a device's array, from `offset` bytes into that, ghosts
 * included. It returns 0 once the copy is complete, or anything else for a failure. It runs on the
 * thread that called AP-IO, gets at most 4 MiB at once, and must not call AP-IO. */
typedef int (*apio_transfer)(void* context, void* host, size_t offset, size_t bytes);

/* Sets as many ranks of `comm` aside as the option io_ranks says, by default none, to write the
 * others' snapshots. Call it once, before any stream is opened. The others get the solver's
 * communicator, which is theirs to free. On an I/O rank it returns only when its clients are in
 * MPI_Finalize, with `*solver` MPI_COMM_NULL as after a failure; that rank then finalizes too. */
APIO_API int apio_split(MPI_Comm comm, const char* options, MPI_Comm* solver);

/* Opens a series of snapshots in `directory`, which is made if need be. `options` is
 * "key=value,key=value" or NULL. On failure `*stream` is NULL. */
APIO_API int apio_open(MPI_Comm comm, const char* directory, const char* options,
                       apio_stream** stream);

/* Local, and for bindings: those of C++, Fortran and Python call it after apio_open. It makes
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

/* Entries in rank order, of which this rank has `*count`. That is read at an FU or LU, at the end
 * of a written step, and in apio_restore, so it may change at any other time. Restore fills the
 * entries in rank order, for any counts that add up to the stored total. */
APIO_API int apio_particle_layout(apio_stream* stream, const int64_t* count, apio_layout** layout);

/* This rank's `count` blocks, of 1 to 3 axes, which are copied. Each is an array of its own, with
 * ghosts[axis] cells on both sides, or none if `ghosts` is NULL. `global_shape` is that of level 0,
 * and each level is `refinement` times finer. Blocks of one level must not overlap. Cells under
 * finer blocks may be kept or left out, but no level may be skipped. */
APIO_API int apio_block_layout(apio_stream* stream, int ndims, const int64_t* global_shape,
                               int refinement, const int64_t* ghosts, int64_t count,
                               const apio_block* blocks, apio_layout** layout);

/* The next three tell viewers where the fields of a layout lie, from the next snapshot on. They are
 * called outside a step, and keep no pointer. The last two copy the mesh, and the first snapshot
 * that uses it stores it, unless the directory has it already.
 *
 * The entries of a box layout of up to three axes are the cells, or the points, of a grid. Its
 * first point is at `origin`. Both arrays have a number for each axis, in the layout's order, and
 * are the same on every rank. The last axis is x.
 *
 * A block layout takes the APIO_CELLS of its level 0, also inside a step. */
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

/* Outside a step: the field or vector `positions`, with 2 or 3 floating-point components and x
 * first, has the coordinates of the layout's points in each snapshot.
 *   Particles or a list     It has that layout too.
 *   A box                   It has the same global shape, or for fields on cells, one more entry
 *                           along each axis.
 *   An unstructured mesh    It lies on the mesh's points, and moves them. */
APIO_API int apio_mesh_from_field(apio_stream* stream, const apio_layout* layout,
                                  const char* positions);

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

/* Adds a field on a block layout. `locate(context, block)` gives the array of this rank's block of
 * that index. It must not call AP-IO, and runs only in apio_restore, at the end of a written step,
 * and in the first apio_begin_step or apio_end_step after the field has got a layout. While the
 * stream learns where its fields change, it runs at the end of every step. */
APIO_API int apio_add_block_field(apio_stream* stream, const char* name,
                                  void* (*locate)(void* context, int64_t block), void* context,
                                  apio_type type, int components, const apio_layout* layout);

/* Adds a field whose array the host cannot address, as on a GPU. It is fetched at the end of each
 * written step. apio_restore stores it, and also fetches the ghosts, to store them unchanged. With
 * `store` NULL, the stream cannot restore it. */
APIO_API int apio_add_device_field(apio_stream* stream, const char* name, apio_transfer fetch,
                                   apio_transfer store, void* context, apio_type type,
                                   int components, const apio_layout* layout);

/* Adds `count` numbers that are the same on every rank. They are read at apio_end_step. */
APIO_API int apio_add_value(apio_stream* stream, const char* name, void* data, apio_type type,
                            int count);

/* Adds a value that `apio steer` may set. It changes in apio_begin_step, on every rank in the same
 * step. A restore from a snapshot that lacks it leaves it as it is. */
APIO_API int apio_add_control(apio_stream* stream, const char* name, double* value);

/* These two copy an HDF5 attribute of a field, vector or value, or with NULL of the snapshot. It
 * must be the same on every rank. It holds from the open step on, until it is set again, and is
 * never restored. */
APIO_API int apio_set_attribute(apio_stream* stream, const char* field, const char* key,
                                const void* data, apio_type type, int count);
APIO_API int apio_set_text(apio_stream* stream, const char* field, const char* key,
                           const char* text);

/* Outside a step: gives each component of a field a name. */
APIO_API int apio_name_components(apio_stream* stream, const char* field, const char* const* names);

/* Outside a step: shows readers `count` fields as one vector too, at no cost in data. They have one
 * component each, one type, and one layout or global shape. */
APIO_API int apio_add_vector(apio_stream* stream, const char* name, int count,
                             const char* const* fields);

/* Gives a field another layout, outside a step, and is an FU for it. `data` is the field's array
 * from now on, unless a function finds that. A block field may also be regridded inside a step. */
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
 * the fields, unless the failure lay in the stored data or in a transfer. */
APIO_API int apio_restore(apio_stream* stream, int64_t wanted_step, int64_t* step, double* time);

/* The same from `path`, which is another stream's directory, or a snapshot under any name. The path
 * must exist. This does not bind the stream's own steps: a new case may begin at step 0. */
APIO_API int apio_restore_from(apio_stream* stream, const char* path, int64_t wanted_step,
                               int64_t* step, double* time);

/* Opens the step that arrives at `time`, and decides by the cadence whether it is written. If a
 * step is open it is abandoned, and its number may be used again. */
APIO_API int apio_begin_step(apio_stream* stream, int64_t step, double time);

/* Inside a step: write it, whatever the cadence. */
APIO_API int apio_request_snapshot(apio_stream* stream);

/* Local, inside a step. Sets `*due` to 1 if the step is written or `apio watch` reads it, else to
 * 0. Only apio_request_snapshot changes a 0: a stop signal then waits for the next step. */
APIO_API int apio_snapshot_due(apio_stream* stream, int* due);

/* Takes every field that no LU has queued; those may be changed on return. In a written step it
 * returns the failure, if any, of the snapshot in_flight (by default four) written steps back. The
 * step is over, and the stream goes on, whatever it returns. */
APIO_API int apio_end_step(apio_stream* stream);

/* Local. Sets `*stop` to 1 once a signal named by the option stop_signal has reached any rank, or
 * `apio steer` has ordered a stop, and a step has been written for it, else to 0. It changes in the
 * same apio_end_step on every rank. */
APIO_API int apio_stop_requested(apio_stream* stream, int* stop);

/* Local. Sets `*step` to the step that `apio steer rewind` asks for, or to -1. It changes in the
 * same apio_begin_step on every rank, and holds until the solver calls apio_restore. */
APIO_API int apio_rewind_requested(apio_stream* stream, int64_t* step);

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

/* Opens a snapshot for reading, and changes no file. `path` is a stream's directory, or a snapshot
 * under any name. `step` may be APIO_LATEST. Returns APIO_NO_SNAPSHOT, and prints nothing, for a
 * directory that has none. Unless it returns APIO_OK, `*reader` is NULL.
 *
 * The other apio_read_ calls are local, and for one thread at a time. They verify the checksums of
 * what they read. A pointer for a single result may be NULL. Lists and text that they give belong
 * to the reader, until it is closed. */
APIO_API int apio_read_open(MPI_Comm comm, const char* path, int64_t step, apio_reader** reader);
APIO_API int apio_read_close(apio_reader* reader);
/* For bindings, like apio_set_language. */
APIO_API int apio_read_set_language(apio_reader* reader, int language);

/* Of the open snapshot. */
APIO_API int apio_read_step(apio_reader* reader, int64_t* step, double* time);
/* All steps of the directory, rising. */
APIO_API int apio_read_steps(apio_reader* reader, int64_t* count, const int64_t** steps);

/* `of` is for the last two kinds: a field, vector or value, or NULL for the snapshot's attributes.
 */
typedef enum apio_names {
  APIO_FIELDS = 1,
  APIO_VALUES,
  APIO_VECTORS,
  APIO_ATTRIBUTES,
  APIO_COMPONENTS
} apio_names;
APIO_API int apio_read_names(apio_reader* reader, apio_names kind, const char* of, int* count,
                             const char* const** names);

/* Of a field, which for blocks is that of level 0, or of a value. */
APIO_API int apio_read_shape(apio_reader* reader, const char* field, int* ndims, int64_t shape[8],
                             apio_type* type, int* components);
/* Fills `data` with any box of a field, packed, in the stored type. */
APIO_API int apio_read_box(apio_reader* reader, const char* field, const int64_t* start,
                           const int64_t* count, void* data);

/* The blocks that the field was written from: those of rank 0 as it listed them, then those of rank
 * 1, and so on. Empty ones are left out. */
APIO_API int apio_read_blocks(apio_reader* reader, const char* field, int* refinement,
                              int64_t* count, const apio_block** blocks);
/* Like apio_read_box, on any level. The stored blocks of that level must cover the box. */
APIO_API int apio_read_block(apio_reader* reader, const char* field, const apio_block* block,
                             void* data);

/* The ids of `count` entries of a list field. */
APIO_API int apio_read_ids(apio_reader* reader, const char* field, int64_t start, int64_t count,
                           int64_t* ids);
/* For a uniform or rectilinear mesh: the coordinate of each of the field's entries along an axis.
 * For cells, those are their centres. */
APIO_API int apio_read_axis(apio_reader* reader, const char* field, int axis, double* coordinates);

/* In these two, the type and the count must be the stored ones. */
APIO_API int apio_read_value(apio_reader* reader, const char* name, void* data, apio_type type,
                             int count);
APIO_API int apio_read_attribute(apio_reader* reader, const char* field, const char* key,
                                 void* data, apio_type type, int count);
APIO_API int apio_read_text(apio_reader* reader, const char* field, const char* key,
                            const char** text);
/* Text has the type APIO_TEXT, and a count of bytes. */
APIO_API int apio_read_attribute_shape(apio_reader* reader, const char* field, const char* key,
                                       apio_type* type, int* count);

/* Local. The cause of this thread's last error; valid until its next AP-IO call. */
APIO_API const char* apio_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
