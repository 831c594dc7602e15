"""Scenario to program: rates, placement, channels, BD chains, and what does not fit."""
