find_package(GTest REQUIRED)
set(APIO_TEST_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with pytest, numpy and h5py")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# Lets Open MPI run as root, with more ranks than cores, and beside other jobs.
set(APIO_TEST_ENVIRONMENT
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_odls_base_sigkill_timeout=0
    OMPI_MCA_hwloc_base_binding_policy=none)
# Looking for devices is a quarter of each start.
list(APPEND APIO_TEST_ENVIRONMENT HWLOC_COMPONENTS=-pci,-linuxio)

# Ranks in lockstep mostly wait. They share the cores well with one another, but beside a compiler
# they lose a time slice at every wait. So CTest starts these first.
set(APIO_LOCKSTEP COST 1000)

# Runs the calling folder's test_*.py files, or those given, as one test.
function(apio_add_pytest name)
  add_test(NAME ${name} COMMAND ${APIO_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider ${ARGN}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT
    "${APIO_TEST_ENVIRONMENT};APIO_BUILD_DIR=${PROJECT_BINARY_DIR};MPIEXEC=${MPIEXEC_EXECUTABLE};\
MPICC=${MPI_C_COMPILER};CMAKE=${CMAKE_COMMAND};APIO_LIBDIR=${CMAKE_INSTALL_LIBDIR}")
endfunction()

add_subdirectory(unit)
add_subdirectory(stream)
add_subdirectory(sanitized)
add_subdirectory(jobs)
add_subdirectory(options)
add_subdirectory(faults)
add_subdirectory(tool)
add_subdirectory(viewers)
# The OpenFOAM tests compile this themselves. The target gives clang-tidy a command.
add_library(openfoam_odd_disk OBJECT EXCLUDE_FROM_ALL openfoam/programs/odd_disk.c)
if(APIO_BUILD_CC)
  add_subdirectory(cc)
  add_subdirectory(generated)
  add_subdirectory(install)
  add_subdirectory(docs)
endif()
if(APIO_BUILD_FORTRAN)
  add_subdirectory(fortran)
endif()
if(APIO_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(APIO_BUILD_BENCH AND APIO_BUILD_EXAMPLES)
  add_subdirectory(../bench/tests bench)
endif()
