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

# Only `ctest -C NAME` runs each of these, as `./dev shared-fs` and `./dev arm` do.
function(add_jobs_elsewhere name)
  cmake_parse_arguments(PARSE_ARGV 1 its "" "" "UNDER;TESTS")
  add_test(NAME ${name} CONFIGURATIONS ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND ${its_UNDER} ${APIO_TEST_PYTHON} -u -B -m pytest -v -p no:cacheprovider ${its_TESTS})
  set_tests_properties(${name} PROPERTIES TIMEOUT 86400 ENVIRONMENT "${environment}")
endfunction()
set(nodes ${CMAKE_CURRENT_SOURCE_DIR}/nodes)
set(there --basetemp=/run/shared/tests)
set(second_job test_locks.py::test_a_second_live_job_is_refused_and_the_first_goes_on)
set(all ${there} shared_fs.py test_kills.py test_last_snapshots.py test_neighbours.py
    test_steering.py test_watching.py ${second_job})
add_jobs_elsewhere(moosefs UNDER ${nodes}/shared_fs.sh moosefs TESTS ${all})
add_jobs_elsewhere(moosefs-short UNDER ${nodes}/shared_fs.sh moosefs
  TESTS ${there} shared_fs.py test_steering.py ${second_job}
        -k "(each_node and not off) or came_and_went or orders_take_effect or second_live_job")
set_tests_properties(moosefs-short PROPERTIES TIMEOUT 900)
foreach(nfs nfs3 nfs4)
  add_jobs_elsewhere(${nfs} TESTS ${all}
    UNDER ${nodes}/in_qemu.sh ${PROJECT_BINARY_DIR}/nfs/system ${nodes}/shared_fs.sh ${nfs})
endforeach()
add_jobs_elsewhere(arm TESTS on_arm.py)
