! The little of MPI that the tests need. It goes through C, since an MPI's modules suit only one
! Fortran compiler, and Open MPI's mpif.h may not suit another either.
module job
  use, intrinsic :: iso_c_binding, only: c_int
#ifdef HAVE_MPI_F08
  use mpi_f08, only: MPI_Comm
#endif
  implicit none
  private
  public :: MPI_Comm, world, nobody, start_job, end_job, rank_in, size_of

#ifndef HAVE_MPI_F08
  type, bind(c) :: MPI_Comm
    integer(c_int) :: MPI_VAL
  end type
#endif

  type(MPI_Comm), protected :: world, nobody  ! MPI_COMM_WORLD and MPI_COMM_NULL

  interface
    subroutine start_mpi(world, nobody) bind(c)
      import :: c_int
      integer(c_int), intent(out) :: world, nobody
    end subroutine

    subroutine end_job() bind(c)
    end subroutine

    integer(c_int) function rank_in(comm) bind(c)
      import :: c_int
      integer(c_int), value :: comm
    end function

    integer(c_int) function size_of(comm) bind(c)
      import :: c_int
      integer(c_int), value :: comm
    end function
  end interface

contains

  subroutine start_job()
    call start_mpi(world%MPI_VAL, nobody%MPI_VAL)
  end subroutine
end module
