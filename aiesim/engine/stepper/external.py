"""External memory, which serves the bursts of all interface channels one after another."""

from typing import Any

from aiesim.engine.counts import NEVER
from aiesim.engine.stepper.jit import inline
from aiesim.engine.stepper.links import wake
from aiesim.engine.stepper.masks import bit, pop
from aiesim.engine.stepper.records import BLOCKED, COST_BITS, PART_BITS


@inline
def serve_bursts(s: Any, cycle: int, words: int) -> None:
    """Takes its own requests out of those of this cycle, lowest port first."""
    for word in range(words):
        left = s.requests[word]
        while left:
            index, left = pop(word, left)
            if not s.ports[index].banked:
                s.requests[word] ^= bit(index)
                serve(s, index, cycle)


@inline
def serve(s: Any, index: int, cycle: int) -> None:
    shared, port = s.shared[0], s.ports[index]
    if shared.memory_free < cycle:
        shared.memory_free, shared.memory_part = cycle, 0
    port.credit = min(shared.burst_words, port.left)
    parts = shared.memory_part - (-port.credit * port.memory_cost >> (COST_BITS - PART_BITS))
    shared.memory_free += parts >> PART_BITS
    shared.memory_part = parts & ((1 << PART_BITS) - 1)
    port.ready = max(cycle, shared.memory_free - shared.ahead_cycles)
    s.dues[index], port.state = NEVER, BLOCKED
    wake(s, index)
