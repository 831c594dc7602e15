"""MLIR as text: a generic reader, and decoders for types and for mlir-aie's access patterns."""
