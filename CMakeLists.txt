cmake_minimum_required(VERSION 3.22)
project(apio VERSION 1.0.0 LANGUAGES C CXX
        DESCRIPTION "Background snapshots for MPI solvers, in plain HDF5")

option(APIO_BUILD_CC "Build apio-cc (needs Clang 19's libraries)" ON)
option(APIO_BUILD_EXAMPLES "Build the example solver (needs apio-cc)" ${PROJECT_IS_TOP_LEVEL})
option(APIO_BUILD_BENCH "Build the benchmarks (needs parallel HDF5)" ${PROJECT_IS_TOP_LEVEL})
option(APIO_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(APIO_WERROR "Treat warnings in AP-IO's source as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree has the shape of an installed prefix: bin/, lib/ and include/.
include(GNUInstallDirs)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_INCLUDEDIR})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/apio
     ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_INCLUDEDIR}/apio SYMBOLIC)

function(apio_warnings target)
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:C,CXX>:-Wall -Wextra $<$<BOOL:${APIO_WERROR}>:-Werror>>)
endfunction()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS C CXX)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

add_subdirectory(libapio)
add_subdirectory(tools/apio)
if(APIO_BUILD_CC)
  add_subdirectory(apio-cc)
endif()
if(APIO_BUILD_EXAMPLES)
  add_subdirectory(examples/openfoam-like)
endif()
if(APIO_BUILD_BENCH)
  add_subdirectory(bench)
endif()
if(APIO_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
