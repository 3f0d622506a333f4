# Finds Clang's libraries for apio-cc. Sets APIO_LLVM_ROOT, APIO_CLANG_VERSION (the major one),
# APIO_CLANG_RESOURCES, APIO_CLANG_LIBRARY and APIO_LLVM_LIBRARY. Not find_package(Clang), which
# fails unless every tool of LLVM is installed.
set(APIO_LLVM_ROOT "" CACHE PATH "The prefix of Clang 16 or later; if empty, it is searched for")

# Sets `version`, `resources`, `clang_library` and `llvm_library` for the Clang in this prefix.
# Sets `problem` to why it cannot be used, or to nothing.
macro(_apio_inspect_clang prefix)
  set(version "")
  if(EXISTS "${prefix}/include/clang/Basic/Version.inc")
    file(STRINGS "${prefix}/include/clang/Basic/Version.inc" version REGEX "VERSION_MAJOR [0-9]+$")
    string(REGEX MATCH "[0-9]+$" version "${version}")
  endif()
  foreach(result IN ITEMS resources clang_library llvm_library)
    set(${result} NOTFOUND)
  endforeach()
  set(where NO_DEFAULT_PATH NO_CACHE PATHS "${prefix}/lib" "${prefix}/lib64")
  # The names with a version come first, since one folder may have the libraries of several.
  find_library(clang_library ${where}
               NAMES libclang-cpp.so.${version}.1 libclang-cpp.so.${version} clang-cpp)
  find_library(llvm_library ${where} NAMES LLVM-${version} LLVM)
  # Fedora's versions in /usr/lib64/llvmN have theirs in /usr/lib/clang.
  find_path(resources include/stddef.h ${where} "${prefix}/../../lib"
            PATH_SUFFIXES clang/${version})
  if(NOT version)
    set(problem "has no headers of Clang's")
  elseif(version LESS oldest)
    set(problem "has Clang ${version}, which is too old")
  elseif(NOT EXISTS "${prefix}/include/llvm/ADT")
    set(problem "has Clang ${version}, but not LLVM's headers")
  elseif(NOT clang_library OR NOT llvm_library)
    set(problem "has Clang ${version}, but lacks libclang-cpp or libLLVM")
  elseif(NOT resources)
    set(problem "has Clang ${version}, but not lib/clang/${version}/include")
  else()
    set(problem "")
  endif()
endmacro()

function(apio_find_clang)
  set(oldest 16)
  set(preferred 19)
  # The first usable one of `named` is taken. Without one, it is the best of `installed`.
  set(named ${APIO_LLVM_ROOT})
  set(installed "")
  if(NOT named)
    cmake_path(CONVERT "$ENV{CMAKE_PREFIX_PATH}" TO_CMAKE_PATH_LIST from_environment)
    set(named ${CMAKE_PREFIX_PATH} ${from_environment})
    foreach(prefix IN LISTS CMAKE_SYSTEM_PREFIX_PATH)
      file(GLOB versions "${prefix}/lib/llvm-[0-9]*" "${prefix}/lib64/llvm[0-9]*")
      list(APPEND installed ${versions})
    endforeach()
    list(APPEND installed $ENV{CONDA_PREFIX} ${CMAKE_SYSTEM_PREFIX_PATH})
    list(REMOVE_DUPLICATES installed)
  endif()

  set(best 0)
  set(problems "")
  foreach(prefix IN LISTS named installed)
    _apio_inspect_clang("${prefix}")
    if(problem)
      if(version OR APIO_LLVM_ROOT)
        string(APPEND problems "\n  ${prefix} ${problem}.")
      endif()
    elseif(version GREATER best OR version EQUAL preferred)
      set(best ${version})
      set(APIO_LLVM_ROOT ${prefix} PARENT_SCOPE)
      set(APIO_CLANG_VERSION ${version} PARENT_SCOPE)
      string(REGEX REPLACE "/$" "" resources "${resources}")
      set(APIO_CLANG_RESOURCES ${resources} PARENT_SCOPE)
      set(APIO_CLANG_LIBRARY ${clang_library} PARENT_SCOPE)
      set(APIO_LLVM_LIBRARY ${llvm_library} PARENT_SCOPE)
      if(prefix IN_LIST named OR version EQUAL preferred)
        break()
      endif()
    endif()
  endforeach()
  if(best EQUAL 0)
    message(FATAL_ERROR "apio-cc needs Clang ${oldest} or later, with its headers.${problems}
  To build AP-IO without apio-cc:  -DAPIO_BUILD_CC=OFF
  To name their prefix:            -DAPIO_LLVM_ROOT=DIR
  Debian's packages:               libclang-19-dev libclang-cpp19-dev llvm-19-dev
  conda-forge's:                   clangdev llvmdev")
  endif()
endfunction()
apio_find_clang()
message(STATUS "Found Clang ${APIO_CLANG_VERSION}: ${APIO_LLVM_ROOT}")
