"""Files that users bring and take away: YAML, C++, MLIR and PLIO data."""
