apio_add_pytest(cc)
