find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

add_executable(apio-tool
  advice.cpp catalog.cpp compare_arrays.cpp compare_lists.cpp compare_meshes.cpp
  compressed_file.cpp console.cpp cut_blocks.cpp cut_curvilinear.cpp cut_grid.cpp
  cut_unstructured.cpp diff.cpp extract.cpp extract_series.cpp extractor.cpp figures.cpp history.cpp
  listing.cpp ls.cpp main.cpp meshes.cpp numbers.cpp output.cpp positions.cpp repack.cpp report.cpp
  rm.cpp selection.cpp snapshot_diff.cpp target_directory.cpp verify.cpp)
set_target_properties(apio-tool PROPERTIES OUTPUT_NAME apio INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_definitions(apio-tool PRIVATE APIO_VERSION="${PROJECT_VERSION}")
target_link_libraries(apio-tool PRIVATE apio_series CLI11::CLI11 nlohmann_json::nlohmann_json)
target_link_options(apio-tool PRIVATE LINKER:--as-needed)
apio_warnings(apio-tool)
install(TARGETS apio-tool)
