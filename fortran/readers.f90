! The reader's calls that take no data, indices or communicators.
module apio_readers
  use apio_base
  implicit none
  private
  public :: apio_read_close, apio_read_names, apio_read_text, apio_read_axis, &
    apio_read_attribute_shape

  integer, parameter, public :: APIO_FIELDS = 1, APIO_VALUES = 2, APIO_VECTORS = 3, &
    APIO_ATTRIBUTES = 4, APIO_COMPONENTS = 5

  ! Those that give a list are called twice: with no room, for its size, and then to fill it.
  interface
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

  subroutine apio_read_close(reader, ierror)
    type(apio_reader), intent(inout) :: reader
    class(*), intent(out), optional :: ierror

    call finish(shim_read_close(reader), ierror)
  end subroutine

  subroutine apio_read_names(reader, kind, of, names, ierror)
    type(apio_reader), intent(in) :: reader
    class(*), intent(in) :: kind
    character(*), intent(in) :: of
    character(:), allocatable, intent(out) :: names(:)
    class(*), intent(out), optional :: ierror
    integer(c_int) :: code, which, length, count

    which = int_of(kind, 'kind')
    code = shim_read_names(reader, which, c_text(of), length, count)
    allocate (character(length) :: names(count))
    if (count > 0) code = shim_read_names(reader, which, c_text(of), length, count, names)
    call finish(code, ierror)
  end subroutine

  subroutine apio_read_text(reader, field, key, text, ierror)
    type(apio_reader), intent(in) :: reader
    character(*), intent(in) :: field, key
    character(:), allocatable, intent(out) :: text
    class(*), intent(out), optional :: ierror
    integer(c_int) :: code, length

    code = shim_read_text(reader, c_text(field), c_text(key), length)
    allocate (character(length) :: text)
    if (length > 0) code = shim_read_text(reader, c_text(field), c_text(key), length, text)
    call finish(code, ierror)
  end subroutine

  subroutine apio_read_axis(reader, field, dimension, coordinates, ierror)
    type(apio_reader), intent(in) :: reader
    character(*), intent(in) :: field
    class(*), intent(in) :: dimension
    real(c_double), allocatable, intent(out) :: coordinates(:)
    class(*), intent(out), optional :: ierror
    integer(c_int) :: code, axis
    integer(c_int64_t) :: count

    axis = int_of(dimension, 'dimension')
    code = shim_read_axis(reader, c_text(field), axis, count)
    allocate (coordinates(count))
    if (count > 0) code = shim_read_axis(reader, c_text(field), axis, count, coordinates)
    call finish(code, ierror)
  end subroutine

  subroutine apio_read_attribute_shape(reader, field, key, type, count, ierror)
    type(apio_reader), intent(in) :: reader
    character(*), intent(in) :: field, key
    class(*), intent(out) :: type, count
    class(*), intent(out), optional :: ierror
    integer(c_int) :: its_type, its_count

    call finish(shim_read_attribute_shape(reader, c_text(field), c_text(key), its_type, &
                                          its_count), ierror)
    call give_integer(its_type, type, 'type')
    call give_integer(its_count, count, 'count')
  end subroutine
end module
