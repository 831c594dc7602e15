"""mlir-aie programs, lowered straight to the machine program."""
