"""External memory, which serves the bursts of all interface channels one after another."""

from typing import Any

from aiesim.engine.counts import NEVER
from aiesim.engine.stepper.jit import inline
from aiesim.engine.stepper.links import wake
from aiesim.engine.stepper.records import BLOCKED, COST_BITS, DUE, PART_BITS


@inline
def ask_for_burst(s: Any, port: Any, cycle: int) -> None:
    port.state, port.ready = DUE, cycle
    s.shared[0].next_burst = min(s.shared[0].next_burst, cycle)


@inline
def serve_bursts(s: Any) -> None:
    """Those of the earliest cycle, lowest port first."""
    shared = s.shared[0]
    cycle, shared.next_burst = shared.next_burst, NEVER
    for index in range(len(s.dues), len(s.dues) + shared.external_ports):
        port = s.ports[index]
        if port.state == DUE and port.ready == cycle:
            _serve(s, index, cycle)
        elif port.state == DUE:
            shared.next_burst = min(shared.next_burst, port.ready)


@inline
def _serve(s: Any, index: int, cycle: int) -> None:
    shared, port = s.shared[0], s.ports[index]
    if shared.memory_free < cycle:
        shared.memory_free, shared.memory_part = cycle, 0
    port.credit = min(shared.burst_words, port.left)
    parts = shared.memory_part - (-port.credit * port.memory_cost >> (COST_BITS - PART_BITS))
    shared.memory_free += parts >> PART_BITS
    shared.memory_part = parts & ((1 << PART_BITS) - 1)
    port.state, port.ready = BLOCKED, max(cycle, shared.memory_free - shared.ahead_cycles)
    wake(s, index)
