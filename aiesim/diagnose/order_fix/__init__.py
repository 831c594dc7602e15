"""Finds the access pattern that mends a failed order check."""
