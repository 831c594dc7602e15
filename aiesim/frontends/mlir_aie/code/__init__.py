"""What the cores and the host run, interpreted over whole numbers."""
