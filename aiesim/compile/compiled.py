"""What a front end gives: the machine program, or the reasons why the hardware cannot run the design."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from aiesim.compile.usage import TileUse, tile_uses
from aiesim.device.model import Device
from aiesim.errors import Problem
from aiesim.machine.conditions import Conditions
from aiesim.machine.program import Machine


@dataclass(frozen=True)
class Compiled:
    device: Device
    clock: Fraction
    conditions: Conditions  # as the design states them
    machine: Machine | None = None  # None if there are `problems`, or if a search gave up
    problems: tuple[Problem, ...] = ()  # each makes the design illegal
    undecided: tuple[Problem, ...] = ()  # each keeps it from passing, and makes the verdict unknown
    warnings: tuple[Problem, ...] = ()
    caveats: tuple[str, ...] = ()  # sentences for the verdict line, such as that AMD's compiler may object
    tightest: Machine | None = None  # with the least buffering that the pins allow, if less could make it deadlock

    @cached_property
    def tiles(self) -> tuple[TileUse, ...]:
        return tile_uses(self.machine) if self.machine else ()
