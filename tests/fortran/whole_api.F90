! Usage: PROGRAM write|restore OPTIONS NX NY NZ AXIS GHOSTS SHIFT
!
! Makes every call of the module. Ranks split AXIS, and the local arrays' indices are the global
! ones plus SHIFT. `write` writes steps 1 to 3. `restore` fails unless step 3 comes back.
module whole_api_state
  use, intrinsic :: iso_fortran_env, only: int8, int32, int64, real32, real64
  use apio
  implicit none

  real(real64), pointer :: now(:, :, :), before(:, :, :)

  type, extends(apio_locator) :: swarm
    integer(int64), allocatable :: tags(:)
  contains
    procedure :: locate => tags_of
  end type

contains

  type(apio_array) function where_now()
    where_now = apio_array_of(now)
  end function

  type(apio_array) function tags_of(self)
    class(swarm), target, intent(in) :: self

    tags_of = apio_array_of(self%tags)
  end function
end module

program whole_api
  use job
  use whole_api_state
  implicit none

#ifdef F08
  integer, parameter :: ik = int64
  type(MPI_Comm) :: comm
#else
  integer, parameter :: ik = kind(0)
  integer :: comm
#endif
  character(200) :: action, options
  integer :: handle, rank, ranks, code
  integer(ik) :: global(3), start(3), count(3), lo(3), hi(3), axis, ghosts, shift, step
  real(real64) :: time
  real(real64), allocatable, target, asynchronous :: p(:, :, :), species(:, :, :, :)
  real(real32), allocatable, target, asynchronous :: U(:, :, :, :)
  integer(int8), allocatable, target, asynchronous :: mask(:, :, :)
  integer(int32), allocatable, target, asynchronous :: node(:), cell(:)
  real(real64), target :: dt
  integer(int32), target :: seed(2)
  type(swarm), target :: particles
  type(apio_stream) :: out, spare
  type(apio_layout) :: padded, plain, nodes, cells, fresh
  logical :: must_stop

  call start_job()
  call get_command_argument(1, action)
  call get_command_argument(2, options)
  global = [number(3), number(4), number(5)]
  axis = number(6)
  ghosts = number(7)
  shift = number(8)

#ifdef F08
  call apio_split(world, options, comm)
  handle = comm%MPI_VAL
#else
  comm = -2
  call apio_split(int(world%MPI_VAL), options, comm)
  handle = comm
#endif
  if (handle /= nobody%MPI_VAL) then
    rank = rank_in(int(handle, int32))
    ranks = size_of(int(handle, int32))
    call apio_open(comm, 'results   ', options, out)
    call add_boxes()
    if (action == 'write') then
      call add_lists()
      call write_steps()
    else
      call restore()
    end if
    call apio_release(out)
    call apio_close(out)
    call apio_free(now)
    call apio_free(before)
    if (associated(now)) error stop 'apio_free left the pointer'

    call apio_open(comm, 'spare', '', spare)
    call apio_abandon(spare)
    call apio_flush(spare, code)
    if (code /= APIO_ERR_ARGUMENT) error stop 'an abandoned stream is still open'
  end if
  call end_job()

