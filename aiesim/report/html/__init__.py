"""A result as one self-contained page, and as a summary for notebooks."""
