"""The clocks that a scenario states, and those that its device allows."""

from fractions import Fraction
from typing import NamedTuple

from aiesim.device.model import Device
from aiesim.scenario.model import Scenario

MEGA = 10**6


class Grade(NamedTuple):
    """A speed grade, with its highest clocks in hertz."""

    name: str
    array: int
    pl: int


def highest_clocks(scenario: Scenario, device: Device) -> Grade:
    name = scenario.speed_grade or device.default_speed_grade
    array, pl = device.speed_grades[name]
    return Grade(name, array * MEGA, pl * MEGA)


def array_clock(scenario: Scenario, device: Device) -> Fraction:
    if scenario.aie_clock:
        return scenario.aie_clock
    if device.default_clock_mhz and scenario.speed_grade is None:
        return Fraction(device.default_clock_mhz * MEGA)
    return Fraction(highest_clocks(scenario, device).array)


def pl_clock(stated: Fraction | None, array: Fraction) -> Fraction:
    """A PLIO's clock. ADF's default is a quarter of the array's."""
    return stated or array / 4
