"""The verdict on an mlir-aie program: its hangs in words, the depth that clears one, and its time."""
