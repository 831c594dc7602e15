"""Whether a graph stops depends on how much its streams hold. AMD's routes may hold less than those found here."""

from dataclasses import replace
from typing import NamedTuple

from aiesim.diagnose.conditions.sampling import open_ranges
from aiesim.diagnose.conditions.variation import Variation
from aiesim.diagnose.design import Design
from aiesim.engine.events import Recording
from aiesim.engine.options import Options
from aiesim.engine.simulate import simulate
from aiesim.machine.delays import route_fifo
from aiesim.scenario.documents import read_documents, read_settings


class Tightest(NamedTuple):
    """The design on the shortest routes that its pins allow, with the smallest FIFOs that the device may have."""

    design: Design
    recording: Recording
    witness: list[str]


def tightest(design: Design) -> Tightest | None:
    """None where no two paths meet, since a full stream then only waits for a consumer that can go on."""
    machine, stated = design.compiled.tightest, design.compiled.conditions
    if machine is None and design.scenario.routes != "shortest":
        return None
    machine = machine or design.machine

    def shrinks(name: str, value: int) -> bool:
        timing = replace(stated.timing, **{name: value})
        return any(
            route_fifo(link, machine, timing).capacity < route_fifo(link, machine, stated.timing).capacity
            for link in machine.links
        )

    ranges = open_ranges(machine, design.scenario)
    least = Variation({name: harsh for name, (_, harsh) in ranges.items() if shrinks(name, harsh)})
    witness = ["routes=shortest", *least.settings(design.scenario, machine)]
    compiled = replace(design.compiled, machine=machine, conditions=least.conditions(stated), tightest=None)
    documents = (design.documents or read_documents(design.scenario)) + read_settings(witness)
    recording = simulate(machine, compiled.conditions, Options(rates_only=True))
    return Tightest(replace(design, compiled=compiled, documents=documents), recording, witness)
