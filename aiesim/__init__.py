"""A cycle-approximate simulator of the AMD AIE-ML memory-tile DMA."""
