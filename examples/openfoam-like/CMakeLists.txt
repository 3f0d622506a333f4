if(NOT TARGET apio-cc)
  message(FATAL_ERROR "APIO_BUILD_EXAMPLES needs APIO_BUILD_CC")
endif()

add_library(finite-volume STATIC core/fraction.cpp core/mesh.cpp core/multigrid.cpp core/pressure.cpp)
target_include_directories(finite-volume PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(finite-volume PUBLIC apio::apio MPI::MPI_CXX fmt::fmt)
apio_warnings(finite-volume)

add_library(case-runner STATIC run/job.cpp run/run.cpp run/settings.cpp run/time_loop.cpp)
target_link_libraries(case-runner PUBLIC finite-volume PRIVATE CLI11::CLI11)
# Its pragmas are for apio-cc to read while it compiles a case. They make no code.
set_source_files_properties(run/time_loop.cpp PROPERTIES COMPILE_OPTIONS -Wno-unknown-pragmas)
apio_warnings(case-runner)

add_library(no-observer OBJECT run/no_observer.cpp)
target_link_libraries(no-observer PRIVATE case-runner)
apio_warnings(no-observer)

# add_case_objects(TARGET CASE [APIO_CC_FLAG...])
# Makes an object library of a case, main() included. A program links it with one definition of
# run/observer.hpp.
function(add_case_objects target case)
  add_library(${target} OBJECT ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${case}/${case}.cpp)
  target_link_libraries(${target} PUBLIC case-runner)
  apio_warnings(${target})
  # The launcher is all that a CMake project needs for #FU and #LU. With compile_commands.json it
  # sees into the other sources, and can prove every window safe.
  set(launcher ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR}/apio-cc
      --apio-strict --apio-compdb=${CMAKE_BINARY_DIR} ${ARGN})
  set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "${launcher}")
  add_dependencies(${target} apio-cc)
endfunction()

foreach(case cavity damBreak pitzDaily)
  add_case_objects(${case}-objects ${case})
  add_executable(${case})
  target_link_libraries(${case} PRIVATE ${case}-objects no-observer)
endforeach()

# One source with no directives, built in its natural order and reordered.
foreach(case mixing mixing-reordered)
  add_library(${case}-objects OBJECT mixing/mixing.cpp)
  target_link_libraries(${case}-objects PUBLIC case-runner)
  apio_warnings(${case}-objects)
  add_executable(${case})
  target_link_libraries(${case} PRIVATE ${case}-objects no-observer)
endforeach()
apio_enable(mixing-objects AUTO)
apio_enable(mixing-reordered-objects AUTO SCHEDULE)
