"""Compares a folder of scenarios with their stored baselines."""
