find_package(HDF5 1.10.3 REQUIRED COMPONENTS C)
find_package(fmt REQUIRED)
find_package(ZLIB REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash>=0.8)

# Each layer is a library, so that it cannot use what it does not link.
function(apio_old_layer name)
  add_library(${name} STATIC ${ARGN})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/libapio)
  target_link_libraries(${name} PUBLIC fmt::fmt Threads::Threads)
  apio_warnings(${name})
endfunction()

apio_old_layer(apio_pipeline pipeline/pipeline.cpp pipeline/source.cpp pipeline/spill_pool.cpp)
apio_old_layer(apio_storage storage/file.cpp storage/file_system.cpp storage/lustre.cpp)

apio_old_layer(apio_checksum format/checksum.cpp)
target_link_libraries(apio_checksum PRIVATE PkgConfig::XXHASH)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_sources(apio_checksum PRIVATE format/checksum_avx2.cpp)
  set_source_files_properties(format/checksum_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
  target_compile_definitions(apio_checksum PRIVATE APIO_AVX2)
endif()

apio_old_layer(apio_windows windows/guard.cpp windows/tracker.cpp)
target_link_libraries(apio_windows PUBLIC apio_pipeline apio_checksum)

apio_old_layer(apio_format
  format/block_reader.cpp format/block_writer.cpp format/draft.cpp format/mesh_outline.cpp
  format/stored_mesh.cpp format/votes.cpp
  format/frame.cpp format/manifest.cpp format/plan.cpp format/pools.cpp format/reader.cpp
  format/regions.cpp format/schema.cpp format/sealed_file.cpp format/series.cpp
  format/series_file.cpp format/xdmf.cpp
  format/chunk.cpp format/chunk_reader.cpp format/chunked_file.cpp format/disk_image.cpp
  format/sparse_bytes.cpp format/sparse_image.cpp format/stage.cpp format/tiling.cpp
  format/verify.cpp format/views.cpp)
target_link_libraries(apio_format PUBLIC apio_storage apio_pipeline apio_checksum HDF5::HDF5
                      PRIVATE ZLIB::ZLIB nlohmann_json::nlohmann_json)
if(HDF5_IS_PARALLEL)
  target_link_libraries(apio_format PUBLIC MPI::MPI_CXX)
endif()

add_subdirectory(stream)

add_library(apio SHARED $<TARGET_OBJECTS:apio_internal>)
add_library(apio::apio ALIAS apio)
set_target_properties(apio PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH_USE_LINK_PATH ON
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(apio INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(apio PRIVATE apio_format apio_windows MPI::MPI_CXX
  INTERFACE $<TARGET_NAME_IF_EXISTS:MPI::MPI_C> $<TARGET_NAME_IF_EXISTS:MPI::MPI_CXX>)
target_link_options(apio PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--as-needed)

include(${PROJECT_SOURCE_DIR}/cmake/install.cmake)
