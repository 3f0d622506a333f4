# The switches of the build. docs/install.md is their manual. By default it builds what it installs.
include(CMakeDependentOption)

# An apio-cc that is given need not be built.
string(COMPARE EQUAL "${APIO_CC}" "" build_cc)
option(APIO_BUILD_CC "Build apio-cc (needs Clang's libraries)" ${build_cc})
# A project in Fortran that includes AP-IO has loaded its compiler by now.
option(APIO_BUILD_FORTRAN "Build the Fortran module" ${CMAKE_Fortran_COMPILER_LOADED})
option(APIO_BUILD_PYTHON "Build the Python package (needs nanobind); pip sets this" OFF)
option(APIO_BUILD_EXAMPLES "Build the example solvers (needs apio-cc)" OFF)
option(APIO_BUILD_BENCH "Build the benchmarks (needs parallel HDF5)" OFF)
option(APIO_BUILD_TESTS "Build the tests" OFF)
option(APIO_WERROR "Treat warnings in AP-IO's source as errors" OFF)
set(APIO_FETCH missing CACHE STRING "Which small libraries are built from their pinned sources")
if(NOT APIO_FETCH MATCHES "^(missing|all|none)$")
  message(FATAL_ERROR "APIO_FETCH takes missing, all or none, not '${APIO_FETCH}'.")
endif()
cmake_dependent_option(APIO_INSTALL "Install AP-IO with the project that includes it" OFF
                       "NOT PROJECT_IS_TOP_LEVEL" ON)
