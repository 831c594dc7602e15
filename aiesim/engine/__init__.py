"""Executes a machine program: when each word moves, and what it holds. Knows nothing of YAML or reports."""
