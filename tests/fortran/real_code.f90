! Blocks, particles, a device field and metadata: writes three steps, reads them, and restores.
! It stops with an error unless all comes back, and prints the causes of some mistakes.
module real_code_state
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use apio
  implicit none

  type :: patch
    real(real64), allocatable :: q(:, :, :)
  end type

  type, extends(apio_block_locator) :: variable
    integer :: which
  contains
    procedure :: locate => variable_in
  end type

  type(patch), target, asynchronous :: patches(2)
  real(real32), target :: on_device(3, 2)

contains

  type(apio_array) function first_in(block)
    integer(apio_int), intent(in) :: block

    first_in = apio_array_of(patches(block)%q(:, :, 1))
  end function

  type(apio_array) function variable_in(self, block)
    class(variable), target, intent(in) :: self
    integer(apio_int), intent(in) :: block

    variable_in = apio_array_of(patches(block)%q(:, :, self%which))
  end function

  integer(c_int) function fetch(context, host, offset, bytes) bind(c)
    type(c_ptr), value :: context, host
    integer(c_size_t), value :: offset, bytes
    integer(c_int8_t), pointer :: there(:), here(:)

    call c_f_pointer(context, there, [offset + bytes])
    call c_f_pointer(host, here, [bytes])
    here = there(offset + 1:)
    fetch = 0
  end function

  integer(c_int) function store(context, host, offset, bytes) bind(c)
    type(c_ptr), value :: context, host
    integer(c_size_t), value :: offset, bytes
    integer(c_int8_t), pointer :: there(:), here(:)

    call c_f_pointer(context, there, [offset + bytes])
    call c_f_pointer(host, here, [bytes])
    there(offset + 1:) = here
    store = 0
  end function
end module

