"""Access patterns that are pasted from mlir-aie programs, in MLIR or in Python."""
