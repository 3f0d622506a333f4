# The peer needs parallel HDF5, whichever HDF5 libapio uses. Debian versions the symbols of its two
# builds apart, so they can share a process. Elsewhere, build libapio with the parallel one too.
find_package(PkgConfig REQUIRED)
pkg_search_module(PARALLEL_HDF5 REQUIRED IMPORTED_TARGET hdf5-mpi hdf5-openmpi hdf5-mpich hdf5)
set(APIO_ADIOS2_PREFIX "" CACHE PATH "An ADIOS2 built with MPI, for the benchmark to compare with")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(bench-common OBJECT
  base/fields.cpp base/machine.cpp base/simulated_calls.cpp base/simulated_storage.cpp
  programs/block.cpp programs/plan.cpp
  writers/apio_writer.cpp writers/contender.cpp writers/floor_writer.cpp writers/hdf5_reader.cpp
  writers/hdf5_writer.cpp)
target_include_directories(bench-common PUBLIC . ${PROJECT_SOURCE_DIR}/examples/openfoam-like)
target_link_libraries(bench-common
  PUBLIC PkgConfig::PARALLEL_HDF5 apio::apio MPI::MPI_CXX fmt::fmt
  PRIVATE PkgConfig::XXHASH nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
# The simulated storage must stand in for the C library in MPI's plugins too.
target_link_options(bench-common INTERFACE LINKER:--export-dynamic)
# Its fortified headers would define the very functions that this file does.
set_source_files_properties(base/simulated_calls.cpp PROPERTIES COMPILE_OPTIONS -U_FORTIFY_SOURCE)
apio_warnings(bench-common)

add_library(simulated-storage MODULE base/simulated_calls.cpp openfoam/preload.cpp)
target_include_directories(simulated-storage PRIVATE .)
target_link_libraries(simulated-storage PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(simulated-storage PROPERTIES
  CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
apio_warnings(simulated-storage)

file(GENERATE OUTPUT has-adios2 CONTENT $<BOOL:${APIO_ADIOS2_PREFIX}>)
# Not find_package: that would take the prefix's other packages too, and its HDF5 for ours.
if(APIO_ADIOS2_PREFIX)
  foreach(name adios2_c_mpi adios2_c)
    find_library(${name} ${name} PATHS ${APIO_ADIOS2_PREFIX} PATH_SUFFIXES lib lib64
                 NO_DEFAULT_PATH NO_CACHE REQUIRED)
    target_link_libraries(bench-common PRIVATE ${${name}})
  endforeach()
  target_sources(bench-common PRIVATE writers/adios2_writer.cpp)
  set_source_files_properties(writers/contender.cpp PROPERTIES COMPILE_DEFINITIONS BENCH_ADIOS2)
  set_source_files_properties(writers/adios2_writer.cpp PROPERTIES
    COMPILE_DEFINITIONS ADIOS2_USE_MPI COMPILE_OPTIONS -idirafter${APIO_ADIOS2_PREFIX}/include)
  # It may need a newer libstdc++ than the compiler's, which its prefix has.
  target_link_options(bench-common INTERFACE LINKER:--allow-shlib-undefined)
endif()

add_executable(apio-bench
  programs/amr.cpp programs/codec.cpp programs/idle_calls.cpp programs/long_run.cpp
  programs/restore.cpp programs/steering.cpp programs/stencil.cpp programs/stencil_main.cpp
  programs/volume.cpp)
target_link_libraries(apio-bench PRIVATE bench-common apio_format)
add_dependencies(apio-bench apio-tool)
apio_warnings(apio-bench)
add_custom_target(benchmarks DEPENDS apio-bench)

add_executable(apio-bench-reductions cluster/reductions.cpp)
target_link_libraries(apio-bench-reductions PRIVATE apio::apio nlohmann_json::nlohmann_json)
add_executable(apio-bench-ranks cluster/simulated_ranks.cpp)
target_link_libraries(apio-bench-ranks PRIVATE apio_transport nlohmann_json::nlohmann_json)
apio_warnings(apio-bench-reductions)
apio_warnings(apio-bench-ranks)

if(APIO_BUILD_EXAMPLES)
  add_library(bench-case-main OBJECT programs/case_main.cpp)
  target_link_libraries(bench-case-main PUBLIC bench-common)
  foreach(symbol main apio_iwait apio_iwrite apio_begin_step apio_end_step apio_flush)
    target_link_options(bench-case-main INTERFACE LINKER:--wrap=${symbol})
  endforeach()
  apio_warnings(bench-case-main)
  foreach(case cavity damBreak pitzDaily mixing mixing-reordered)
    add_executable(bench-${case})
    target_link_libraries(bench-${case} PRIVATE ${case}-objects bench-case-main bench-common)
    add_dependencies(benchmarks bench-${case} ${case})
  endforeach()
endif()

# The searches for an order need no Clang, so this builds without the rest of apio-cc.
set(schedule ${PROJECT_SOURCE_DIR}/apio-cc/schedule)
add_executable(apio-bench-orders
  orders.cpp ${schedule}/order.cpp ${schedule}/paper_order.cpp)
target_include_directories(apio-bench-orders PRIVATE ${PROJECT_SOURCE_DIR}/apio-cc)
target_link_libraries(apio-bench-orders PRIVATE fmt::fmt)
apio_warnings(apio-bench-orders)
