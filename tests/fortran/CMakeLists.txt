# whole_api.F90 is built for each of MPI's two modules, and with integers of each kind.
add_executable(fortran_mpi whole_api.F90)
add_executable(fortran_mpi_f08 whole_api.F90)
target_compile_definitions(fortran_mpi_f08 PRIVATE F08)
add_executable(fortran_mistakes mistakes.f90)
add_executable(fortran_wrong_marks wrong_marks.f90)
add_executable(fortran_real_code real_code.f90)
foreach(target fortran_mpi fortran_mpi_f08 fortran_mistakes fortran_wrong_marks fortran_real_code)
  target_link_libraries(${target} PRIVATE apio::fortran)
  set_target_properties(${target} PROPERTIES
    Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${target})
endforeach()
apio_add_pytest(fortran)
set_property(TEST fortran APPEND PROPERTY ENVIRONMENT MPIFORT=${MPI_Fortran_COMPILER})
