# The peer needs parallel HDF5, whichever HDF5 libapio uses. Debian versions the symbols of its two
# builds apart, so they can share a process. Elsewhere, build libapio with the parallel one too.
pkg_search_module(PARALLEL_HDF5 REQUIRED IMPORTED_TARGET hdf5-mpi hdf5-openmpi hdf5-mpich hdf5)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(apio-bench
  apio_writer.cpp blocks.cpp contender.cpp hdf5_writer.cpp idle_calls.cpp machine.cpp main.cpp
  raw_writer.cpp read_back.cpp restore.cpp stencil.cpp)
target_link_libraries(apio-bench PRIVATE
  PkgConfig::PARALLEL_HDF5 apio::apio MPI::MPI_CXX CLI11::CLI11 fmt::fmt
  nlohmann_json::nlohmann_json)
set_target_properties(apio-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(apio-bench apio-tool)
apio_warnings(apio-bench)

# The searches for an order need no Clang, so this builds without the rest of apio-cc.
set(analysis ${PROJECT_SOURCE_DIR}/apio-cc/analysis)
add_executable(apio-bench-orders
  orders.cpp ${analysis}/order.cpp ${analysis}/paper_order.cpp ${analysis}/best_order.cpp)
target_include_directories(apio-bench-orders PRIVATE ${PROJECT_SOURCE_DIR}/apio-cc)
target_link_libraries(apio-bench-orders PRIVATE fmt::fmt)
set_target_properties(apio-bench-orders PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
apio_warnings(apio-bench-orders)
