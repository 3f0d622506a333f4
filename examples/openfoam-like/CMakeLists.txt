if(NOT TARGET apio-cc)
  message(FATAL_ERROR "APIO_BUILD_EXAMPLES needs APIO_BUILD_CC")
endif()
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

add_library(finite-volume STATIC core/job.cpp core/mesh.cpp core/multigrid.cpp core/pressure.cpp)
target_include_directories(finite-volume PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(finite-volume PUBLIC apio::apio MPI::MPI_CXX fmt::fmt)
apio_warnings(finite-volume)

add_library(cavity-settings OBJECT cavity/settings.cpp)
target_link_libraries(cavity-settings PRIVATE finite-volume CLI11::CLI11)
# Optimising CLI11 would double the time that the example takes to build.
target_compile_options(cavity-settings PRIVATE -O0)
apio_warnings(cavity-settings)

add_executable(cavity cavity/cavity.cpp cavity/run.cpp)
target_link_libraries(cavity PRIVATE finite-volume cavity-settings)
apio_warnings(cavity)

# The launcher is all that a CMake project needs for #FU and #LU. With compile_commands.json it sees
# into the other sources, and can prove every window safe.
set(launcher
  ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/apio-cc --apio-strict --apio-compdb=${CMAKE_BINARY_DIR})
set_target_properties(cavity PROPERTIES CXX_COMPILER_LAUNCHER "${launcher}")
add_dependencies(cavity apio-cc)
