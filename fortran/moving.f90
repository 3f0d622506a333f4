! Fields whose arrays are swapped or reallocated, and block fields. The solver is asked at each use,
! since Fortran has no lasting way to refer to a pointer or an allocatable itself.
module apio_moving
  use apio_base
  implicit none
  private
  public :: apio_add_moving_field, apio_locator, apio_add_block_field, apio_block_locator

  type, abstract :: apio_locator
  contains
    procedure(locate_in), deferred :: locate
  end type

  type, abstract :: apio_block_locator
  contains
    procedure(locate_block_in), deferred :: locate
  end type

  abstract interface
    type(apio_array) function locate_block_in(self, block)
      import
      class(apio_block_locator), target, intent(in) :: self
      integer(apio_int), intent(in) :: block
    end function

    type(apio_array) function locate_block_alone(block)
      import
      integer(apio_int), intent(in) :: block
    end function

    type(apio_array) function locate_in(self)
      import
      class(apio_locator), target, intent(in) :: self
    end function

    type(apio_array) function locate_alone()
      import
    end function
  end interface

  ! One of the four is set.
  type :: context
    procedure(locate_alone), pointer, nopass :: locate => null()
    class(apio_locator), pointer :: locator => null()
    procedure(locate_block_alone), pointer, nopass :: locate_block => null()
    class(apio_block_locator), pointer :: block_locator => null()
  end type

  interface apio_add_moving_field
    module procedure add_with_function, add_with_locator
  end interface

  interface apio_add_block_field
    module procedure add_blocks_with_function, add_blocks_with_locator
  end interface

  interface
    ! These two take over `handle`, whatever they return.
    integer(c_int) function shim_add_block_field(stream, name, ask, forget, handle, type, &
                                                 components, layout) bind(c)
      import
      type(apio_stream), intent(in) :: stream
      character(kind=c_char), intent(in) :: name(*)
      type(c_funptr), value :: ask, forget
      type(c_ptr), value :: handle
      integer(c_int), value :: type, components
      type(apio_layout), intent(in) :: layout
    end function

    integer(c_int) function shim_add_moving_field(stream, name, ask, forget, handle, layout) bind(c)
      import
      type(apio_stream), intent(in) :: stream
      character(kind=c_char), intent(in) :: name(*)
      type(c_funptr), value :: ask, forget
      type(c_ptr), value :: handle
      type(apio_layout), intent(in) :: layout
    end function
  end interface

contains

  subroutine add_with_function(stream, name, locate, layout, ierror)
    type(apio_stream), intent(in) :: stream
    character(*), intent(in) :: name
    procedure(locate_alone) :: locate
    type(apio_layout), intent(in) :: layout
    class(*), intent(out), optional :: ierror
    type(context), pointer :: made

    allocate (made)
    made%locate => locate
    call finish(add(stream, name, c_loc(made), layout), ierror)
  end subroutine

  subroutine add_with_locator(stream, name, locator, layout, ierror)
    type(apio_stream), intent(in) :: stream
    character(*), intent(in) :: name
    class(apio_locator), target, intent(inout) :: locator
    type(apio_layout), intent(in) :: layout
    class(*), intent(out), optional :: ierror
    type(context), pointer :: made

    allocate (made)
    made%locator => locator
    call finish(add(stream, name, c_loc(made), layout), ierror)
  end subroutine

  subroutine add_blocks_with_function(stream, name, locate, type, components, layout, ierror)
    type(apio_stream), intent(in) :: stream
    character(*), intent(in) :: name
    procedure(locate_block_alone) :: locate
    class(*), intent(in) :: type, components
    type(apio_layout), intent(in) :: layout
    class(*), intent(out), optional :: ierror
    type(context), pointer :: made

    allocate (made)
    made%locate_block => locate
    call finish(shim_add_block_field(stream, c_text(name), c_funloc(shim_ask), &
                                     c_funloc(shim_forget), c_loc(made), int_of(type, 'type'), &
                                     int_of(components, 'components'), layout), ierror)
  end subroutine

  subroutine add_blocks_with_locator(stream, name, locator, type, components, layout, ierror)
    type(apio_stream), intent(in) :: stream
    character(*), intent(in) :: name
    class(apio_block_locator), target, intent(inout) :: locator
    class(*), intent(in) :: type, components
    type(apio_layout), intent(in) :: layout
    class(*), intent(out), optional :: ierror
    type(context), pointer :: made

    allocate (made)
    made%block_locator => locator
    call finish(shim_add_block_field(stream, c_text(name), c_funloc(shim_ask), &
                                     c_funloc(shim_forget), c_loc(made), int_of(type, 'type'), &
                                     int_of(components, 'components'), layout), ierror)
  end subroutine

  integer(c_int) function add(stream, name, handle, layout)
    type(apio_stream), intent(in) :: stream
    character(*), intent(in) :: name
    type(c_ptr), value :: handle
    type(apio_layout), intent(in) :: layout

    add = shim_add_moving_field(stream, c_text(name), c_funloc(shim_ask), c_funloc(shim_forget), &
                                handle, layout)
  end function

  recursive subroutine shim_ask(handle, block, array) bind(c)
    type(c_ptr), value :: handle
    integer(c_int), value :: block
    type(apio_array), intent(out) :: array
    type(context), pointer :: given

    call c_f_pointer(handle, given)
    if (associated(given%locate)) then
      array = given%locate()
    else if (associated(given%locator)) then
      array = given%locator%locate()
    else if (associated(given%locate_block)) then
      array = given%locate_block(int(block, apio_int))
    else
      array = given%block_locator%locate(int(block, apio_int))
    end if
  end subroutine

  subroutine shim_forget(handle) bind(c)
    type(c_ptr), value :: handle
    type(context), pointer :: given

    call c_f_pointer(handle, given)
    deallocate (given)
  end subroutine
end module
