"""Finds the cheapest θ-fold that meets a requirement."""
