add_executable(fault_tests
  ../stream/support/array.cpp ../stream/support/results.cpp ../stream/support/world.cpp
  disk_model.cpp faulty_disk.cpp image.cpp job.cpp joined.cpp main.cpp oracle.cpp scenario.cpp sweep.cpp
  sweep_test.cpp trace.cpp)
find_package(HDF5 REQUIRED COMPONENTS C)
target_include_directories(fault_tests PRIVATE ../stream)
target_link_libraries(fault_tests PRIVATE
  apio_api GTest::gtest HDF5::HDF5 nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
apio_warnings(fault_tests)
# More would cost the build what it saves the run.
target_compile_options(fault_tests PRIVATE -O1)
set_source_files_properties(sweep_test.cpp PROPERTIES COMPILE_OPTIONS -O0)

function(add_sweeps name ranks filter)
  cmake_parse_arguments(arg "THIN;SLOW" OPTIONS "" ${ARGN})
  set(environment ${APIO_TEST_ENVIRONMENT})
  if(arg_THIN)
    list(APPEND environment THIN_SWEEPS=1)
  endif()
  if(arg_SLOW)
    set(only CONFIGURATIONS slow)
  endif()
  add_test(NAME ${name} ${only}
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:fault_tests>
                   ${arg_OPTIONS} --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 1800 ${APIO_LOCKSTEP} LABELS long ENVIRONMENT "${environment}")
endfunction()

set(lie *IgnoredFileSyncsOnOneRank)
add_sweeps(faults-on-2-errors 2 *.Errors/* THIN)
add_sweeps(faults-on-2-crashes 2 -*.Errors/* THIN)
add_sweeps(faults-on-3 3 */Keep:*/FinishBranch:${lie})
add_sweeps(faults-with-parts 2 */Keep:*/BranchOverSameStep:*/FinishReplace:${lie} OPTIONS files=2)
add_sweeps(faults-with-a-stage 2 */Fresh OPTIONS stage THIN)
add_sweeps(faults-with-every-kind 2 */Fresh:*/BranchOverSameStep OPTIONS kinds THIN)
add_sweeps(faults-with-compression 2 */Fresh OPTIONS compress=on THIN)

add_sweeps(all-faults-on-2 2 * SLOW)
add_sweeps(all-faults-with-a-stage 2 */Fresh SLOW OPTIONS stage)
add_sweeps(all-faults-on-3 3 * SLOW)
add_sweeps(all-faults-with-parts 2 Stream*-*Fallback SLOW OPTIONS files=2)
add_sweeps(all-faults-with-every-kind 2 Stream*-*Fallback SLOW OPTIONS kinds)
add_sweeps(all-faults-with-compression 2 */Fresh:*/Keep:*/BranchOverSameStep SLOW OPTIONS compress=on)
