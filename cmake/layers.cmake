# apio_layer(<target> <folder> SOURCES <file>... [USES <target>...])
#
# Builds one folder as a static library. SOURCES are relative to the folder; without them the layer
# has only headers. Code includes a header as "<folder>/<name>.hpp". The layer's include directory
# holds just a link to its own folder, so including from a layer that is not among USES, or among
# theirs, does not compile.
function(apio_layer target folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;USES")
  set(headers ${CMAKE_CURRENT_BINARY_DIR}/layers/${target})
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${headers}/${folder} SYMBOLIC)
  if(arg_SOURCES)
    list(TRANSFORM arg_SOURCES PREPEND ${folder}/)
    add_library(${target} STATIC ${arg_SOURCES})
    set_target_properties(${target} PROPERTIES
      POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
    apio_warnings(${target})
    set(scope PUBLIC)
  else()
    add_library(${target} INTERFACE)
    set(scope INTERFACE)
  endif()
  target_include_directories(${target} ${scope} ${headers})
  target_link_libraries(${target} ${scope} ${arg_USES})
endfunction()
