# One binary holds the tests of the C and C++ API. Every rank runs every test.
add_library(stream_suites OBJECT
  support/array.cpp support/forest.cpp support/main.cpp support/random.cpp support/restart.cpp
  support/results.cpp support/stream_test.cpp support/watched_disk.cpp support/world.cpp
  bad_input_test.cpp commit_test.cpp contents_test.cpp marks_test.cpp cxx_test.cpp
  abandoned_step_test.cpp check_test.cpp concurrency_test.cpp cxx_lifetime_test.cpp spill_test.cpp
  direct_test.cpp options_test.cpp property_test.cpp two_streams_test.cpp writer_test.cpp
  restore_test.cpp restore_errors_test.cpp restore_list_test.cpp restore_property_test.cpp
  existing_test.cpp keep_test.cpp large_read_test.cpp precision_test.cpp relayout_test.cpp
  directory_test.cpp guard_test.cpp guard_property_test.cpp mesh_test.cpp traps_test.cpp
  stop_test.cpp io_ranks_test.cpp parts_test.cpp staging_test.cpp auto_buffer_test.cpp
  blocks_test.cpp particles_test.cpp device_test.cpp reader_test.cpp compression_test.cpp)
find_package(HDF5 REQUIRED COMPONENTS C)
target_include_directories(stream_suites PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(stream_suites PUBLIC
  apio_api GTest::gtest HDF5::HDF5 nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
apio_warnings(stream_suites)
add_executable(stream_tests)
target_link_libraries(stream_tests PRIVATE stream_suites)

# Building these takes longer than running them, except for the code that fills arrays.
target_compile_options(stream_suites PRIVATE -O0)
target_precompile_headers(stream_suites PRIVATE
  <gtest/gtest.h> <condition_variable> <filesystem> <random> <thread>)
# clang-tidy reads these commands too, and has no use for GCC's precompiled header.
target_compile_options(stream_suites PRIVATE -Wno-ignored-gch)
set_source_files_properties(support/array.cpp PROPERTIES
  COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)

foreach(ranks 1 2 3)
  add_test(NAME stream-on-${ranks}
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:stream_tests>
                   --gtest_filter=-IoRanks.*)
  set_tests_properties(stream-on-${ranks} PROPERTIES
    TIMEOUT 900 ${APIO_LOCKSTEP} ENVIRONMENT "${APIO_TEST_ENVIRONMENT}")
endforeach()

# The tests that do not hold or watch the rank's own writer, again through I/O ranks.
function(add_job_with_io_ranks ranks options)
  set(suites *Property* Contents.* Restore.* RestoreList.* IoRanks.* *Directory.* Mesh.* Traps.*)
  set(without *ValuesAreRead* *SparesWhat* ${ARGN})
  string(REPLACE ";" ":" filter "${suites}-${without}")
  add_test(NAME io-ranks-in-${ranks}
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
                   $<TARGET_FILE:stream_tests> ${options} --gtest_filter=${filter})
  set_tests_properties(io-ranks-in-${ranks} PROPERTIES
    TIMEOUT 900 ${APIO_LOCKSTEP} ENVIRONMENT "${APIO_TEST_ENVIRONMENT}")
endfunction()
add_job_with_io_ranks(2 io_ranks=1)
# The small buffer makes every large field wait for credit.
add_job_with_io_ranks(3 io_ranks=1,io_buffer=1MiB *AnotherThread*)
add_job_with_io_ranks(4 io_ranks=2 *AnotherThread*)

# Plain C programs on the shared library, for what only a whole process can show.
foreach(program sample_solver hdf5_solver remeshing_solver slow_root)
  add_executable(${program} programs/${program}.c)
  target_link_libraries(${program} PRIVATE apio::apio)
  set_target_properties(${program} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
  apio_warnings(${program})
endforeach()
target_compile_definitions(slow_root PRIVATE _GNU_SOURCE)
target_link_libraries(hdf5_solver PRIVATE HDF5::HDF5)
apio_add_pytest(stream-processes)

# Its test compiles this itself. The target gives clang-tidy a command.
add_library(timed_solver OBJECT EXCLUDE_FROM_ALL programs/timed_solver.c)
target_link_libraries(timed_solver PRIVATE apio::apio)
