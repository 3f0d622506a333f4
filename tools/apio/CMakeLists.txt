add_executable(apio-tool
  advice.cpp catalog.cpp compare_arrays.cpp compare_lists.cpp compare_meshes.cpp console.cpp
  diff.cpp extract.cpp extract_series.cpp figures.cpp history.cpp listing.cpp ls.cpp main.cpp
  numbers.cpp output.cpp repack.cpp report.cpp rm.cpp sender.cpp snapshot_diff.cpp steer.cpp
  target_directory.cpp verify.cpp watch.cpp)
set_target_properties(apio-tool PROPERTIES OUTPUT_NAME apio INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_definitions(apio-tool PRIVATE APIO_VERSION="${PROJECT_VERSION}")
target_link_libraries(apio-tool PRIVATE apio_orders CLI11::CLI11 nlohmann_json::nlohmann_json)
target_link_options(apio-tool PRIVATE LINKER:--as-needed)
apio_warnings(apio-tool)
install(TARGETS apio-tool)
