# Provides the small libraries, as these targets:
#
#   fmt::fmt  nlohmann_json::nlohmann_json  CLI11::CLI11  cereal::cereal (only with apio-cc)
#   PkgConfig::XXHASH  PkgConfig::ISAL  PkgConfig::INIH (the usual names, but without pkg-config)
#
# Each is the including project's own, or an installed one, or else comes from its pinned source.
# A source is compiled here, as a static library with hidden symbols. Its own CMake files would add
# options, tests and install rules to the build, and ISA-L's would insist on nasm.
include(${CMAKE_CURRENT_LIST_DIR}/sources.cmake)

# Sets `source` to the folder of the library's pinned source. `wanted` is what would have done.
function(_apio_unpack name wanted)
  if(APIO_FETCH STREQUAL "none")
    message(FATAL_ERROR "AP-IO needs ${wanted}, which was not found.
  To name its prefix:       -DCMAKE_PREFIX_PATH=DIR
  To build it from source:  -DAPIO_FETCH=missing")
  endif()
  set(directory ${PROJECT_BINARY_DIR}/fetched)
  set(source ${directory}/${apio_${name}_folder})
  if(NOT EXISTS ${source}.unpacked)
    _apio_get_archive(${name} ${directory} archive)
    file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${directory})
    file(TOUCH ${source}.unpacked)
  endif()
  message(STATUS "Using ${name} from source: ${apio_${name}_folder}")
  set(source ${source} PARENT_SCOPE)
endfunction()

