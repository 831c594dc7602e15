"""A machine program as data and as text."""
