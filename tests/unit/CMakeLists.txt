find_package(HDF5 REQUIRED COMPONENTS C)
add_executable(unit_tests options_test.cpp option_file_test.cpp cadence_test.cpp checksum_test.cpp
               sharing_test.cpp tiling_test.cpp levels_test.cpp block_test.cpp trace_test.cpp
               free_memory_test.cpp tuner_test.cpp)
target_link_libraries(unit_tests PRIVATE
  apio_api GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json HDF5::HDF5 ${CMAKE_DL_LIBS})
target_compile_options(unit_tests PRIVATE -O0)
add_test(NAME unit COMMAND unit_tests)

# The adapter's formatter needs no OpenFOAM.
set(adapter ${PROJECT_SOURCE_DIR}/adapters/openfoam)
add_executable(number_text_tests number_text_test.cpp ${adapter}/format/number_text.cpp)
target_include_directories(number_text_tests PRIVATE ${adapter})
target_link_libraries(number_text_tests PRIVATE GTest::gtest_main)
add_test(NAME number_text COMMAND number_text_tests)

# The pipeline is all of the concurrency, and has no MPI to upset a sanitizer.
get_target_property(pipeline_sources apio_pipeline SOURCES)
list(TRANSFORM pipeline_sources PREPEND ${PROJECT_SOURCE_DIR}/libapio/)
set(thread_checks thread)
set(address_checks address,undefined)
foreach(sanitizer thread address)
  set(target pipeline_${sanitizer})
  add_executable(${target} pipeline_test.cpp ${pipeline_sources})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/libapio)
  target_link_libraries(${target} PRIVATE apio_base GTest::gtest_main)
  set(flags -fsanitize=${${sanitizer}_checks} -fno-sanitize-recover=all)
  target_compile_options(${target} PRIVATE -O0 -g ${flags})
  target_link_options(${target} PRIVATE ${flags})
  # GCC 12's sanitizers cannot map their shadow memory under newer kernels' address randomisation.
  add_test(NAME ${target} COMMAND setarch -R $<TARGET_FILE:${target}>)
  set_tests_properties(${target} PROPERTIES TIMEOUT 300)
endforeach()

# The scheduler's numbers need no Clang, so this builds without the rest of apio-cc.
set(schedule_sources schedule/order.cpp schedule/paper_order.cpp
    schedule/costs.cpp base/files.cpp base/report_file.cpp)
list(TRANSFORM schedule_sources PREPEND ${PROJECT_SOURCE_DIR}/apio-cc/)
add_executable(schedule_tests order_test.cpp costs_test.cpp ${schedule_sources})
target_include_directories(schedule_tests PRIVATE
  ${PROJECT_SOURCE_DIR}/apio-cc ${PROJECT_SOURCE_DIR}/bench)
target_link_libraries(schedule_tests PRIVATE
  GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json fmt::fmt PkgConfig::XXHASH)
target_compile_definitions(schedule_tests PRIVATE _GLIBCXX_ASSERTIONS)
set_source_files_properties(order_test.cpp PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(costs_test.cpp ${PROJECT_SOURCE_DIR}/apio-cc/schedule/costs.cpp
  PROPERTIES COMPILE_OPTIONS -O0)
apio_warnings(schedule_tests)
add_test(NAME schedule COMMAND schedule_tests)
set_tests_properties(schedule PROPERTIES TIMEOUT 300)
