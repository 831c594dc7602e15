"""External memory, which serves the bursts of all interface channels one after another."""

from typing import Any

from numba import uint64

from aiesim.engine.counts import NEVER
from aiesim.engine.stepper.jit import inline
from aiesim.engine.stepper.links import wake
from aiesim.engine.stepper.records import BLOCKED, COST_BITS, PART_BITS


@inline
def serve_bursts(s: Any, requests: int, cycle: int) -> Any:
    """Serves those of this cycle's requests that are for it, lowest port first. Returns how many others are left."""
    shared, left = s.shared[0], uint64(0)
    for place in range(requests):
        if s.ports[s.requests[place]].banked:
            s.requests[left] = s.requests[place]
            left += uint64(1)
    if left == requests:
        return left
    if shared.memory_free < cycle:
        shared.memory_free, shared.memory_part = cycle, 0
    for index in range(len(s.ports)):
        port = s.ports[index]
        if port.due == cycle and not port.banked:
            port.credit = min(shared.burst_words, port.left)
            parts = shared.memory_part - (-port.credit * port.memory_cost >> (COST_BITS - PART_BITS))
            shared.memory_free += parts >> PART_BITS
            shared.memory_part = parts & ((1 << PART_BITS) - 1)
            port.ready = max(cycle, shared.memory_free - shared.ahead_cycles)
            port.due, port.state = NEVER, BLOCKED
            wake(s, index)
    return left
