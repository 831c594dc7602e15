"""A result as terminal text, HTML and traces."""
