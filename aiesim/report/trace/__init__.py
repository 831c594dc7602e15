"""Traces for Perfetto and GTKWave."""
