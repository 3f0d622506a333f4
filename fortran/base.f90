! The handles, the codes, and the way that every call ends.
!
! A solver's default integers and logicals may have 4 or 8 bytes, whatever this module's have, and
! one that calls a 4-byte MPI has both kinds. A generic name cannot choose by an optional argument,
! and would need a form for each mix of the others. So such scalars are CLASS(*), and only wide_of,
! int_of and the two give procedures look inside them.
module apio_base
  use, intrinsic :: iso_c_binding
  implicit none
  public

  integer, parameter :: APIO_OK = 0, APIO_NO_SNAPSHOT = 1, APIO_ERR_ARGUMENT = 2, &
    APIO_ERR_ORDER = 3, APIO_ERR_MISMATCH = 4, APIO_ERR_IO = 5, APIO_ERR_CHECK = 6, &
    APIO_ERR_SYSTEM = 7, APIO_ERR_DAMAGED = 8, APIO_ERR_BUSY = 9, APIO_ERR_EXISTS = 10
  integer, parameter :: APIO_LATEST = -1
  integer, parameter :: apio_int = kind(0)
  integer(c_int), parameter :: APIO_TEXT = 0, APIO_F32 = 1, APIO_F64 = 2, APIO_I32 = 3, &
    APIO_I64 = 4, APIO_U8 = 5

  type, bind(c) :: apio_stream
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: apio_layout
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: apio_reader
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! Array, in shim/array.hpp.
  type, bind(c) :: apio_array
    private
    type(c_ptr) :: data = c_null_ptr
    integer(c_int64_t) :: extents(31) = 0, first = 0, last = 0
    integer(c_int) :: type = 0, rank = 0, contiguous = 0
  end type

  interface
    subroutine shim_stop(code) bind(c)
      import
      integer(c_int), value :: code
    end subroutine

    integer(c_int) function shim_wrong_type(name, wanted) bind(c)
      import
      character(kind=c_char), intent(in) :: name(*), wanted(*)
    end function

    integer(c_size_t) function shim_last_error(text, room) bind(c)
      import
      character(kind=c_char), intent(inout) :: text(*)
      integer(c_size_t), value :: room
    end function
  end interface

contains

  ! Hands the code to a caller who takes it. Otherwise a failure stops the job.
  recursive subroutine finish(code, ierror)
    use, intrinsic :: iso_fortran_env, only: error_unit, output_unit
    integer(c_int), intent(in) :: code
    class(*), intent(out), optional :: ierror
    integer :: ignored

    if (present(ierror)) then
      call give_integer(code, ierror, 'ierror')
    else if (code /= APIO_OK) then
      flush (output_unit, iostat=ignored)
      flush (error_unit, iostat=ignored)
      call shim_stop(code)
    end if
  end subroutine

  ! The same, for a call that may find no snapshot. That is no failure if the caller takes `found`,
  ! or asks for the latest, as a first run does.
  subroutine finish_search(code, latest, ierror, found)
    integer(c_int), intent(in) :: code
    logical, intent(in) :: latest
    class(*), intent(out), optional :: ierror, found

    if (present(found)) call give_logical(code == APIO_OK, found, 'found')
    if (code == APIO_NO_SNAPSHOT .and. .not. present(ierror)) then
      if (latest .or. present(found)) return
    end if
    call finish(code, ierror)
  end subroutine

  ! The compiler cannot refuse such an argument, so this stops the job even if there is an ierror.
  recursive subroutine wrong_type(name, wanted)
    character(*), intent(in) :: name, wanted

    call finish(shim_wrong_type(c_text(name), c_text(wanted)))
  end subroutine

  integer(c_int64_t) function wide_of(argument, name)
    class(*), intent(in) :: argument
    character(*), intent(in) :: name

    wide_of = 0
    select type (argument)
    type is (integer(c_int32_t))
      wide_of = argument
    type is (integer(c_int64_t))
      wide_of = argument
    class default
      call wrong_type(name, 'an integer')
    end select
  end function

  integer(c_int) function int_of(argument, name)
    class(*), intent(in) :: argument
    character(*), intent(in) :: name

    int_of = narrowed(wide_of(argument, name))
  end function

  ! A number that does not fit becomes a negative one, which every call refuses.
  pure integer(c_int) function narrowed(number)
    integer(c_int64_t), intent(in) :: number

    narrowed = -huge(narrowed)
    if (number >= narrowed .and. number <= huge(narrowed)) narrowed = int(number, c_int)
  end function

  recursive subroutine give_integer(number, argument, name)
    integer(c_int), intent(in) :: number
    class(*), intent(out) :: argument
    character(*), intent(in) :: name

    select type (argument)
    type is (integer(c_int32_t))
      argument = number
    type is (integer(c_int64_t))
      argument = number
    class default
      call wrong_type(name, 'an integer')
    end select
  end subroutine

  subroutine give_logical(truth, argument, name)
    logical, intent(in) :: truth
    class(*), intent(out) :: argument
    character(*), intent(in) :: name

    select type (argument)
    type is (logical(c_int32_t))
      argument = truth
    type is (logical(c_int64_t))
      argument = truth
    class default
      call wrong_type(name, 'a logical')
    end select
  end subroutine

  recursive function apio_last_error() result(cause)
    character(:), allocatable :: cause
    character :: none(1)
    integer(c_size_t) :: length

    length = shim_last_error(none, 0_c_size_t)
    allocate (character(length) :: cause)
    length = shim_last_error(cause, length)
  end function

  pure recursive function c_text(text) result(ended)
    character(*), intent(in) :: text
    character(len_trim(text) + 1, c_char) :: ended

    ended = trim(text)//c_null_char
  end function
end module
