"""What a run that never ends comes to."""

from aiesim.engine.events import Recording
from aiesim.engine.options import Options
from aiesim.engine.simulate import simulate
from aiesim.machine.conditions import Conditions
from aiesim.machine.program import Machine


def run_for_ever(machine: Machine, conditions: Conditions, options: Options) -> Recording:
    return simulate(machine, conditions, options)
