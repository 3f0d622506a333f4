include(CMakeFindDependencyMacro)
find_dependency(MPI)
include(${CMAKE_CURRENT_LIST_DIR}/apio-targets.cmake)
