# cpack makes a tarball that unpacks anywhere, and cpack -G DEB a package for /usr.
add_custom_target(apio-installed) # All that cpack needs built.
foreach(target IN ITEMS apio apio-tool apio-cc apio-fortran)
  if(TARGET ${target})
    add_dependencies(apio-installed ${target})
  endif()
endforeach()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME apio-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The AP-IO developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git(/|$)" "^${PROJECT_SOURCE_DIR}/build" "^${PROJECT_BINARY_DIR}/")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "A library that writes a solver's fields while it computes, with its headers and tools.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# dpkg-shlibdeps sees libraries only. apio.h includes mpi.h, and apio-cc reads Clang's own headers.
if(mpi_family STREQUAL MPICH)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libmpich-dev)
else()
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libopenmpi-dev)
endif()
if(APIO_BUILD_CC)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libclang-common-${APIO_CLANG_VERSION}-dev")
endif()
include(CPack)
