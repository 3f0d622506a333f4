! Usage: PROGRAM [ierror|step|due]
!
! On one rank, mixes integers and logicals of 4 and 8 bytes in each call, as a solver does whose
! defaults are wider than its MPI's. It stops with an error unless all comes back. Then it prints
! the bytes of its default integer, of its default logical, and of the module's default integer.
! With an argument, it passes that one with a wrong type.
program kinds
  use, intrinsic :: iso_fortran_env, only: int32, int64, real64
  use job
  use apio
  implicit none

  integer(int64), parameter :: past = 2_int64**32  ! Cutting a number to 4 bytes would drop this.
  type(apio_stream) :: out
  type(apio_reader) :: last
  type(apio_layout) :: plate, mesh, points, cells
  real(real64), target :: a(2, 3), none(0)
  integer(int32), target :: node(3) = 0
  integer(int32) :: code4, pair4(2), ids(2)
  integer(int64) :: code8, type8, step8
  logical(int32) :: truths(2)
  logical(int64) :: truth8
  real(real64) :: time, gaps(4, 3)
  character(8) :: mistake
  character(:), allocatable :: text

  call start_job()
  call get_command_argument(1, mistake)
  call apio_open(int(world%MPI_VAL, int64), 'results', 'every=1', out)
  if (mistake == 'ierror') call apio_flush(out, time)
  if (mistake == 'step') call apio_read_open(world, 'results', 1.0, last, code4)
  if (mistake == 'due') call apio_snapshot_due(out, code8, code4)
  call codes()
  call write_a_step()
  call read_it()
  call apio_close(out)
  call end_job()
  print '(3(i0, 1x))', storage_size(0)/8, storage_size(.true.)/8, storage_size(0_apio_int)/8

contains

  subroutine flush_with(narrow, wide)
    integer(int32), intent(out), optional :: narrow
    integer(int64), intent(out), optional :: wide

    call apio_flush(out, narrow)
    call apio_flush(out, wide)
  end subroutine

  ! Each result must fill its variable, and leave the next one alone.
  subroutine codes()
    pair4 = -1
    code8 = -1
    call flush_with()
    call flush_with(pair4(1), code8)
    if (any(pair4 /= [0, -1]) .or. code8 /= APIO_OK) error stop 'ierror'

    truths = .true.
    truth8 = .true.
    call apio_stop_requested(out, truths(1), code8)
    call apio_read_open(world, 'results', APIO_LATEST, last, code4, truth8)
    if (truths(1) .or. .not. truths(2)) error stop 'stop'
    if (transfer(truth8, 0_int64) /= 0 .or. code4 /= APIO_NO_SNAPSHOT) error stop 'found'
  end subroutine

  subroutine write_a_step()
    real(real64), parameter :: xy(2, 3) = reshape([0, 0, 1, 0, 0, 1], [2, 3])
    integer(int32), parameter :: ones(1, 1) = 1
    integer :: i

    call apio_box_layout(out, [2, 3], [1, 1], [2, 3], plate)
    call apio_uniform_mesh(out, plate, APIO_CELLS + past, [0d0, 0d0], [1d0, 1d0], code4)
    if (code4 /= APIO_ERR_ARGUMENT) error stop 'a center was cut to 4 bytes'
    call apio_uniform_mesh(out, plate, int(APIO_CELLS, int64), [0d0, 0d0], [1d0, 1d0])
    call apio_add_field(out, 'a', a, plate)

    call apio_block_layout(out, ones(1, :), 2_int64, ones(1, :), [past], ones, ones, mesh, code8)
    if (code8 /= APIO_ERR_ARGUMENT) error stop 'a level was cut to 4 bytes'
    call apio_block_layout(out, ones(1, :), 2_int64, ones(1, :), [0_int64], ones, ones, mesh)

    call apio_list_layout(out, [7_int64, 8_int64, 9_int64], points)
    call apio_list_layout(out, 1_int32, cells)
    call apio_unstructured_mesh(out, points, xy, cells, [APIO_TRIANGLE + past], [1, 2, 3], code4)
    if (code4 /= APIO_ERR_ARGUMENT) error stop 'a shape was cut to 4 bytes'
    call apio_unstructured_mesh(out, points, xy, cells, [int(APIO_TRIANGLE, int64)], &
                                int([1, 2, 3], int32))
    call apio_add_field(out, 'node', node, points)

    a = reshape([(i, i=1, 6)], [2, 3])
    call apio_set_attribute(out, '', 'row', a(2, :))
    call apio_begin_step(out, past, 1d0)
    call apio_snapshot_due(out, truth8)
    call apio_snapshot_due(out, truths(1))
    ! A compiler may test a logical's lowest bit, or compare it with 0 or with 1.
    if (transfer(truth8, 0_int64) /= 1 .or. transfer(truths(1), 0_int32) /= 1) error stop 'due'
    call apio_iwrite(none)
    call apio_end_step(out)
    call apio_flush(out)
  end subroutine

  subroutine read_it()
    integer(int32), allocatable :: extents(:)
    real(real64), allocatable :: x(:)

    call apio_read_open(int(world%MPI_VAL, int64), 'results', past, last, found=truths(1))
    pair4 = -1
    type8 = -1
    call apio_read_shape(last, 'a', extents, type8, pair4(1))
    if (any(extents /= [2, 3]) .or. type8 /= APIO_F64 .or. any(pair4 /= [1, -1])) error stop 'shape'
    call apio_read_attribute_shape(last, '', 'row', pair4(1), type8)
    if (any(pair4 /= [int(APIO_F64), -1]) .or. type8 /= 3) error stop 'shape of an attribute'
    call apio_read_ids(last, 'node', 2_int64, ids)
    call apio_read_axis(last, 'a', 2_int64, x)
    if (any(ids /= [8, 9]) .or. size(x) /= 3) error stop 'ids or axis'

    gaps = 0
    call apio_read_block(last, 'a', 0_int64, [1_int32, 1_int32], extents, gaps(1::2, :))
    call apio_read_attribute(last, '', 'row', gaps(4, :))
    if (any(gaps(1::2, :) /= a) .or. any(gaps(2, :) /= 0) .or. any(gaps(4, :) /= a(2, :))) &
      error stop 'sections'
    call apio_read_text(last, '', 'absent', text, code8)
    if (code8 == APIO_OK .or. len(text) /= 0) error stop 'text'
    call apio_read_close(last)

    call apio_restore(out, int(APIO_LATEST, int32), step8, time, code4, truth8)
    if (step8 /= past .or. code4 /= APIO_OK .or. .not. truth8) error stop 'restore'
  end subroutine
end program
