apio_add_pytest(install)
set_property(TEST install APPEND PROPERTY ENVIRONMENT
  CMAKE=${CMAKE_COMMAND} MPICC=${MPI_C_COMPILER} APIO_LIBDIR=${CMAKE_INSTALL_LIBDIR})

# The test compiles these itself. The target gives clang-tidy their commands.
add_library(install_sources OBJECT EXCLUDE_FROM_ALL project/solver.c project/solver.cpp)
target_link_libraries(install_sources PRIVATE apio::apio)
