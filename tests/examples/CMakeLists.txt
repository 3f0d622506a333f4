apio_add_pytest(examples)
