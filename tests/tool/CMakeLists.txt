add_executable(known_solver known_solver.c)
target_link_libraries(known_solver PRIVATE apio::apio)
apio_warnings(known_solver)
apio_add_pytest(tool)
