"""The order check and the real-time port that most tests of checks need."""

from tests.designs.graphs import plio

SAME = {"at": "dout", "same_as": "din"}


def paced(msps=500, **fields):
    return plio(sample_rate=f"{msps} MSa/s", **fields)
