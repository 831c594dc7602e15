"""Files that users bring and take away: YAML with line numbers, and PLIO data."""
