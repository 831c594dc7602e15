"""Runs a scenario over a grid of values."""
