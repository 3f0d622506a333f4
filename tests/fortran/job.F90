! The little of MPI that the tests need. It uses MPI's modules if they suit this compiler, and
! otherwise mpif.h. Its integers are the 4-byte ones of the MPI library, whatever the default is.
module job
  use, intrinsic :: iso_fortran_env, only: int32
#ifdef MPI_MODULES
  use mpi_f08, only: MPI_Comm
  use mpi, only: MPI_Init, MPI_Finalize, MPI_Comm_rank, MPI_Comm_size, MPI_COMM_WORLD, MPI_COMM_NULL
#endif
  implicit none
  private
  public :: MPI_Comm, world, nobody, start_job, end_job, rank_in, size_of

#ifndef MPI_MODULES
  include 'mpif.h'

  type, bind(c) :: MPI_Comm
    integer(int32) :: MPI_VAL
  end type
#endif

  type(MPI_Comm), parameter :: world = MPI_Comm(MPI_COMM_WORLD), nobody = MPI_Comm(MPI_COMM_NULL)

contains

  subroutine start_job()
    integer(int32) :: code

    call MPI_Init(code)
  end subroutine

  subroutine end_job()
    integer(int32) :: code

    call MPI_Finalize(code)
  end subroutine

  integer(int32) function rank_in(comm) result(rank)
    integer(int32), intent(in) :: comm
    integer(int32) :: code

    call MPI_Comm_rank(comm, rank, code)
  end function

  integer(int32) function size_of(comm) result(ranks)
    integer(int32), intent(in) :: comm
    integer(int32) :: code

    call MPI_Comm_size(comm, ranks, code)
  end function
end module