# Its headers are system headers, so their warnings are not AP-IO's.
function(_apio_import target headers)
  add_library(${target} INTERFACE IMPORTED)
  set_target_properties(${target} PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${headers}" INTERFACE_LINK_LIBRARIES "${ARGN}")
endfunction()

# _apio_compile(<target> <private headers> <source>...)
function(_apio_compile target headers)
  add_library(${target} STATIC EXCLUDE_FROM_ALL ${ARGN})
  target_include_directories(${target} PRIVATE ${headers})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# _apio_find_package(<name> <version>) looks for a CMake package that gives <name>::<name>.
function(_apio_find_package name version)
  if(NOT TARGET ${name}::${name} AND NOT APIO_FETCH STREQUAL "all")
    find_package(${name} ${version} CONFIG QUIET)
    if(${name}_FOUND)
      message(STATUS "Found ${name}: ${${name}_DIR}")
    endif()
  endif()
endfunction()

# Looks for a C library, whose header must match `recent`: a sign of a version that is new enough.
function(_apio_find_library name header library recent)
  if(TARGET PkgConfig::${name} OR APIO_FETCH STREQUAL "all")
    return()
  endif()
  # pkg-config is not needed, but an environment module may name its prefix only for that.
  cmake_path(CONVERT "$ENV{PKG_CONFIG_PATH}" TO_CMAKE_PATH_LIST prefixes)
  list(TRANSFORM prefixes REPLACE "/(lib|lib64|share)(/[^/]+)?/pkgconfig/?$" "")
  list(APPEND CMAKE_PREFIX_PATH ${prefixes})
  find_path(APIO_${name}_INCLUDE_DIR ${header})
  find_library(APIO_${name}_LIBRARY ${library})
  mark_as_advanced(APIO_${name}_INCLUDE_DIR APIO_${name}_LIBRARY)
  if(EXISTS "${APIO_${name}_INCLUDE_DIR}/${header}" AND EXISTS "${APIO_${name}_LIBRARY}")
    file(STRINGS ${APIO_${name}_INCLUDE_DIR}/${header} signs REGEX "${recent}")
    if(NOT signs STREQUAL "")
      _apio_import(PkgConfig::${name} ${APIO_${name}_INCLUDE_DIR} ${APIO_${name}_LIBRARY})
      message(STATUS "Found ${library}: ${APIO_${name}_LIBRARY}")
      return()
    endif()
  endif()
  # So that a library which is installed later is found whole.
  unset(APIO_${name}_INCLUDE_DIR CACHE)
  unset(APIO_${name}_LIBRARY CACHE)
endfunction()

# Sets `nasm` to an assembler that can build ISA-L's x86-64 code, or to nothing.
function(_apio_find_nasm)
  set(nasm "" PARENT_SCOPE)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    find_program(APIO_NASM nasm)
    mark_as_advanced(APIO_NASM)
    execute_process(COMMAND ${APIO_NASM} -v OUTPUT_VARIABLE banner ERROR_QUIET)
    if(banner MATCHES "version ([0-9.]+)" AND CMAKE_MATCH_1 VERSION_GREATER_EQUAL 2.14.1)
      set(nasm ${APIO_NASM} PARENT_SCOPE)
    endif()
  endif()
endfunction()

# Builds ISA-L's deflate, and the checksums that it calls.
function(_apio_build_isal source)
  _apio_find_nasm()
  # Its lists of files, in IGZIP_SOURCES and CRC_SOURCES, depend on these switches.
  foreach(switch IN ITEMS CPU_X86_64 CPU_AARCH64 CPU_PPC64LE CPU_RISCV64 CPU_UNDEFINED
                          ISAL_BUILD_TESTS ISAL_BUILD_PERF_TESTS)
    set(${switch} OFF)
  endforeach()
  if(nasm)
    set(CPU_X86_64 ON)
  else()
    set(CPU_UNDEFINED ON)
    message(STATUS "ISA-L is built without its x86-64 assembly code, which needs nasm. "
                   "Compression works, but is slower.")
  endif()
  include(${source}/cmake/igzip.cmake)
  include(${source}/cmake/crc.cmake)

  set(files "")
  foreach(file IN LISTS IGZIP_SOURCES CRC_SOURCES)
    set(file ${source}/${file})
    if(file MATCHES "\\.asm$")
      # Not enable_language(ASM_NASM), which an including project would have to call too.
      cmake_path(GET file PARENT_PATH folder)
      add_custom_command(OUTPUT ${file}.o DEPENDS ${file} VERBATIM
        COMMAND ${nasm} -f elf64 -DLINUX -I${source}/ -I${source}/include/ -I${folder}/
                -o ${file}.o ${file})
      string(APPEND file .o)
    endif()
    list(APPEND files ${file})
  endforeach()
  _apio_compile(apio_fetched_isal ${source}/include ${files})
  target_compile_definitions(apio_fetched_isal PRIVATE
    ISAL_DEPRECATED_INTERNAL $<$<BOOL:${nasm}>:x86_64>)
  file(COPY ${source}/include/ DESTINATION ${source}/installed/isa-l FILES_MATCHING PATTERN *.h)
  _apio_import(PkgConfig::ISAL ${source}/installed apio_fetched_isal)
endfunction()

function(_apio_provide_libraries)
  _apio_find_package(fmt 9)
  if(NOT TARGET fmt::fmt)
    _apio_unpack(fmt "fmt 9 or later")
    _apio_compile(apio_fetched_fmt ${source}/include ${source}/src/format.cc)
    _apio_import(fmt::fmt ${source}/include apio_fetched_fmt)
  endif()

  set(version 3.9)
  if(APIO_BUILD_BENCH)
    set(version 3.11)
  endif()
  _apio_find_package(nlohmann_json ${version})
  if(NOT TARGET nlohmann_json::nlohmann_json)
    _apio_unpack(nlohmann_json "nlohmann-json ${version} or later")
    _apio_import(nlohmann_json::nlohmann_json ${source}/include)
  endif()

  _apio_find_package(CLI11 2.1)
  if(NOT TARGET CLI11::CLI11)
    _apio_unpack(CLI11 "CLI11 2.1 or later")
    _apio_import(CLI11::CLI11 ${source}/include)
  endif()

  if(APIO_BUILD_CC)
    _apio_find_package(cereal 1.3.1)
    if(NOT TARGET cereal::cereal)
      _apio_unpack(cereal "cereal 1.3.1 or later")
      _apio_import(cereal::cereal ${source}/include)
    endif()
  endif()

  _apio_find_library(XXHASH xxhash.h xxhash "define XXH_VERSION_MINOR +([89]|[1-9][0-9])")
  if(NOT TARGET PkgConfig::XXHASH)
    _apio_unpack(xxHash "xxHash 0.8 or later")
    _apio_compile(apio_fetched_xxhash ${source} ${source}/xxhash.c)
    _apio_import(PkgConfig::XXHASH ${source} apio_fetched_xxhash)
  endif()

  _apio_find_library(INIH ini.h inih "ini_parse_stream")
  if(NOT TARGET PkgConfig::INIH)
    _apio_unpack(inih "inih")
    _apio_compile(apio_fetched_inih ${source} ${source}/ini.c)
    _apio_import(PkgConfig::INIH ${source} apio_fetched_inih)
  endif()

  _apio_find_library(ISAL isa-l.h isal "define ISAL_MINOR_VERSION +[3-9][0-9]")
  if(NOT TARGET PkgConfig::ISAL)
    _apio_unpack(ISAL "ISA-L 2.30 or later")
    _apio_build_isal(${source})
  endif()
endfunction()
_apio_provide_libraries()
