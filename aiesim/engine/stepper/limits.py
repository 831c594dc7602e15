"""Refuses the waits that would overflow the stepper's 64-bit integers."""

import math
from fractions import Fraction

from aiesim.engine.stepper.records import COST_BITS
from aiesim.errors import InputError
from aiesim.machine.dma import Channel
from aiesim.machine.interface import PlPort

_MAX_BURST_CYCLES = 1 << (62 - COST_BITS)
_MAX_REST_CYCLES = 1 << 40  # a wait is multiplied by the denominator of a clock's period, which has up to 22 bits


def require_short_burst(actor: PlPort | Channel, cycles: Fraction) -> None:
    what = f"one burst of {actor.name} keeps external memory busy"
    _require(what, cycles, _MAX_BURST_CYCLES, "Check the bandwidth of external_memory, and its unit.", actor.where)


def require_short_rests(port: PlPort) -> None:
    if port.pace.rests:
        cycles = max((edges for _, edges in port.pace.rests.after), default=0) * port.pace.period
        _require(f"{port.name} stalls", cycles, _MAX_REST_CYCLES, "Shorten the stall.", port.where)


def _require(what: str, cycles: Fraction, limit: int, fix: str, where: str) -> None:
    if cycles > limit:
        raise InputError(f"{what} for {math.ceil(cycles):,} array cycles, past the limit of {limit:,}.", fix, where)
