"""Whether the timed checks also hold for other start phases, faster kernels and other timing constants."""
