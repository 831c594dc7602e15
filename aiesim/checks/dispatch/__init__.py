"""Checks on a host sequence and the locks that users wrote. They follow from the order of events, not from times."""
