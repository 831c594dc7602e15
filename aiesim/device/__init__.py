"""Device facts and timing constants, as data."""
