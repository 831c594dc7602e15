"""The spellings of an access pattern, one loop nest, and its buffer descriptors. No time here."""
