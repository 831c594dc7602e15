"""Buffer descriptors (BDs) as a program writes them."""
