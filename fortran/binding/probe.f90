! Succeeds if probe.c, with the header that it was compiled with, can read this compiler's arrays.
program probe
  use, intrinsic :: iso_c_binding
  implicit none

  interface
    integer(c_int) function reads_rightly(section) bind(c)
      import
      integer(c_int32_t), pointer, intent(in) :: section(:, :)
    end function
  end interface

  integer(c_int32_t), target :: whole(6, 5) = 0
  integer(c_int32_t), pointer :: section(:, :)

  section(7:, 9:) => whole(::2, :)
  if (reads_rightly(section) == 0) error stop 'the header belongs to another compiler'
end program
