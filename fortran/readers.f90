! The reader's calls that take neither data nor indices.
module apio_readers
  use mpi_f08, only: MPI_Comm
  use apio_base
  implicit none
  private
  public :: apio_read_open, apio_read_close, apio_read_names, apio_read_text, apio_read_axis, &
    apio_read_attribute_shape

  integer, parameter, public :: APIO_FIELDS = 1, APIO_VALUES = 2, APIO_VECTORS = 3, &
    APIO_ATTRIBUTES = 4, APIO_COMPONENTS = 5

  interface apio_read_open
    module procedure open_handle_i32, open_handle_i64, open_f08_i32, open_f08_i64
  end interface

  ! Those that give a list are called twice: with no room, for its size, and then to fill it.
  interface
    integer(c_int) function shim_read_open(comm, path, step, reader) bind(c)
      import
      integer(c_int), value :: comm
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int64_t), value :: step
      type(apio_reader), intent(out) :: reader
    end function

    integer(c_int) function shim_read_close(reader) bind(c)
      import
      type(apio_reader), intent(inout) :: reader
    end function

    integer(c_int) function shim_read_names(reader, kind, of, length, count, names) bind(c)
      import
      type(apio_reader), intent(in) :: reader
      integer(c_int), value :: kind
      character(kind=c_char), intent(in) :: of(*)
      integer(c_int), intent(out) :: length, count
      character(kind=c_char), intent(out), optional :: names(*)
    end function

    integer(c_int) function shim_read_text(reader, field, key, length, text) bind(c)
      import
      type(apio_reader), intent(in) :: reader
      character(kind=c_char), intent(in) :: field(*), key(*)
      integer(c_int), intent(out) :: length
      character(kind=c_char), intent(out), optional :: text(*)
    end function

    integer(c_int) function shim_read_axis(reader, field, dimension, count, coordinates) bind(c)
      import
      type(apio_reader), intent(in) :: reader
      character(kind=c_char), intent(in) :: field(*)
      integer(c_int), value :: dimension
      integer(c_int64_t), intent(out) :: count
      real(c_double), intent(out), optional :: coordinates(*)
    end function

    integer(c_int) function shim_read_attribute_shape(reader, field, key, type, count) bind(c)
      import
      type(apio_reader), intent(in) :: reader
      character(kind=c_char), intent(in) :: field(*), key(*)
      integer(c_int), intent(out) :: type, count
    end function
  end interface

contains

  subroutine open_handle_i64(comm, path, step, reader, ierror, found)
    integer, intent(in) :: comm
    character(*), intent(in) :: path
    integer(c_int64_t), intent(in) :: step
    type(apio_reader), intent(out) :: reader
    integer, intent(out), optional :: ierror
    logical, intent(out), optional :: found

    call finish_search(shim_read_open(int(comm, c_int), c_text(path), step, reader), .false., &
                       ierror, found)
  end subroutine

  subroutine open_handle_i32(comm, path, step, reader, ierror, found)
    integer, intent(in) :: comm
    character(*), intent(in) :: path
    integer(c_int32_t), intent(in) :: step
    type(apio_reader), intent(out) :: reader
    integer, intent(out), optional :: ierror
    logical, intent(out), optional :: found

    call open_handle_i64(comm, path, int(step, c_int64_t), reader, ierror, found)
  end subroutine

  subroutine open_f08_i64(comm, path, step, reader, ierror, found)
    type(MPI_Comm), intent(in) :: comm
    character(*), intent(in) :: path
    integer(c_int64_t), intent(in) :: step
    type(apio_reader), intent(out) :: reader
    integer, intent(out), optional :: ierror
    logical, intent(out), optional :: found

    call open_handle_i64(comm%MPI_VAL, path, step, reader, ierror, found)
  end subroutine

  subroutine open_f08_i32(comm, path, step, reader, ierror, found)
    type(MPI_Comm), intent(in) :: comm
    character(*), intent(in) :: path
    integer(c_int32_t), intent(in) :: step
    type(apio_reader), intent(out) :: reader
    integer, intent(out), optional :: ierror
    logical, intent(out), optional :: found

    call open_handle_i64(comm%MPI_VAL, path, int(step, c_int64_t), reader, ierror, found)
  end subroutine

  subroutine apio_read_close(reader, ierror)
    type(apio_reader), intent(inout) :: reader
    integer, intent(out), optional :: ierror

    call finish(shim_read_close(reader), ierror)
  end subroutine

  subroutine apio_read_names(reader, kind, of, names, ierror)
    type(apio_reader), intent(in) :: reader
    integer, intent(in) :: kind
    character(*), intent(in) :: of
    character(:), allocatable, intent(out) :: names(:)
    integer, intent(out), optional :: ierror
    integer(c_int) :: code, length, count

    code = shim_read_names(reader, int(kind, c_int), c_text(of), length, count)
    allocate (character(length) :: names(count))
    if (count > 0) code = shim_read_names(reader, int(kind, c_int), c_text(of), length, count, &
                                          names)
    call finish(code, ierror)
  end subroutine

  subroutine apio_read_text(reader, field, key, text, ierror)
    type(apio_reader), intent(in) :: reader
    character(*), intent(in) :: field, key
    character(:), allocatable, intent(out) :: text
    integer, intent(out), optional :: ierror
    integer(c_int) :: code, length

    code = shim_read_text(reader, c_text(field), c_text(key), length)
    allocate (character(length) :: text)
    if (length > 0) code = shim_read_text(reader, c_text(field), c_text(key), length, text)
    call finish(code, ierror)
  end subroutine

  subroutine apio_read_axis(reader, field, dimension, coordinates, ierror)
    type(apio_reader), intent(in) :: reader
    character(*), intent(in) :: field
    integer, intent(in) :: dimension
    real(c_double), allocatable, intent(out) :: coordinates(:)
    integer, intent(out), optional :: ierror
    integer(c_int) :: code
    integer(c_int64_t) :: count

    code = shim_read_axis(reader, c_text(field), int(dimension, c_int), count)
    allocate (coordinates(count))
    if (count > 0) then
      code = shim_read_axis(reader, c_text(field), int(dimension, c_int), count, coordinates)
    end if
    call finish(code, ierror)
  end subroutine

  subroutine apio_read_attribute_shape(reader, field, key, type, count, ierror)
    type(apio_reader), intent(in) :: reader
    character(*), intent(in) :: field, key
    integer, intent(out) :: type, count
    integer, intent(out), optional :: ierror
    integer(c_int) :: its_type, its_count

    call finish(shim_read_attribute_shape(reader, c_text(field), c_text(key), its_type, &
                                          its_count), &
                ierror)
    type = its_type
    count = its_count
  end subroutine
end module
