"""When each word moves: the compiled stepper, its records, and its Python side."""
