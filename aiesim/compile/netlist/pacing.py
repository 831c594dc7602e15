"""Clocks, sample rates and bandwidths as exact numbers of array cycles."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction

from aiesim.compile.clocks import MEGA, highest_clocks, pl_clock
from aiesim.compile.external import channel_period
from aiesim.device.dtypes import DTYPES, WORD_BYTES
from aiesim.device.model import Device
from aiesim.errors import Problem
from aiesim.machine.interface import Bursts, Pace, Rests
from aiesim.scenario.model import External, Scenario, Sink, Source

# The stepper's integers must not overflow.
_PERIOD_DENOMINATOR = 1 << 22
_INTERVAL_TERMS = 1 << 40


def _bounded(ratio: Fraction, denominator: int, rounded: Callable[[Fraction], int]) -> Fraction:
    """The ratio itself for any clocks that people use. Otherwise it is rounded one way, which is never to a pass."""
    if ratio.denominator <= denominator:
        return ratio
    coarse, nearest = Fraction(rounded(ratio * denominator), denominator), ratio.limit_denominator(denominator)
    return max(nearest if (nearest < ratio) == (coarse < ratio) else coarse, Fraction(1, denominator))


def scaled_pace(pace: Pace, slower: Fraction, data: Fraction = Fraction(1)) -> Pace:
    """For a port whose beats are not all full, as full ones on a slower clock. `data` is the share that is samples."""
    period = _bounded(pace.period * slower, _PERIOD_DENOMINATOR, math.ceil)
    if interval := pace.interval and pace.interval * data * pace.period / period:
        interval = _bounded(interval, max(1, _INTERVAL_TERMS // math.ceil(interval)), math.floor)
    return replace(pace, period=period, interval=interval)


def narrowed_pace(pace: Pace, beat_words: int) -> Pace:
    """The same rate in smaller beats, so that the end of one packet does not wait for the start of the next."""
    parts, rests = pace.beat_words // beat_words, pace.rests
    rests = rests and Rests(rests.every * parts, tuple((beats * parts, edges * parts) for beats, edges in rests.after))
    return replace(pace, beat_words=beat_words, period=pace.period / parts, rests=rests)


class Pacing:
    def __init__(self, scenario: Scenario, device: Device, clock: Fraction) -> None:
        self.scenario, self.device, self.clock = scenario, device, clock
        terminals: list[Source | Sink] = [*scenario.sources.values(), *scenario.sinks.values()]
        self._real_time = {pl_clock(t.clock, clock) for t in terminals if t.sample_rate and t.interface == "plio"}

    def external(self, path: External) -> Pace:
        period = channel_period(self.device, self.scenario.external_memory)
        if path.bandwidth:
            period = _bounded(self.clock * WORD_BYTES / path.bandwidth, _PERIOD_DENOMINATOR, math.ceil)
            period = max(period, Fraction(1, self.device.stream_words))
        return Pace(1, period, latency=None if path.latency is None else math.ceil(path.latency * self.clock))

    def terminal(self, terminal: Source | Sink) -> Pace:
        if terminal.interface == "gmio":
            base = self.external(terminal)
            edges_per_second = self.clock / base.period
        else:
            edges_per_second = pl_clock(terminal.clock, self.clock)
            # A real-time port asks more of the array if its clock is fast. Ports on one clock must stay in step.
            rounded = math.floor if edges_per_second in self._real_time else math.ceil
            base = Pace(terminal.width // 32, _bounded(self.clock / edges_per_second, _PERIOD_DENOMINATOR, rounded))
        interval = rests = bursts = None
        if terminal.sample_rate:
            instances = terminal.instances if isinstance(terminal, Source) else 1
            words_per_second = terminal.sample_rate * instances * DTYPES[terminal.dtype].bytes / WORD_BYTES
            interval = edges_per_second * base.beat_words / words_per_second
            interval = _bounded(interval, max(1, _INTERVAL_TERMS // math.ceil(interval)), math.floor)
            if isinstance(terminal, Source) and terminal.bursts:
                beats = int(terminal.bursts.samples * words_per_second / terminal.sample_rate / base.beat_words)
                rest = terminal.bursts.period - terminal.bursts.samples / terminal.sample_rate
                bursts = Bursts(beats, rest * edges_per_second) if rest else None
        if isinstance(terminal, Sink) and terminal.stall:
            rests = Rests(terminal.stall.every, ((terminal.stall.every, terminal.stall.cycles),))
        return replace(base, interval=interval, fifo_beats=terminal.fifo_depth, rests=rests, bursts=bursts)

    def is_fast(self, terminal: Source | Sink) -> bool:
        threshold = self.scenario.pl_register_threshold or self.clock / self.device.fast_clock_divisor
        return terminal.interface == "plio" and pl_clock(terminal.clock, self.clock) > threshold

    def problems(self, name: str, terminal: Source | Sink) -> Iterator[Problem]:
        if terminal.interface == "gmio":
            return
        section, where = "sources" if isinstance(terminal, Source) else "sinks", self.scenario.where
        clock, grade = pl_clock(terminal.clock, self.clock), highest_clocks(self.scenario, self.device)
        if grade.pl and clock > grade.pl:
            cause = f"{name} runs at {float(clock / MEGA):g} MHz, but grade {grade.name} allows {grade.pl // MEGA} MHz."
            fix = "Lower the clock and widen the PLIO, or choose a faster speed_grade."
            yield Problem("resources", cause, fix, name, where(section, name, "clock"))
        if DTYPES[terminal.dtype].bytes * 8 > terminal.width:
            cause = f"{name} is {terminal.width} bits wide, less than one {terminal.dtype} sample."
            yield Problem("resources", cause, "Set width: 64 or 128.", name, where(section, name, "width"))
