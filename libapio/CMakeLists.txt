find_package(HDF5 1.10.3 REQUIRED COMPONENTS C)

# The layers, from the bottom up. docs/architecture.md says what each is for.
apio_layer(apio_base base SOURCES checksum.cpp free_memory.cpp USES fmt::fmt Threads::Threads)
target_link_libraries(apio_base PRIVATE PkgConfig::XXHASH)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_sources(apio_base PRIVATE base/checksum_avx2.cpp)
  set_source_files_properties(base/checksum_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
  target_compile_definitions(apio_base PRIVATE APIO_AVX2)
endif()

apio_layer(apio_storage storage USES apio_base
  SOURCES client_cache.cpp file.cpp file_system.cpp lustre.cpp)

apio_layer(apio_options options USES apio_storage
  SOURCES bounds.cpp option_file.cpp option_values.cpp options.cpp)
target_link_libraries(apio_options PRIVATE PkgConfig::INIH)

apio_layer(apio_pipeline pipeline USES apio_base
  SOURCES pipeline.cpp source.cpp spill_pool.cpp spiller.cpp)

apio_layer(apio_windows windows USES apio_options apio_pipeline SOURCES guard.cpp tracker.cpp)

apio_layer(apio_format format USES apio_storage
  SOURCES block_reader.cpp block_writer.cpp chunk_index.cpp chunk_writer.cpp codec.cpp grid.cpp
          huffman.cpp indexing.cpp levels.cpp manifest.cpp mesh_outline.cpp metadata.cpp reader.cpp
          rounding.cpp schema.cpp shuffle.cpp snapshot_file.cpp tiling.cpp verify.cpp)
target_link_libraries(apio_format PRIVATE PkgConfig::ISAL)
# These are fast only if the compiler vectorises them.
set_source_files_properties(format/rounding.cpp format/shuffle.cpp
  PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")

apio_layer(apio_hdf5 hdf5 USES apio_format
  SOURCES annotations.cpp areas.cpp layout.cpp memory_file.cpp regions.cpp sparse_image.cpp
          views.cpp xdmf.cpp xdmf_grids.cpp)
target_link_libraries(apio_hdf5 PRIVATE HDF5::HDF5 $<$<BOOL:${HDF5_IS_PARALLEL}>:MPI::MPI_CXX>)

apio_layer(apio_series series USES apio_hdf5 apio_options
  SOURCES apply_bounds.cpp branching.cpp directory.cpp directory_lock.cpp listing.cpp
          lock_holder.cpp mesh_pruner.cpp open_series.cpp paths.cpp pruner.cpp publisher.cpp
          recovery.cpp series_file.cpp snapshot_files.cpp stored_mesh.cpp votes.cpp)

apio_layer(apio_sample sample USES apio_series
  SOURCES compressed_file.cpp cut_blocks.cpp cut_curvilinear.cpp cut_grid.cpp cut_unstructured.cpp
          extractor.cpp meshes.cpp positions.cpp selection.cpp source.cpp)

apio_layer(apio_orders orders USES apio_sample SOURCES channel.cpp inbox.cpp order.cpp)

# From here on they call MPI.
apio_layer(apio_mpi mpi USES apio_base MPI::MPI_CXX SOURCES polls.cpp team.cpp)

apio_layer(apio_trace trace USES apio_mpi apio_pipeline apio_storage
  SOURCES clocks.cpp segments.cpp trace.cpp trace_file.cpp)

apio_layer(apio_transport transport USES apio_series apio_trace
  SOURCES local.cpp openmp.cpp rank_writer.cpp sharing.cpp stage.cpp threads.cpp tuner.cpp wire.cpp
          io_ranks/client.cpp io_ranks/link.cpp io_ranks/server.cpp io_ranks/split.cpp)
target_link_libraries(apio_transport PRIVATE ${CMAKE_DL_LIBS})

apio_layer(apio_fields fields USES apio_transport apio_windows
  SOURCES annotations.cpp block_layout.cpp call_times.cpp contents.cpp device_array.cpp field.cpp
          layout.cpp marks.cpp marks_by_name.cpp mesh.cpp)
target_include_directories(apio_fields PUBLIC ${PROJECT_SOURCE_DIR}/include)

apio_layer(apio_parallel parallel USES apio_fields
  SOURCES commits.cpp committer.cpp field_match.cpp find_snapshot.cpp list_exchange.cpp
          mesh_match.cpp plan.cpp restore.cpp snapshot_reader.cpp)

apio_layer(apio_learn learn USES apio_fields
  SOURCES choice.cpp field_watch.cpp learner.cpp sites.cpp summary.cpp)

apio_layer(apio_steer steer USES apio_orders apio_parallel SOURCES live_source.cpp window.cpp)

apio_layer(apio_stream stream USES apio_learn apio_steer
  SOURCES cadence.cpp configure.cpp deferred_requests.cpp mesh_store.cpp output.cpp
          report.cpp steering.cpp stop_signal.cpp stream.cpp)

apio_layer(apio_api api USES apio_stream SOURCES api.cpp binding.cpp handles.cpp reader.cpp)

foreach(layer format series orders trace transport learn steer stream)
  target_link_libraries(apio_${layer} PRIVATE nlohmann_json::nlohmann_json)
endforeach()

add_library(apio SHARED $<TARGET_OBJECTS:apio_api>)
add_library(apio::apio ALIAS apio)
set_target_properties(apio PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH_USE_LINK_PATH ON
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(apio INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(apio PRIVATE apio_stream
  INTERFACE $<TARGET_NAME_IF_EXISTS:MPI::MPI_C> $<TARGET_NAME_IF_EXISTS:MPI::MPI_CXX>)
target_link_options(apio PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--as-needed)

include(${PROJECT_SOURCE_DIR}/cmake/install.cmake)
