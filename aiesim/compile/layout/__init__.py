"""Brings placing and routing together. `attempts.lay_out` is the way in."""
