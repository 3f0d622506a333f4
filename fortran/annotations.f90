! What a stream tells readers about its fields, but for attributes that are numbers.
module apio_annotations
  use apio_base
  implicit none
  private
  public :: apio_set_text, apio_name_components, apio_add_vector, apio_mesh_from_field

  interface
    integer(c_int) function shim_set_text(stream, field, key, text) bind(c)
      import
      type(apio_stream), intent(in) :: stream
      character(kind=c_char), intent(in) :: field(*), key(*), text(*)
    end function

    ! `names` has `count` of them, each padded with blanks to `length`.
    integer(c_int) function shim_name_components(stream, name, names, length, count) bind(c)
      import
      type(apio_stream), intent(in) :: stream
      character(kind=c_char), intent(in) :: name(*), names(*)
      integer(c_int), value :: length, count
    end function

    integer(c_int) function shim_mesh_from_field(stream, layout, positions) bind(c)
      import
      type(apio_stream), intent(in) :: stream
      type(apio_layout), intent(in) :: layout
      character(kind=c_char), intent(in) :: positions(*)
    end function
  end interface

  procedure(shim_name_components), bind(c) :: shim_add_vector

contains

  subroutine apio_set_text(stream, field, key, text, ierror)
    type(apio_stream), intent(in) :: stream
    character(*), intent(in) :: field, key, text
    class(*), intent(out), optional :: ierror
    character(:), allocatable :: copy  ! A whole input file might not fit on the stack.

    allocate (character(len_trim(text, c_size_t) + 1) :: copy)
    copy(:) = text
    copy(len(copy, c_size_t):) = c_null_char
    call finish(shim_set_text(stream, c_text(field), c_text(key), copy), ierror)
  end subroutine

  subroutine apio_name_components(stream, field, names, ierror)
    type(apio_stream), intent(in) :: stream
    character(*), intent(in) :: field, names(:)
    class(*), intent(out), optional :: ierror

    call finish(shim_name_components(stream, c_text(field), names, len(names, c_int), &
                                     size(names, kind=c_int)), ierror)
  end subroutine

  subroutine apio_add_vector(stream, name, fields, ierror)
    type(apio_stream), intent(in) :: stream
    character(*), intent(in) :: name, fields(:)
    class(*), intent(out), optional :: ierror

    call finish(shim_add_vector(stream, c_text(name), fields, len(fields, c_int), &
                                size(fields, kind=c_int)), ierror)
  end subroutine

  subroutine apio_mesh_from_field(stream, layout, positions, ierror)
    type(apio_stream), intent(in) :: stream
    type(apio_layout), intent(in) :: layout
    character(*), intent(in) :: positions
    class(*), intent(out), optional :: ierror

    call finish(shim_mesh_from_field(stream, layout, c_text(positions)), ierror)
  end subroutine
end module
