import os


def seeds(first, count):
    """AIESIM_SEEDS=50 gives fifty times as many."""
    return range(first, first + count * int(os.environ.get("AIESIM_SEEDS", 1)))
