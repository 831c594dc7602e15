"""Writes the machine program of a placed design."""
