apio_add_pytest(bench)
