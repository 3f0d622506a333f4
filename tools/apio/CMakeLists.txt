find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

add_executable(apio-tool
  advice.cpp catalog.cpp compare_arrays.cpp compare_lists.cpp console.cpp diff.cpp ls.cpp main.cpp
  numbers.cpp output.cpp report.cpp verify.cpp)
set_target_properties(apio-tool PROPERTIES OUTPUT_NAME apio INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_definitions(apio-tool PRIVATE APIO_VERSION="${PROJECT_VERSION}")
target_link_libraries(apio-tool PRIVATE apio_format CLI11::CLI11 nlohmann_json::nlohmann_json)
# The tool calls neither HDF5 nor MPI, so it runs on a node that has neither.
target_link_options(apio-tool PRIVATE LINKER:--as-needed)
apio_warnings(apio-tool)
# These run once for each snapshot at most, and optimising their templates is most of the build.
set_source_files_properties(diff.cpp ls.cpp main.cpp output.cpp report.cpp verify.cpp
                            PROPERTIES COMPILE_OPTIONS -O0)
install(TARGETS apio-tool)
