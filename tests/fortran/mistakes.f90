! Usage: PROGRAM [fatal]
!
! On two ranks, makes one mistake after another, and prints "rank|mistake|code|cause" for each.
! Then it writes a step. With an argument, rank 1 makes a mistake and asks for no code.
program mistakes
  use job
  use apio
  implicit none

  type :: state
    double precision :: x, y
  end type

  double precision, target, asynchronous :: a(4, 3), wide(8, 3), turned(3, 4)
  double precision, allocatable, target :: absent(:, :)
  double precision, pointer :: chosen(:, :)
  type(state), target :: states(4, 3)
  type(apio_stream) :: out
  type(apio_layout) :: cells, other, points
  integer :: rank, code, step
  double precision :: time

  call start_job()
  rank = rank_in(world%MPI_VAL)
  a = rank
  call apio_open(world, 'results', 'evry=1', out, code)
  call tell('option')
  call apio_open(world, 'results', '', out)
  call apio_box_layout(out, [4, 6], [1, 3*rank + 1], [4, 3], cells)

  chosen => a
  if (rank == 1) chosen => wide(::2, :)
  if (command_argument_count() > 0) call apio_add_field(out, 'f', chosen, cells)
  call apio_add_field(out, 'f', chosen, cells, code)
  call tell('section on one rank')
  call apio_add_field(out, 'f', wide(1:4, :), cells, code)
  call tell('interior')
  call apio_add_field(out, 'f', a(4:1:-1, :), cells, code)
  call tell('reversed')
  call apio_add_field(out, 'f', states%y, cells, code)
  call tell('component')
  call apio_add_value(out, 'v', a(1, :), code)
  call tell('row as a value')
  call apio_add_field(out, 'f', absent, cells, code)
  call tell('not allocated')
  call apio_add_field(out, 'f', turned, cells, code)
  call tell('transposed')
  call apio_box_layout(out, [4, 6], [0, 3*rank], [4, 3], other, code)
  call tell('counted from 0')
  call apio_box_layout(out, [4, 6], [1, 3*rank + 1], [4, 3], [1, 1], [4, 3], [2, 1], other, code)
  call tell('past the array')
  call apio_rectilinear_mesh(out, cells, APIO_CELLS, [1d0, 2d0, 3d0, 4d0], [1d0], code)
  call tell('too few lines')
  call apio_list_layout(out, 3, points)
  call apio_list_layout(out, 1, other)
  call apio_unstructured_mesh(out, points, a(1:2, :), other, [APIO_TRIANGLE], [0, 1, 2], code)
  call tell('corner 0')
  call apio_restore(out, APIO_LATEST, step, time, code)
  call tell('no snapshot')
  chosen => a
  call apio_free(chosen, code)
  call tell('free')

  call apio_add_field(out, 'f', a, cells)
  call apio_set_layout(out, 'f', wide(::2, :), cells, code)
  call tell('section as a new array')
  call apio_begin_step(out, 1, 1d0)
  call apio_iwait(a(::2, :), code)
  call tell('iwait')
  call apio_iwrite(a(::2, :), code)
  call tell('iwrite')
  call apio_iwrite(a(:, 1))  ! A part of a field queues nothing.
  a = a + 10
  call apio_end_step(out)
  call apio_close(out)
  call end_job()

contains

  subroutine tell(mistake)
    character(*), intent(in) :: mistake

    print '(i0, 3a, i0, 2a)', rank, '|', mistake, '|', code, '|', apio_last_error()
    flush (6)
  end subroutine
end program
