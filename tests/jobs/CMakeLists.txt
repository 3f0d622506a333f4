# Real faults in whole jobs: plain C programs on the shared library, driven by pytest.
add_executable(driven_solver programs/driven_solver.c)
add_executable(large_block programs/large_block.c)
add_executable(steered_solver programs/steered_solver.c)
add_library(odd_disk MODULE programs/odd_disk.c)
target_link_libraries(driven_solver PRIVATE apio::apio ${CMAKE_DL_LIBS})
target_link_libraries(large_block PRIVATE apio::apio)
target_link_libraries(steered_solver PRIVATE apio::apio)
foreach(target driven_solver large_block steered_solver odd_disk)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  apio_warnings(${target})
endforeach()
apio_add_pytest(jobs)

# Only `ctest -C slow` runs these.
get_test_property(jobs ENVIRONMENT environment)
foreach(name large-block memory-limit)
  string(REPLACE - _ file slow_${name}.py)
  add_test(NAME ${name} CONFIGURATIONS slow WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND ${APIO_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider ${file})
  set_tests_properties(${name} PROPERTIES TIMEOUT 2400 RUN_SERIAL ON ENVIRONMENT "${environment}")
endforeach()
