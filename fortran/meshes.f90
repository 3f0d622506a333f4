! The mesh calls, but for the one that takes indices.
module apio_meshes
  use apio_base
  implicit none
  private
  public :: apio_uniform_mesh, apio_rectilinear_mesh, apio_unstructured_mesh

  integer, parameter, public :: APIO_CELLS = 1, APIO_POINTS = 2
  integer(c_int), parameter, public :: APIO_VERTEX = 1, APIO_LINE = 3, APIO_TRIANGLE = 5, &
    APIO_POLYGON = 7, APIO_QUAD = 9, APIO_TETRA = 10, APIO_HEXAHEDRON = 12, APIO_WEDGE = 13, &
    APIO_PYRAMID = 14

  interface apio_rectilinear_mesh
    module procedure rectilinear_x, rectilinear_xy, rectilinear_xyz
  end interface
  interface apio_unstructured_mesh
    module procedure mesh_of_points
  end interface

  interface
    integer(c_int) function shim_uniform_mesh(stream, layout, center, origin, spacing) bind(c)
      import
      type(apio_stream), intent(in) :: stream
      type(apio_layout), intent(in) :: layout
      integer(c_int), value :: center
      real(c_double), intent(in) :: origin(:), spacing(:)
    end function

    integer(c_int) function shim_rectilinear_mesh(stream, layout, center, x, y, z) bind(c)
      import
      type(apio_stream), intent(in) :: stream
      type(apio_layout), intent(in) :: layout
      integer(c_int), value :: center
      real(c_double), intent(in), optional :: x(:), y(:), z(:)
    end function

    integer(c_int) function shim_mesh_of_points(stream, points, coordinates) bind(c)
      import
      type(apio_stream), intent(in) :: stream
      type(apio_layout), intent(in) :: points
      real(c_double), intent(in) :: coordinates(:, :)
    end function
  end interface

contains

  subroutine apio_uniform_mesh(stream, layout, center, origin, spacing, ierror)
    type(apio_stream), intent(in) :: stream
    type(apio_layout), intent(in) :: layout
    class(*), intent(in) :: center
    real(c_double), intent(in) :: origin(:), spacing(:)
    class(*), intent(out), optional :: ierror

    call finish(shim_uniform_mesh(stream, layout, int_of(center, 'center'), origin, spacing), &
                ierror)
  end subroutine

  subroutine rectilinear_x(stream, layout, center, x, ierror)
    type(apio_stream), intent(in) :: stream
    type(apio_layout), intent(in) :: layout
    class(*), intent(in) :: center
    real(c_double), intent(in) :: x(:)
    class(*), intent(out), optional :: ierror

    call finish(shim_rectilinear_mesh(stream, layout, int_of(center, 'center'), x), ierror)
  end subroutine

  subroutine rectilinear_xy(stream, layout, center, x, y, ierror)
    type(apio_stream), intent(in) :: stream
    type(apio_layout), intent(in) :: layout
    class(*), intent(in) :: center
    real(c_double), intent(in) :: x(:), y(:)
    class(*), intent(out), optional :: ierror

    call finish(shim_rectilinear_mesh(stream, layout, int_of(center, 'center'), x, y), ierror)
  end subroutine

  subroutine rectilinear_xyz(stream, layout, center, x, y, z, ierror)
    type(apio_stream), intent(in) :: stream
    type(apio_layout), intent(in) :: layout
    class(*), intent(in) :: center
    real(c_double), intent(in) :: x(:), y(:), z(:)
    class(*), intent(out), optional :: ierror

    call finish(shim_rectilinear_mesh(stream, layout, int_of(center, 'center'), x, y, z), ierror)
  end subroutine

  subroutine mesh_of_points(stream, points, coordinates, ierror)
    type(apio_stream), intent(in) :: stream
    type(apio_layout), intent(in) :: points
    real(c_double), intent(in) :: coordinates(:, :)
    class(*), intent(out), optional :: ierror

    call finish(shim_mesh_of_points(stream, points, coordinates), ierror)
  end subroutine
end module
