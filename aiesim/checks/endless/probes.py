"""Short runs of an island with the paces of its PL ports changed."""

import math
from dataclasses import replace
from fractions import Fraction

from aiesim.engine.events import Recording
from aiesim.engine.options import Bound, Options
from aiesim.engine.simulate import simulate
from aiesim.machine.conditions import Conditions
from aiesim.machine.interface import Pace, PlPort
from aiesim.machine.program import Machine, with_paces

MAX_WORDS = 1 << 28  # that one probe may move
MAX_ITERATIONS = 1 << 14


class TooLongError(Exception):
    """The event takes more iterations to play out than a probe may have."""


def beats(port: PlPort) -> Fraction:
    """In one iteration."""
    return Fraction(port.words, port.pace.beat_words)


def iteration_words(island: Machine) -> int:
    return sum(island.words(route.target) for route in island.links)


def pace_in(island: Machine, port: PlPort) -> Pace:
    """The pace that this port has in a changed island."""
    return next(each.pace for each in island.pl_ports if each.name == port.name)


def unpaced(island: Machine) -> Machine:
    """Its real-time ports go as fast as they may."""
    return with_paces(island, {port.name: replace(port.pace, interval=None, bursts=None) for port in island.pl_ports})


def probe(island: Machine, conditions: Conditions, iterations: float | Fraction) -> Recording:
    """At least so many iterations of every graph, unless the timing repeats before."""
    count = math.ceil(iterations)
    if count > MAX_ITERATIONS or (count > Bound().fewest and count * iteration_words(island) > MAX_WORDS):
        raise TooLongError
    return simulate(island, conditions, Options(rates_only=True, bound=Bound(0, count, count, patience=1)))
