# Installs libapio, its headers, and what find_package(apio) and pkg-config need.
include(CMakePackageConfigHelpers)
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/apio)

install(TARGETS apio EXPORT apio)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/apio TYPE INCLUDE)
install(EXPORT apio NAMESPACE apio:: FILE apio-targets.cmake DESTINATION ${package_directory})
write_basic_package_version_file(apio-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/apio-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/apio-config-version.cmake
        DESTINATION ${package_directory})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/apio.pc.in apio.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/apio.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
