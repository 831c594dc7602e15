"""A result as terminal text, HTML, traces and data files."""
