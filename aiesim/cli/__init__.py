"""Argument parsing only: each command is one call of the public API."""
