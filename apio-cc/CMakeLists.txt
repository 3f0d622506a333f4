# bin/apio-cc does not link Clang, which takes longer to load than a small file takes to compile.
# It runs libexec/apio/apio-frontend for the commands that may hold a directive.
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(apio-cc-common STATIC
  text/files.cpp text/lexer.cpp text/directive.cpp text/source.cpp
  driver/command.cpp driver/invocation.cpp driver/process.cpp driver/toolchain.cpp)
target_include_directories(apio-cc-common PUBLIC .)
target_link_libraries(apio-cc-common PRIVATE CLI11::CLI11)
set(frontend_dir ${CMAKE_INSTALL_LIBEXECDIR}/apio)
foreach(dir IN ITEMS include lib libexec)
  string(TOUPPER ${dir} upper)
  file(RELATIVE_PATH ${dir}_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_${upper}DIR})
endforeach()
file(RELATIVE_PATH bin_from_frontend
     ${CMAKE_INSTALL_FULL_LIBEXECDIR}/apio ${CMAKE_INSTALL_FULL_BINDIR})
set_source_files_properties(driver/invocation.cpp PROPERTIES
  COMPILE_OPTIONS -O0
  COMPILE_DEFINITIONS "APIO_VERSION=\"${PROJECT_VERSION}\";\
APIO_INCLUDE_FROM_BIN=\"${include_from_bin}\";APIO_LIB_FROM_BIN=\"${lib_from_bin}\"")

add_executable(apio-cc driver/main.cpp driver/scan.cpp)
target_link_libraries(apio-cc PRIVATE apio-cc-common)
target_compile_definitions(apio-cc PRIVATE APIO_LIBEXEC_FROM_BIN="${libexec_from_bin}")

set(analysis_sources
  analyse apio_calls best_order bounds calls check costs dependences doubt escapes externals gaps
  interpreter joins known_calls lengths memory order overruns paper_order picture place places
  program recording report requests schedule segments shares standard_calls state terms windows)
list(TRANSFORM analysis_sources REPLACE .+ analysis/\\0.cpp)
add_library(apio-cc-analysis STATIC ${analysis_sources})
target_link_libraries(apio-cc-analysis PUBLIC apio-cc-common
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

add_executable(apio-frontend
  driver/frontend_main.cpp driver/copies.cpp driver/database.cpp driver/liveness.cpp
  driver/outputs.cpp driver/reading.cpp frontend/flags.cpp frontend/lower.cpp frontend/parse.cpp)
target_link_libraries(apio-frontend PRIVATE nlohmann_json::nlohmann_json
  apio-cc-analysis ${APIO_CLANG_LIBRARY} ${APIO_LLVM_LIBRARY})
target_include_directories(apio-frontend SYSTEM PRIVATE ${APIO_LLVM_ROOT}/include)
target_compile_definitions(apio-frontend PRIVATE APIO_BIN_FROM_FRONTEND="${bin_from_frontend}"
  APIO_CLANG_RESOURCES="${APIO_LLVM_ROOT}/lib/clang/19")
set_target_properties(apio-frontend PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
  RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/${frontend_dir}>)
# Clang may need a newer libstdc++ than the compiler's, which its prefix then has.
target_link_options(apio-frontend PRIVATE LINKER:--allow-shlib-undefined)
# The time goes in Clang's library; optimising its headers would only slow the build.
set_source_files_properties(frontend/parse.cpp PROPERTIES COMPILE_OPTIONS "-O0;-g0")
set_source_files_properties(frontend/lower.cpp PROPERTIES COMPILE_OPTIONS "-O0;-g0")

add_dependencies(apio-cc apio-frontend apio)
set_property(GLOBAL PROPERTY apio_cc_program ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR}/apio-cc)
foreach(target IN ITEMS apio-cc-common apio-cc-analysis apio-cc apio-frontend)
  apio_warnings(${target})
endforeach()
install(TARGETS apio-cc)
install(TARGETS apio-frontend DESTINATION ${frontend_dir})
