"""A latency that meets its limit by less than the model's validated error cannot be said to meet it."""

from collections.abc import Iterator
from fractions import Fraction

from aiesim.checks.expectations import Expected
from aiesim.checks.figures import latency
from aiesim.checks.result import Check
from aiesim.engine.events import Recording
from aiesim.errors import Problem
from aiesim.machine.program import Machine
from aiesim.phrases import apart, duration

_FIX = "Lower the latency, raise max_latency, or state a smaller latency_error if you have measured this design."


def latency_doubts(machine: Machine, recording: Recording, expected: dict[str, list[Expected]]) -> Iterator[Check]:
    share, cycles = machine.device.latency_error
    for graph, own in expected.items():
        for one in own:
            if (most := one.stated.max_latency) is not None and one.sink:
                simulated = latency(one, recording.graphs[graph]).cycles / machine.clock
                if (error := one.stated.latency_error) is None:
                    error = simulated * Fraction(share) + cycles / machine.clock
                if simulated + error > most:
                    has, limit = apart(simulated, most, duration, 4)
                    cause = (
                        f"the latency at {one.at} reaches {has}, which is within the model's error of "
                        f"{duration(error, 3)} of the {limit} that is allowed."
                    )
                    yield Check.undecided(Problem("latency", cause, _FIX, one.at, one.where))
