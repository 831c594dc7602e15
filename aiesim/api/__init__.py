"""The calls behind the commands. `aiesim` re-exports them."""
