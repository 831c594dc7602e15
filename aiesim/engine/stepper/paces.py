"""A port's pace as the whole numbers that the stepper counts with, and its lag back again."""

import math
from collections import Counter
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from aiesim.engine.counts import NEVER
from aiesim.engine.stepper import records
from aiesim.machine.interface import Pace, Rests

_MOST_BURST_PARTS = 1 << 22


class Rest(NamedTuple):
    edges: int
    beats_to_next: int


def set_clock(port: Any, pace: Pace, sends: bool, start: int, rests: list[Rest]) -> None:
    """Fills in a port's record, and adds its rests to those of the island."""
    period = pace.period
    port["kind"] = records.CLOCKED
    port["beat_words"] = port["beat_left"] = pace.beat_words
    port["period_num"], port["period_den"] = period.numerator, period.denominator
    port["period_whole"], port["period_part"] = divmod(period.numerator, period.denominator)
    port["started"] = sends  # a real-time sink counts from its first beat
    first_edge = 0
    if pace.rests and pace.rests.after:
        first_edge = sum(edges for beats, edges in pace.rests.after if not beats)
        port["rest"] = port["first_rest"] = len(rests)
        port["rest_in"] = _add_rests(pace.rests, rests)
        port["end_rest"] = len(rests)
    cycle = math.ceil(first_edge * period)
    port["edge"], port["phase"] = start + cycle, int((cycle - first_edge * period) * period.denominator)
    if pace.interval:
        parts = pace.interval.denominator
        if pace.bursts:
            # The stepper multiplies by this. Rounding the times down makes the source no slower.
            parts = min(math.lcm(parts, pace.bursts.gap.denominator), _MOST_BURST_PARTS)
            port["burst_beats"], port["burst_in"] = pace.bursts.beats, pace.bursts.beats - pace.bursts.skipped
            port["burst_gap"] = math.floor(pace.bursts.gap * parts)
        interval = max(1, math.floor(pace.interval * parts))
        port["interval_den"], port["lag"] = parts, first_edge
        port["interval"], port["interval_part"] = divmod(interval, parts)
        limit, port["lag_limit_part"] = divmod((pace.fifo_beats + 1) * interval, parts)
        port["lag_limit"] = min(limit, NEVER)


def _add_rests(stated: Rests, rests: list[Rest]) -> int:
    """Returns the beats before the first. A rest before the first beat comes again after the last."""
    edges: Counter[int] = Counter()
    for beats, count in stated.after:
        edges[beats or stated.every] += count
    places = sorted(edges)
    rests += [Rest(edges[place], after - place) for place, after in pairwise([*places, places[0] + stated.every])]
    return places[0]


def edges_of(port: Any, field: str) -> Fraction:
    """A real-time port's `lag`, `max_lag`, `lag_limit` or `interval`."""
    return int(port[field]) + Fraction(int(port[f"{field}_part"]), int(port["interval_den"]))
