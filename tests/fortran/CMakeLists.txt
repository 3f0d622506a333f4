# "Test another compiler" in docs/fortran.md uses the target fortran_tests and the test fortran.
add_custom_target(fortran_tests)
add_dependencies(fortran_tests apio-tool)

add_library(fortran_job STATIC job.F90 job.c)
target_link_libraries(fortran_job PRIVATE MPI::MPI_C)
find_package(MPI QUIET COMPONENTS Fortran)
if(MPI_Fortran_HAVE_F08_MODULE)
  target_link_libraries(fortran_job PUBLIC MPI::MPI_Fortran)
  target_compile_definitions(fortran_job PRIVATE HAVE_MPI_F08)
endif()

# Default integers and logicals of 8 bytes. With ifx, the solver has another .true. too.
set(i8 -fdefault-integer-8)
if(CMAKE_Fortran_COMPILER_ID STREQUAL IntelLLVM)
  set(i8 -i8 "SHELL:-fpscomp logicals")
endif()

# The module again, as it is built with those.
get_target_property(sources apio-fortran SOURCES)
add_library(fortran_module_i8 SHARED ${sources})
target_compile_options(fortran_module_i8 PRIVATE
  $<TARGET_PROPERTY:apio-fortran,COMPILE_OPTIONS> ${i8} -O0)
target_link_libraries(fortran_module_i8 PUBLIC apio PRIVATE apio-fortran-shim)
set_target_properties(fortran_module_i8 PROPERTIES
  Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/module_i8)
target_include_directories(fortran_module_i8 INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/module_i8)

# The remaining arguments are flags.
function(fortran_program name source module)
  add_executable(fortran_${name} ${source})
  target_compile_options(fortran_${name} PRIVATE ${ARGN})
  target_include_directories(fortran_${name} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(fortran_${name} PRIVATE ${module} fortran_job)
  set_target_properties(fortran_${name} PROPERTIES
    Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_dependencies(fortran_tests fortran_${name})
endfunction()

foreach(source whole_api.F90 real_code.f90 kinds.f90)
  get_filename_component(name ${source} NAME_WE)
  fortran_program(${name} ${source} apio::fortran)
  fortran_program(${name}_solver_i8 ${source} apio::fortran ${i8} -O0)
  fortran_program(${name}_both_i8 ${source} fortran_module_i8 ${i8} -O0)
endforeach()
fortran_program(whole_api_f08 whole_api.F90 apio::fortran)
target_compile_definitions(fortran_whole_api_f08 PRIVATE F08)
foreach(name mistakes steered wrong_marks)
  fortran_program(${name} ${name}.f90 apio::fortran)
endforeach()

# CMake compiles this while it configures. The target gives clang-tidy a command.
add_library(fortran_probe OBJECT EXCLUDE_FROM_ALL ../../fortran/binding/probe.c)
target_include_directories(fortran_probe SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/fortran/binding)

# The example is a test of its own, since it alone needs an mpi_f08 that suits the compiler.
apio_add_pytest(fortran -k "not test_the_example")
apio_add_pytest(fortran_example -k test_the_example)
set_property(TEST fortran fortran_example APPEND PROPERTY ENVIRONMENT
  MPIFORT=${MPI_Fortran_COMPILER} FC=${CMAKE_Fortran_COMPILER})
