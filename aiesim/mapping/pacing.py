"""Clocks, sample rates and bandwidths as exact numbers of array cycles."""

from fractions import Fraction

from aiesim.device.dtypes import DTYPES, WORD_BYTES
from aiesim.device.model import Device
from aiesim.errors import Problem
from aiesim.mapping.program import Pace, Program
from aiesim.scenario.model import External, Scenario, Sink, Source

MEGA = 10**6
_FINEST = 1 << 22  # the largest denominator; the engine's integers must not overflow


def exact(ratio: Fraction) -> Fraction:
    """The ratio itself for any clocks that people use, and else within a part in a million of it."""
    return max(ratio.limit_denominator(_FINEST), Fraction(1, _FINEST))


def highest_clocks(scenario: Scenario, device: Device) -> tuple[str, int, int]:
    """The speed grade, with its highest array and PL clocks in hertz."""
    grade = scenario.speed_grade or device.default_speed_grade
    array, pl = device.speed_grades[grade]
    return grade, array * MEGA, pl * MEGA


def array_clock(scenario: Scenario, device: Device) -> Fraction:
    if scenario.aie_clock:
        return scenario.aie_clock
    if device.default_clock_mhz and scenario.speed_grade is None:
        return Fraction(device.default_clock_mhz * MEGA)
    return Fraction(highest_clocks(scenario, device)[1])


def external_pace(path: External, program: Program) -> Pace:
    fastest = Fraction(1, program.device.stream_words)
    return Pace(1, max(fastest, exact(program.clock * WORD_BYTES / path.bandwidth)) if path.bandwidth else fastest)


def terminal_pace(name: str, terminal: Source | Sink, scenario: Scenario, program: Program) -> Pace:
    dtype = DTYPES[terminal.dtype]
    section = "sources" if isinstance(terminal, Source) else "sinks"
    if terminal.interface == "gmio":
        beat_words, period = 1, external_pace(terminal, program).period
    else:
        clock = terminal.clock or program.clock / 4
        beat_words, period = terminal.width // 32, exact(program.clock / clock)
        grade, _, highest = highest_clocks(scenario, program.device)
        if highest and clock > highest:
            cause = f"{name} runs at {float(clock / MEGA):g} MHz, but grade {grade} allows {highest // MEGA} MHz."
            fix = "Lower the clock and widen the PLIO, or choose a faster speed_grade."
            program.problems.append(Problem("resources", cause, fix, name, scenario.where(section, name, "clock")))
        if dtype.bytes * 8 > terminal.width:
            cause = f"{name} is {terminal.width} bits wide, less than one {dtype.name} sample."
            fix = "Set width: 64 or 128."
            program.problems.append(Problem("resources", cause, fix, name, scenario.where(section, name, "width")))
    interval = None
    if terminal.sample_rate:
        instances = terminal.instances if isinstance(terminal, Source) else 1
        beats_per_second = terminal.sample_rate * instances * dtype.bytes / (beat_words * WORD_BYTES)
        edges_per_second = program.clock / period if terminal.interface == "gmio" else clock
        interval = exact(edges_per_second / beats_per_second)
    stall = (terminal.stall.every, terminal.stall.cycles) if isinstance(terminal, Sink) and terminal.stall else (0, 0)
    return Pace(beat_words, period, interval, terminal.fifo_depth, stall)