contains

  integer function number(position)
    integer, intent(in) :: position
    character(32) :: text

    call get_command_argument(position, text)
    read (text, *) number
  end function

  subroutine add_boxes()
    integer(ik) :: l(3), h(3), i

    start = 1
    count = global
    start(axis) = global(axis)*rank/ranks + 1
    count(axis) = global(axis)*(rank + 1)/ranks - start(axis) + 1
    lo = start + shift
    hi = lo + count - 1
    l = lo - ghosts
    h = hi + 2*ghosts
    allocate (p(l(1):h(1), l(2):h(2), l(3):h(3)), source=-1.0_real64)
    allocate (U(3, l(1):h(1), l(2):h(2), l(3):h(3)), source=-1.0_real32)
    allocate (species(l(1):h(1), l(2):h(2), l(3):h(3), 2), source=-1.0_real64)
    allocate (mask(lo(1):hi(1), lo(2):hi(2), lo(3):hi(3)), source=0_int8)
    call apio_alloc(now, lo, hi)
    call apio_alloc(before, lo, hi)

    call apio_box_layout(out, global, start, count, l, h, lo, padded)
    call apio_box_layout(out, global, start, count, plain)
    call apio_uniform_mesh(out, padded, APIO_CELLS, [1d0, 2d0, 3d0], [0.5d0, 0.25d0, 2d0])
    call apio_rectilinear_mesh(out, plain, APIO_POINTS, [(1d0*i**2, i=1, global(1))], &
                               [(10d0*i, i=1, global(2))], [(i - 100d0, i=1, global(3))])
    call apio_add_field(out, 'p   ', p, padded)
    call apio_add_field(out, 'U', U, padded)
    call apio_add_field(out, 'first', species(:, :, :, 1), padded)
    call apio_add_field(out, 'second', species(:, :, :, 2), padded)
    call apio_add_field(out, 'mask', mask, plain)
    call apio_add_moving_field(out, 'swapped', where_now, plain)
    call apio_add_value(out, 'dt', dt)
    call apio_add_value(out, 'seed', seed)
  end subroutine

  ! Each rank has a unit square, as a polygon, and a triangle on top of it.
  subroutine add_lists()
    real(real64) :: xy(2, 5)
    integer(ik) :: ids(5)

    ids = 10*rank + [1, 2, 3, 4, 5]
    node = int(-ids)
    cell = [2*rank, 2*rank + 1]
    particles%tags = [7_int64, 7_int64]
    xy(1, :) = rank + [0d0, 1d0, 1d0, 0d0, 0.5d0]
    xy(2, :) = [0, 0, 1, 1, 2]
    call apio_list_layout(out, ids, nodes)
    call apio_list_layout(out, 2_ik, cells)
    call apio_unstructured_mesh(out, nodes, xy, cells, [APIO_POLYGON, APIO_TRIANGLE], &
                                int([4, 1, 2, 3, 4, 4, 3, 5], ik))
    call apio_add_field(out, 'node', node, nodes)
    call apio_add_field(out, 'cell', cell, cells)
    call apio_add_moving_field(out, 'tags', particles, cells)
  end subroutine

  subroutine move_particles()
    integer :: i

    call apio_iwait(particles%tags)
    particles%tags = [(2_int64**40*rank + i, i=1, int(step))]
    call apio_list_layout(out, step, fresh)
    call apio_unstructured_mesh(out, fresh, reshape([(1d0*i, i=1, 3*int(step))], [3_ik, step]))
    call apio_set_layout(out, 'tags', particles%tags, fresh)
    call apio_free_layout(out, fresh)
  end subroutine

  subroutine fill()
    integer(ik) :: i, j, k, n

    do concurrent(i=lo(1):hi(1), j=lo(2):hi(2), k=lo(3):hi(3))
      n = (i - shift) + 10*(j - shift) + 100*(k - shift) + 1000*step
      p(i, j, k) = n
      U(:, i, j, k) = n + [0.25, 0.5, 0.75]
      species(i, j, k, :) = [2*n, 3*n]
      mask(i, j, k) = int(mod(n, 100_ik), int8)
      now(i, j, k) = -n
    end do
    dt = 0.125d0*step
    seed = int([step, -step])
  end subroutine

  subroutine write_steps()
    real(real64), pointer :: held(:, :, :)

    do step = 1, 3
      call move_particles()
      call apio_begin_step(out, step, 0.5d0*step)
      call apio_request_snapshot(out)
      call apio_iwait(p)
      call apio_iwait(U)
      call apio_iwait(species)
      held => now
      now => before
      before => held
      call apio_iwait(now)
      call apio_segment('fill')
      call fill()
      call apio_segment()
      call apio_iwrite(p)
      call apio_iwrite(U)
      call apio_iwrite(species)
      call apio_iwrite(now)
      call apio_end_step(out)
      call apio_stop_requested(out, must_stop)
      if (must_stop) error stop 'nobody asked to stop'
    end do
    call apio_flush(out)
  end subroutine

  subroutine restore()
    real(real64), allocatable :: wanted(:)

    step = 3
    call fill()
    wanted = everything()
    step = 0
    call fill()
    call apio_restore(out, APIO_LATEST, step, time)
    if (step /= 3 .or. time /= 1.5d0 .or. any(everything() /= wanted)) error stop 'not restored'
    call apio_restore(out, 2_ik, step, time, code)
    if (code /= APIO_OK .or. dt /= 0.25d0) error stop 'step 2 is not restored'
  end subroutine

  function everything()
    real(real64), allocatable :: everything(:)

    everything = [real(real64) :: p, U, species, mask, now, dt, seed]
  end function
end program
