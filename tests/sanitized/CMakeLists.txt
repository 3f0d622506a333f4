# The tests of the API again, on a library that is built with sanitizers: ./dev sanitize
# The tests' own code is not built again, which would double the time.
set(sources)
foreach(layer api stream parallel fields transport trace mpi series format windows pipeline storage)
  get_target_property(directory apio_${layer} SOURCE_DIR)
  get_target_property(files apio_${layer} SOURCES)
  list(TRANSFORM files PREPEND ${directory}/)
  list(APPEND sources ${files})
endforeach()

# Text and metadata take most of the build, and no part in windows or commits. They come as they are.
list(FILTER sources EXCLUDE REGEX "/(configure|report|manifest|trace_file|lock_holder|listing|tiling|\
codec|annotations|snapshot_reader|field_match|mesh_match|mesh_outline|list_exchange)\\.cpp$")

find_package(HDF5 REQUIRED COMPONENTS C)
set(thread_checks thread)
set(address_checks address,undefined)
# Leaks are not looked for: Open MPI leaves many, and apio_abandon must leave MPI's buffers alone.
set(environment ${APIO_TEST_ENVIRONMENT} ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1
    TSAN_OPTIONS=halt_on_error=1:allocator_may_return_null=1)

set(with_threads *Guard* *Commit* Corner* *Directory.* Keep.* Mesh.* Staging.* TwoStreams.* Spill.*
    Writer.* */BlocksProperty.* */ParticlesProperty.* */DeviceProperty.* Devices.*)
set(with_io_ranks IoRanks.* */GuardProperty.* */Property.* *Directory.*)
# A solver that changes a lent field races with the writer, by definition.
set(thread_without *GuardProperty* Guard.What* Guard.OneByte* Guard.AChange* Guard.AnArray*)
# The sanitizers' own memory grows.
list(APPEND thread_without *MemoryDoesNotGrow)
set(address_without *MemoryDoesNotGrow)

function(add_sanitized_job sanitizer name ranks suites)
  string(REPLACE ";" ":" filter "${suites};-${${sanitizer}_without}")
  # GCC 12's sanitizers cannot map their shadow memory under newer kernels' address randomisation.
  add_test(NAME sanitized-${sanitizer}-${name} CONFIGURATIONS sanitize
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} setarch -R
                   $<TARGET_FILE:stream_${sanitizer}> ${ARGN} --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(sanitized-${sanitizer}-${name} PROPERTIES
    TIMEOUT 900 ENVIRONMENT "${environment}")
endfunction()

foreach(sanitizer thread address)
  set(target stream_${sanitizer})
  # The library comes first, so that the linker keeps its checked copies of inline functions.
  add_library(${target}_library OBJECT EXCLUDE_FROM_ALL ${sources})
  add_executable(${target} EXCLUDE_FROM_ALL
    $<TARGET_OBJECTS:${target}_library> $<TARGET_OBJECTS:stream_suites>)
  set_target_properties(${target}_library PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(${target}_library PUBLIC apio_api)
  target_link_libraries(${target} PRIVATE ${target}_library GTest::gtest HDF5::HDF5 ${CMAKE_DL_LIBS})
  target_precompile_headers(${target}_library PRIVATE
    <fmt/format.h> <algorithm> <condition_variable> <deque> <filesystem> <functional> <map> <set>
    <thread>)
  set(flags -fsanitize=${${sanitizer}_checks} -fno-sanitize-recover=all)
  target_compile_options(${target}_library PRIVATE -O0 -g1 ${flags})
  target_link_options(${target} PRIVATE ${flags})

  add_sanitized_job(${sanitizer} threads 2 "${with_threads}")
  add_sanitized_job(${sanitizer} io-ranks 3 "${with_io_ranks}" io_ranks=1,io_buffer=1MiB)
endforeach()
