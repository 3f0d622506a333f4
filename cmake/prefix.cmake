# Gives the build tree the shape of an installed prefix. apio-cc finds the headers, the library and
# its front end by relative paths, which therefore hold in both, wherever they are moved.
include(GNUInstallDirs)

# Some packagers give absolute directories inside the prefix.
foreach(dir IN ITEMS BINDIR INCLUDEDIR LIBDIR LIBEXECDIR)
  cmake_path(IS_PREFIX CMAKE_INSTALL_PREFIX ${CMAKE_INSTALL_${dir}} inside)
  if(inside)
    cmake_path(RELATIVE_PATH CMAKE_INSTALL_${dir} BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  endif()
endforeach()

# With a generator expression, a generator of many configurations adds no folder of its own.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR}>)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}>)
unset(CMAKE_ARCHIVE_OUTPUT_DIRECTORY)
foreach(type IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
  string(TOUPPER ${type} type)
  foreach(kind IN ITEMS RUNTIME LIBRARY ARCHIVE)
    unset(CMAKE_${kind}_OUTPUT_DIRECTORY_${type})
  endforeach()
endforeach()

# Environment modules put their libraries on LIBRARY_PATH. CMake takes those for folders of the
# system and records none of them, so what is installed would start only with the modules loaded.
macro(_apio_record_module_paths)
  cmake_path(CONVERT "$ENV{LIBRARY_PATH}" TO_CMAKE_PATH_LIST module_paths NORMALIZE)
  list(TRANSFORM module_paths REPLACE "/$" "")
  list(FILTER module_paths EXCLUDE REGEX "^(/usr)?/lib(64)?(/[^/]*-linux-gnu)?$")
  foreach(language IN ITEMS C CXX Fortran)
    list(REMOVE_ITEM CMAKE_${language}_IMPLICIT_LINK_DIRECTORIES "" ${module_paths})
  endforeach()
endmacro()
_apio_record_module_paths()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_INCLUDEDIR})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/apio
     ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_INCLUDEDIR}/apio SYMBOLIC)
