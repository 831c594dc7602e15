"""One access pattern, explained."""
