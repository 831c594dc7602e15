"""objectFIFOs: as they are declared, and as buffers, locks and BD rings."""
