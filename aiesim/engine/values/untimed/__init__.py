"""Runs a machine program without time, and tells a monitor of every move. It knows no values."""
