! The calls that take no arrays, indices or communicators.
module apio_streams
  use apio_base
  implicit none
  private
  public :: apio_close, apio_abandon, apio_free_layout, apio_request_snapshot, apio_end_step, &
    apio_stop_requested, apio_flush, apio_release, apio_segment, apio_snapshot_due, &
    apio_set_layout, apio_add_control, apio_rewind_requested

  ! For a field that has no array to give.
  interface apio_set_layout
    module procedure set_layout_alone
  end interface

  interface apio_rewind_requested
    module procedure rewind_requested_32, rewind_requested_64
  end interface

  abstract interface
    integer(c_int) function on_stream(stream) bind(c)
      import
      type(apio_stream), intent(in) :: stream
    end function
  end interface

  procedure(on_stream), bind(c) :: shim_close, shim_abandon, shim_request_snapshot, &
    shim_end_step, shim_flush, shim_release

  interface
    integer(c_int) function shim_free_layout(stream, layout) bind(c)
      import
      type(apio_stream), intent(in) :: stream
      type(apio_layout), intent(inout) :: layout
    end function

    integer(c_int) function shim_stop_requested(stream, stop) bind(c)
      import
      type(apio_stream), intent(in) :: stream
      integer(c_int), intent(out) :: stop
    end function

    integer(c_int) function shim_add_control(stream, name, value) bind(c)
      import
      type(apio_stream), intent(in) :: stream
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), value :: value
    end function

    integer(c_int) function shim_rewind_requested(stream, step) bind(c)
      import
      type(apio_stream), intent(in) :: stream
      integer(c_int64_t), intent(out) :: step
    end function

    integer(c_int) function shim_set_layout_alone(stream, name, layout) bind(c)
      import
      type(apio_stream), intent(in) :: stream
      character(kind=c_char), intent(in) :: name(*)
      type(apio_layout), intent(in) :: layout
    end function

    integer(c_int) function shim_segment(name) bind(c)
      import
      character(kind=c_char), intent(in), optional :: name(*)
    end function
  end interface

  procedure(shim_stop_requested), bind(c) :: shim_snapshot_due

contains

  subroutine apio_close(stream, ierror)
    type(apio_stream), intent(inout) :: stream
    class(*), intent(out), optional :: ierror
    type(apio_stream) :: none

    call finish(shim_close(stream), ierror)
    stream = none
  end subroutine

  subroutine apio_abandon(stream, ierror)
    type(apio_stream), intent(inout) :: stream
    class(*), intent(out), optional :: ierror
    type(apio_stream) :: none

    call finish(shim_abandon(stream), ierror)
    stream = none
  end subroutine

  subroutine apio_free_layout(stream, layout, ierror)
    type(apio_stream), intent(in) :: stream
    type(apio_layout), intent(inout) :: layout
    class(*), intent(out), optional :: ierror

    call finish(shim_free_layout(stream, layout), ierror)
  end subroutine

  subroutine apio_stop_requested(stream, stop, ierror)
    type(apio_stream), intent(in) :: stream
    class(*), intent(out) :: stop
    class(*), intent(out), optional :: ierror
    integer(c_int) :: flag

    call finish(shim_stop_requested(stream, flag), ierror)
    call give_logical(flag /= 0, stop, 'stop')
  end subroutine

  ! With a pointer argument, the compiler requires the attribute target.
  subroutine apio_add_control(stream, name, value, ierror)
    type(apio_stream), intent(in) :: stream
    character(*), intent(in) :: name
    real(c_double), pointer, intent(in) :: value
    class(*), intent(out), optional :: ierror

    call finish(shim_add_control(stream, c_text(name), c_loc(value)), ierror)
  end subroutine

  subroutine rewind_requested_64(stream, step, ierror)
    type(apio_stream), intent(in) :: stream
    integer(c_int64_t), intent(out) :: step
    class(*), intent(out), optional :: ierror

    call finish(shim_rewind_requested(stream, step), ierror)
  end subroutine

  subroutine rewind_requested_32(stream, step, ierror)
    type(apio_stream), intent(in) :: stream
    integer(c_int32_t), intent(out) :: step
    class(*), intent(out), optional :: ierror
    integer(c_int64_t) :: wide

    call rewind_requested_64(stream, wide, ierror)
    step = int(merge(wide, -1_c_int64_t, wide <= huge(step)), c_int32_t)
  end subroutine

  subroutine apio_snapshot_due(stream, due, ierror)
    type(apio_stream), intent(in) :: stream
    class(*), intent(out) :: due
    class(*), intent(out), optional :: ierror
    integer(c_int) :: flag

    call finish(shim_snapshot_due(stream, flag), ierror)
    call give_logical(flag /= 0, due, 'due')
  end subroutine

  subroutine set_layout_alone(stream, name, layout, ierror)
    type(apio_stream), intent(in) :: stream
    character(*), intent(in) :: name
    type(apio_layout), intent(in) :: layout
    class(*), intent(out), optional :: ierror

    call finish(shim_set_layout_alone(stream, c_text(name), layout), ierror)
  end subroutine

  recursive subroutine apio_segment(name, ierror)
    character(*), intent(in), optional :: name
    class(*), intent(out), optional :: ierror

    if (present(name)) then
      call finish(shim_segment(c_text(name)), ierror)
    else
      call finish(shim_segment(), ierror)
    end if
  end subroutine

  subroutine apio_request_snapshot(stream, ierror)
    type(apio_stream), intent(in) :: stream
    class(*), intent(out), optional :: ierror

    call finish(shim_request_snapshot(stream), ierror)
  end subroutine

  subroutine apio_end_step(stream, ierror)
    type(apio_stream), intent(in) :: stream
    class(*), intent(out), optional :: ierror

    call finish(shim_end_step(stream), ierror)
  end subroutine

  subroutine apio_flush(stream, ierror)
    type(apio_stream), intent(in) :: stream
    class(*), intent(out), optional :: ierror

    call finish(shim_flush(stream), ierror)
  end subroutine

  subroutine apio_release(stream, ierror)
    type(apio_stream), intent(in) :: stream
    class(*), intent(out), optional :: ierror

    call finish(shim_release(stream), ierror)
  end subroutine
end module
