"""Finds how far a passing design is from failing."""
