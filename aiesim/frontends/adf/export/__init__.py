"""A scenario as an ADF graph."""