program real_code
  use job
  use real_code_state
  implicit none

  type(apio_stream) :: out
  type(apio_reader) :: last
  type(apio_layout) :: mesh, swarm, plate, nodes
  type(variable), target :: second = variable(2)
  integer, target :: count
  real(real64), target, asynchronous :: xy(2, 9), dt
  integer, target :: node(1)
  integer :: rank, ranks, step, code, b, i, j, type, components, refinement, ids(1), mode(2)
  integer, allocatable :: levels(:), starts(:, :), counts(:, :), extents(:), steps(:)
  real(real64) :: time, two(2, 1), number
  real(real64), allocatable :: x(:)
  real(real32) :: row(3)
  character(:), allocatable :: names(:), text
  logical :: found, due

  call start_job()
  rank = rank_in(world%MPI_VAL)
  ranks = size_of(world%MPI_VAL)
  levels = [0, 1]
  starts = reshape([1 + 4*rank, 1, 1 + 8*rank, 3], [2, 2])
  counts = reshape([4, 2, 4, 2], [2, 2])
  do b = 1, 2
    allocate (patches(b)%q(0:5, 2, 2))
  end do

  call apio_open(world, 'results', 'every=1', out)
  call apio_block_layout(out, [4*ranks, 2], 2, [1, 0], levels, starts, counts, mesh)
  call apio_uniform_mesh(out, mesh, APIO_CELLS, [0d0, 0d0], [1d0, 2d0])
  call apio_add_block_field(out, 'u', first_in, APIO_F64, 1, mesh)
  call apio_add_block_field(out, 'v', second, APIO_F64, 1, mesh)
  call apio_add_vector(out, 'U', ['u', 'v'])
  call apio_particle_layout(out, count, swarm)
  call apio_add_field(out, 'xy', xy, swarm)
  call apio_mesh_from_field(out, swarm, 'xy')
  call apio_name_components(out, 'xy', ['east ', 'north'])
  call apio_box_layout(out, [3, 2*ranks], [1, 1 + 2*rank], [3, 2], plate)
  call apio_add_device_field(out, 'd', fetch, store, c_loc(on_device), APIO_F32, 1, plate)
  call apio_list_layout(out, [70 + rank], nodes)
  call apio_add_field(out, 'node', node, nodes)
  call apio_add_value(out, 'dt', dt)
  call apio_set_text(out, 'u', 'units', 'm/s  ')
  call apio_set_attribute(out, '', 'Re', 100d0)
  call apio_set_attribute(out, 'xy', 'mode', [3, 4])

  count = 0
  step = 0
  call apio_restore(out, APIO_LATEST, step, time, found=found)
  if (found) error stop 'restored from nothing'
  call apio_read_open(world, 'results', APIO_LATEST, last, found=found)
  if (found) error stop 'opened nothing'

  do step = 1, 3
    call apio_begin_step(out, step, step/2d0)
    call apio_snapshot_due(out, due)
    if (.not. due) error stop 'not due'
    if (step == 2) then
      call apio_block_layout(out, [4*ranks, 2], 2, [1, 0], levels, starts, counts, mesh)
      call apio_set_layout(out, 'u', mesh)
      call apio_set_layout(out, 'v', mesh)
    end if
    do b = 1, 2
      call apio_iwait(patches(b)%q)
      do concurrent(i=0:5, j=1:2)
        patches(b)%q(i, j, :) = [1, -1]*(starts(1, b) + i - 1 + 100*(starts(2, b) + j - 1) &
                                         + 1000*step)
      end do
      call apio_iwrite(patches(b)%q)
    end do
    count = step + rank
    xy = step
    on_device = reshape([(i + 6*rank, i=1, 6)], [3, 2])
    node = 0
    dt = step
    call apio_end_step(out)
  end do
  call apio_flush(out)

  call apio_read_open(world, 'results', 3, last)
  call apio_read_step(last, step, time)
  call apio_read_steps(last, steps)
  if (step /= 3 .or. time /= 1.5d0 .or. any(steps /= [1, 2, 3])) error stop 'steps'
  call apio_read_names(last, APIO_COMPONENTS, 'xy', names)
  if (any(names /= ['east ', 'north'])) error stop 'names'
  call apio_read_shape(last, 'u', extents, type, components)
  if (any(extents /= [4*ranks, 2]) .or. type /= APIO_F64 .or. components /= 1) error stop 'shape'
  call apio_read_blocks(last, 'u', refinement, levels, starts, counts)
  if (refinement /= 2 .or. any(starts(:, 2*rank + 2) /= [1 + 8*rank, 3])) error stop 'blocks'
  call apio_read_block(last, 'v', 1, [2, 4], [2, 1], two)
  if (any(two(:, 1) /= [-3402, -3403])) error stop 'block'
  call apio_read_box(last, 'd', [1, 2], [3, 1], row)
  if (any(row /= [4, 5, 6])) error stop 'box'
  call apio_read_ids(last, 'node', ranks, ids)
  call apio_read_axis(last, 'u', 2, x)
  if (ids(1) /= 69 + ranks .or. any(x /= [1, 3])) error stop 'ids or axis'
  call apio_read_value(last, 'dt', number)
  call apio_read_attribute(last, 'xy', 'mode', mode)
  call apio_read_text(last, 'u', 'units', text)
  call apio_read_attribute_shape(last, 'u', 'units', type, i)
  if (number /= 3 .or. any(mode /= [3, 4]) .or. text /= 'm/s' .or. type /= APIO_TEXT) &
    error stop 'metadata'
  call apio_read_box(last, 'd', [2, 1], [3, 1], row, code)
  call tell('outside')
  call apio_read_box(last, 'd', [1, 1], [3, 2], row, code)
  call tell('no room')
  call apio_read_close(last)

  call apio_iwait(patches(2)%q)
  patches(2)%q = 0
  on_device = 0
  count = merge(ranks + sum([(i, i=0, ranks - 1)]), 0, rank == 0)
  call apio_restore_from(out, 'results', 1, step, time, found=found)
  if (.not. found .or. step /= 1) error stop 'restore_from'
  call apio_restore(out, 1, step, time, found=found)
  if (.not. found .or. patches(2)%q(1, 1, 1) /= 1301 + 8*rank .or. patches(2)%q(0, 1, 1) /= 0 .or. &
      on_device(3, 2) /= 6 + 6*rank .or. any(xy(:, :count) /= 1)) error stop 'restore'

  call apio_block_layout(out, [8, 2], 2, [0, 0], [0, 0], reshape([1, 1, 4, 2], [2, 2]), &
                         reshape([4, 2, 3, 1], [2, 2]), mesh, code)
  call tell('overlap')
  call apio_box_layout(out, [2*ranks, 3], [1 + 2*rank, 1], [2, 3], plate)
  call apio_set_layout(out, 'd', plate)
  call apio_restore(out, 1, step, time, code)
  call tell('transposed')
  call apio_close(out)
  call end_job()

contains

  subroutine tell(mistake)
    character(*), intent(in) :: mistake

    if (code == APIO_OK) error stop 'a mistake passed'
    if (rank == 0) print '(3a)', mistake, '|', apio_last_error()
  end subroutine
end program
