apio_add_pytest(bench)
set_tests_properties(bench PROPERTIES LABELS long)
