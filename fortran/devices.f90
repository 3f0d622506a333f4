! Fields whose arrays the host cannot address.
module apio_devices
  use apio_base
  implicit none
  private
  public :: apio_add_device_field, apio_transfer

  abstract interface
    integer(c_int) function apio_transfer(context, host, offset, bytes) bind(c)
      import
      type(c_ptr), value :: context, host
      integer(c_size_t), value :: offset, bytes
    end function
  end interface

  interface
    integer(c_int) function shim_add_device_field(stream, name, fetch, store, context, type, &
                                                  components, layout) bind(c)
      import
      type(apio_stream), intent(in) :: stream
      character(kind=c_char), intent(in) :: name(*)
      type(c_funptr), value :: fetch, store
      type(c_ptr), value :: context
      integer(c_int), value :: type, components
      type(apio_layout), intent(in) :: layout
    end function
  end interface

contains

  subroutine apio_add_device_field(stream, name, fetch, store, context, type, components, layout, &
                                   ierror)
    type(apio_stream), intent(in) :: stream
    character(*), intent(in) :: name
    procedure(apio_transfer) :: fetch
    procedure(apio_transfer), optional :: store
    type(c_ptr), intent(in) :: context
    class(*), intent(in) :: type, components
    type(apio_layout), intent(in) :: layout
    class(*), intent(out), optional :: ierror
    type(c_funptr) :: storing

    storing = c_null_funptr
    if (present(store)) storing = c_funloc(store)
    call finish(shim_add_device_field(stream, c_text(name), c_funloc(fetch), storing, context, &
                                      int_of(type, 'type'), int_of(components, 'components'), &
                                      layout), ierror)
  end subroutine
end module
