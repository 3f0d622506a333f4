! AP-IO for Fortran. docs/fortran.md is its manual, and this is the only module for solvers to use.
!
! The modules below give each call its Fortran forms, which merge here into one generic name. Most
! are templates: arrays and copies for each type of array; communicators, indices and read_indices
! for each kind of integer; and pairs for each two kinds. They decide nothing. The C++ in shim/
! checks the arguments, turns them into C's order, and calls libapio.
module apio
  use apio_base, only: apio_stream, apio_layout, apio_reader, apio_array, apio_last_error, &
    apio_int, APIO_TEXT, APIO_F32, APIO_F64, APIO_I32, APIO_I64, APIO_U8, &
    APIO_OK, APIO_NO_SNAPSHOT, APIO_ERR_ARGUMENT, APIO_ERR_ORDER, APIO_ERR_MISMATCH, APIO_ERR_IO, &
    APIO_ERR_CHECK, APIO_ERR_SYSTEM, APIO_ERR_DAMAGED, APIO_ERR_BUSY, APIO_ERR_EXISTS, APIO_LATEST
  use apio_streams
  use apio_meshes
  use apio_moving
  use apio_annotations
  use apio_devices
  use apio_readers
  use apio_copies_f32
  use apio_copies_f64
  use apio_copies_i32
  use apio_copies_i64
  use apio_copies_u8
  use apio_arrays_f32
  use apio_arrays_f64
  use apio_arrays_i32
  use apio_arrays_i64
  use apio_arrays_u8
  use apio_communicators_i32
  use apio_communicators_i64
  use apio_indices_i32
  use apio_indices_i64
  use apio_read_indices_i32
  use apio_read_indices_i64
  use apio_pairs_i32_i32
  use apio_pairs_i32_i64
  use apio_pairs_i64_i32
  use apio_pairs_i64_i64
  implicit none
  public
end module
