# The whole library with its insides visible, for the tests.
apio_old_layer(apio_internal
  api.cpp cadence.cpp commits.cpp configure.cpp contents.cpp directory.cpp
  directory_lock.cpp field.cpp file_set.cpp fork.cpp
  hand_out.cpp handles.cpp layout.cpp list_route.cpp
  marks.cpp mesh.cpp mesh_match.cpp mesh_pruner.cpp mesh_store.cpp
  option_file.cpp option_values.cpp options.cpp output.cpp pipeline_share.cpp pruner.cpp
  lock_holder.cpp paths.cpp publisher.cpp recovery.cpp
  report.cpp restore.cpp segments.cpp sharing.cpp
  stop_signal.cpp stream.cpp team.cpp thread_carrier.cpp
  wire.cpp
  io_ranks/client.cpp io_ranks/link.cpp io_ranks/server.cpp
  io_ranks/split.cpp
  trace/clocks.cpp trace/trace.cpp trace/trace_file.cpp)
# Only its headers: the package's own target would link a library.
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)
target_include_directories(apio_internal SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})
target_include_directories(apio_internal PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(apio_internal PUBLIC apio_format apio_windows MPI::MPI_CXX
                      PRIVATE nlohmann_json::nlohmann_json)
