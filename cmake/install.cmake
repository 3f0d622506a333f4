# Installs libapio, its headers, its manual, and what find_package(apio) and pkg-config need.
include(CMakePackageConfigHelpers)
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/apio)

install(TARGETS apio EXPORT apio)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/apio TYPE INCLUDE)
# Not TYPE DOC, which bears the name of the first project that included GNUInstallDirs.
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
        DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/apio)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/apio)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples/tutorial ${PROJECT_SOURCE_DIR}/examples/fortran
        DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/apio/examples PATTERN CMakeLists.txt EXCLUDE)

install(EXPORT apio NAMESPACE apio:: FILE apio-targets.cmake DESTINATION ${package_directory})
file(RELATIVE_PATH package_to_bin ${CMAKE_INSTALL_FULL_LIBDIR}/cmake/apio
     ${CMAKE_INSTALL_FULL_BINDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/apio-config.cmake.in apio-config.cmake @ONLY)
write_basic_package_version_file(apio-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/apio-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/apio-config-version.cmake
              ${CMAKE_CURRENT_LIST_DIR}/apio-enable.cmake ${CMAKE_CURRENT_LIST_DIR}/apio-mpi.cmake
        DESTINATION ${package_directory})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/apio.pc.in apio.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/apio.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
