# Seeded solvers, against which apio-cc's check, placement and schedule are held. For more seeds:
#   /usr/bin/python3 -B tests/generated/sweep.py build 0 2000
find_package(OpenMP REQUIRED COMPONENTS C)
add_executable(solver_host solver_host.c)
# The host keeps libapio loaded between solvers, though it calls nothing there.
target_link_options(solver_host PRIVATE LINKER:--no-as-needed)
target_link_libraries(solver_host PRIVATE apio::apio OpenMP::OpenMP_C m ${CMAKE_DL_LIBS})
target_compile_definitions(solver_host PRIVATE _GNU_SOURCE)
set_target_properties(solver_host PROPERTIES C_STANDARD 11 ENABLE_EXPORTS ON)
apio_warnings(solver_host)
apio_add_pytest(generated)
set_tests_properties(generated PROPERTIES LABELS long)
