# Each folder is a layer, which can include only those that it USES. driver/pipeline.hpp tells how
# they work together.

apio_layer(apio-cc-base base USES nlohmann_json::nlohmann_json SOURCES files.cpp report_file.cpp)
apio_layer(apio-cc-text text USES apio-cc-base SOURCES directive.cpp lexer.cpp source.cpp)
apio_layer(apio-cc-wrapper wrapper USES apio-cc-text
  SOURCES command.cpp invocation.cpp process.cpp scan.cpp toolchain.cpp)
apio_layer(apio-cc-ir ir USES apio-cc-text ${CMAKE_DL_LIBS}
  SOURCES builder.cpp known_calls.cpp program.cpp)
apio_layer(apio-cc-learn learn USES apio-cc-ir SOURCES edits.cpp run.cpp sites.cpp weights.cpp)
apio_layer(apio-cc-modules modules USES apio-cc-learn apio-cc-wrapper cereal::cereal
  SOURCES archive.cpp link.cpp module.cpp stamps.cpp store.cpp)
apio_layer(apio-cc-frontend frontend USES apio-cc-modules
  SOURCES parse.cpp reading.cpp lower/access_paths.cpp lower/boxes.cpp lower/callables.cpp
    lower/calls.cpp lower/containers.cpp lower/expressions.cpp lower/functions.cpp lower/layouts.cpp
    lower/loops.cpp lower/objects.cpp lower/openfoam.cpp lower/source_map.cpp lower/statements.cpp
    lower/symbols.cpp lower/unit.cpp)
apio_layer(apio-cc-interpret interpret USES apio-cc-ir
  SOURCES apio_model.cpp bounds.cpp boxes.cpp calls.cpp escapes.cpp evaluator.cpp execution.cpp
    joins.cpp memory.cpp places.cpp recorder.cpp requests.cpp state.cpp summaries.cpp trace.cpp)
apio_layer(apio-cc-windows windows USES apio-cc-interpret apio-cc-learn
  SOURCES blame.cpp check.cpp feasibility.cpp insertion_points.cpp learned.cpp placement.cpp
    profile.cpp short_windows.cpp stretches.cpp windows.cpp)
apio_layer(apio-cc-schedule schedule USES apio-cc-windows
  SOURCES costs.cpp dependences.cpp order.cpp paper_order.cpp schedule.cpp segments.cpp)
apio_layer(apio-cc-report report USES apio-cc-windows fmt::fmt
  SOURCES learned.cpp report.cpp timeline.cpp verdicts.cpp)
apio_layer(apio-cc-driver driver USES apio-cc-modules apio-cc-schedule apio-cc-report
  SOURCES build.cpp copies.cpp database.cpp directives.cpp liveness.cpp outputs.cpp pipeline.cpp
    plan.cpp)

target_link_libraries(apio-cc-base PRIVATE fmt::fmt PkgConfig::XXHASH)
target_link_libraries(apio-cc-wrapper PRIVATE CLI11::CLI11)
target_link_libraries(apio-cc-frontend PRIVATE ${APIO_CLANG_LIBRARY} ${APIO_LLVM_LIBRARY})
target_include_directories(apio-cc-frontend SYSTEM PRIVATE ${APIO_LLVM_ROOT}/include)
# Clang's headers are slow to compile, so the front end is built as one file. The second target is
# never built: it gives clang-tidy and editors a command for each source.
set_target_properties(apio-cc-frontend PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
get_target_property(sources apio-cc-frontend SOURCES)
add_library(apio-cc-frontend-parts OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(apio-cc-frontend-parts PRIVATE apio-cc-frontend)
target_include_directories(apio-cc-frontend-parts SYSTEM PRIVATE ${APIO_LLVM_ROOT}/include)

# The programs find each other, and AP-IO, by relative paths.
set(frontend_dir ${CMAKE_INSTALL_LIBEXECDIR}/apio)
foreach(dir IN ITEMS INCLUDE LIB LIBEXEC)
  file(RELATIVE_PATH path ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_${dir}DIR})
  target_compile_definitions(apio-cc-wrapper PUBLIC APIO_${dir}_FROM_BIN="${path}")
endforeach()
target_compile_definitions(apio-cc-wrapper PRIVATE APIO_VERSION="${PROJECT_VERSION}")
target_compile_definitions(apio-cc-frontend
  PUBLIC APIO_CLANG_RESOURCES="${APIO_CLANG_RESOURCES}")

# Only libexec/apio/apio-frontend links Clang. bin/apio-cc runs it to lower sources.
add_executable(apio-cc driver/main.cpp)
target_link_libraries(apio-cc PRIVATE apio-cc-driver)
apio_warnings(apio-cc)
set_target_properties(apio-cc PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
add_executable(apio-frontend frontend/main.cpp)
target_link_libraries(apio-frontend PRIVATE apio-cc-frontend)
apio_warnings(apio-frontend)
set_target_properties(apio-frontend PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
  RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/${frontend_dir}>)
# Clang may need a newer libstdc++ than the compiler's, which its prefix then has.
target_link_options(apio-frontend PRIVATE LINKER:--allow-shlib-undefined)

add_dependencies(apio-cc apio-frontend apio)
set_property(GLOBAL PROPERTY apio_cc_program ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR}/apio-cc)
install(TARGETS apio-cc)
install(TARGETS apio-frontend DESTINATION ${frontend_dir})
