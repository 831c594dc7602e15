"""Explains each deadlock: the chain of waits, what is too small, and the changes that clear it."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from aiesim.checks.buffers import BufferUse, block_words, buffer_uses
from aiesim.checks.result import Check, Fix
from aiesim.checks.verdict import assumed_ports
from aiesim.diagnose.deadlock.shortage import Shortage, find_shortage, halt_of
from aiesim.diagnose.deadlock.tightest import Tightest
from aiesim.diagnose.deadlock.waits import chain_of_waits, describe, is_cascade
from aiesim.diagnose.design import Design
from aiesim.diagnose.overlays import deeper_fifo, more_copies, own_read_ports, together
from aiesim.diagnose.what_if import graph_alone
from aiesim.engine.events import Halt, Recording, Wait
from aiesim.engine.islands import signature
from aiesim.errors import Problem
from aiesim.machine.delays import route_fifo
from aiesim.machine.dma import Channel
from aiesim.machine.program import Machine
from aiesim.machine.routes import Route
from aiesim.phrases import listed

_CASCADE = (
    "A cascade cannot have a FIFO. Make it a stream or a buffer, or the other path's blocks smaller. "
    "If the kernel releases a buffer before it writes the cascade, give that port hold: 0."
)
_LOOP = (
    "No FIFO within the limit clears it. A loop needs data to start with: give a buffer on it initial_fills, or state "
    "in `steps` that a kernel writes before it waits for the reply."
)
_HIDDEN = (
    "This happens on the shortest routes that the pins allow, with the smallest FIFOs that the device may have. "
    "The routes that aiesim found hold enough words to hide it, but AMD's compiler may choose others."
)
_NO_FIT = "The device has no room for that. Hold the data in a shared buffer, or make the other path's blocks smaller."


def _failed_check(machine: Machine, halt: Halt, advice: Sequence[str]) -> Check:
    steps = describe(machine, halt, chain_of_waits(machine, halt))
    lines = [f"deadlock: no word moves after cycle {halt.cycle:,}."]
    lines += [f"{number}. {step.sentence}" for number, step in enumerate(steps, 1)]
    nodes = tuple(dict.fromkeys(step.node for step in steps))
    return Check("deadlock", steps[0].name, False, "\n".join([*lines, *advice]), nodes=nodes, waits=steps)


def explain_deadlocks(stated: Design, nominal: Recording, tight: Tightest | None) -> list[Check]:
    """The chain of waits is that of the nominal run, if that stops. The changes must clear the tightest one too."""
    halted = {name for name, record in nominal.graphs.items() if record.halt}
    design, recording = stated, nominal
    if tight and all(tight.recording.graphs[name].halt for name in halted):
        design, recording = tight.design, tight.recording
    machine, conditions = design.machine, design.compiled.conditions
    stuck: list[_Stuck] = []
    solved: dict[object, _Stuck] = {}
    for graph in machine.graphs:
        if halt := recording.graphs[graph.name].halt:
            alone = graph_alone(machine, graph)
            like = solved.get(key := signature(alone, conditions))
            shortage = like.shortage.renamed(like.alone, alone) if like else find_shortage(design, alone, halt)
            stuck.append(_Stuck(design, alone, halt, shortage))
            solved.setdefault(key, stuck[-1])
    # Buffers come first, since AIE-ML has only short FIFOs.
    for propose in (_Stuck.own_ports, _Stuck.copies, _Stuck.fifos):
        _keep_what_clears(design, stuck, propose)
    checks = []
    for one in stuck:
        seen = nominal.graphs[one.alone.graphs[0].name].halt
        check = one.check(stated.machine, seen) if seen else one.check(one.alone, one.halt, _HIDDEN)
        checks.append(_if_assumed(check, stated, (seen or one.halt).waits))
    return checks


def _if_assumed(check: Check, design: Design, waits: Mapping[str, Wait]) -> Check:
    """A deadlock that rests on what an import guessed may be none."""
    chain, kernels = [waits[step.actor] for step in check.waits], design.scenario.kernels
    ports = {port for wait in chain for port in (wait.route or (wait.acquire.port if wait.acquire else "",))}
    guessed = [port for port in assumed_ports(design.scenario) if port in ports]
    ordered = [wait.routine for wait in chain if wait.routine and kernels[wait.routine].assumed_order]
    if not guessed and not ordered:
        return check
    cause = f"it deadlocks, but perhaps only because of what the import assumed of {listed([*guessed, *ordered], 4)}."
    keys = [f"size, or every and hold, for {listed(guessed, 4)}"] if guessed else []
    keys += [f"steps for {listed(ordered, 4)}"] if ordered else []
    return replace(check, decided=False, message=f"{cause}\nState {'; and '.join(keys)}.\n{check.message}")


class _Copies(NamedTuple):
    """How many a buffer needs."""

    buffer: BufferUse
    block_words: int
    needed: int


@dataclass
class _Stuck:
    design: Design
    alone: Machine
    halt: Halt
    shortage: Shortage
    fixes: list[Fix] = field(default_factory=list)  # each compiles, and clears the deadlock

    @cached_property
    def buffers(self) -> dict[str, BufferUse]:
        return buffer_uses(self.alone, self.alone.graphs[0])

    @cached_property
    def routes(self) -> list[Route]:
        """Those that hold too little."""
        return [route for route in self.alone.routes if route.target in self.shortage.words]

    def check(self, machine: Machine, halt: Halt, *remarks: str) -> Check:
        advice = [str(problem) for problem in self._shortages()]
        if self.fixes:
            text = "; or ".join(fix.why for fix in self.fixes)
            advice.append(f"{text[0].upper()}{text[1:]}.")
        elif self.shortage:
            advice.append(_NO_FIT)
        else:
            chain = chain_of_waits(self.alone, self.halt)
            advice.append(_CASCADE if any(w.reason == "full" and is_cascade(self.alone, w) for w in chain) else _LOOP)
        return replace(_failed_check(machine, halt, [*advice, *remarks]), proposals=tuple(self.fixes))

    def _copies_for(self, route: Route) -> _Copies | None:
        """Of the buffer that this stream leads into, those that would do in place of a deeper FIFO."""
        channel = self.alone.end[route.target]
        if not isinstance(channel, Channel):
            return None
        buffer = next(use for use in self.buffers.values() if route.target in use.ports)
        block = block_words(channel) or buffer.first.words
        more = math.ceil((route.fifo_words + self.shortage.words[route.target]) / block)
        return _Copies(buffer, block, buffer.copies + more)

    def _shortages(self) -> Iterator[Problem]:
        def in_blocks(port: str, copies: _Copies, where: str) -> Problem:
            samples = copies.buffer.first.dtype.samples_in(copies.block_words)
            cause = f"{port} needs {copies.needed}, holds {copies.buffer.copies} (blocks of {samples:,} samples)."
            return Problem("deadlock", cause, where=where)

        for route in self.routes:
            if copies := self._copies_for(route):
                yield in_blocks(route.target, copies, route.where)
            else:
                holds = route_fifo(route, self.alone, self.design.compiled.conditions.timing).capacity
                needs = holds + self.shortage.words[route.target]
                cause = f"{route.target} needs {needs:,}, holds {holds:,} (words of FIFO)."
                yield Problem("deadlock", cause, where=route.where)
        for label, needed in self.shortage.copies.items():
            buffer = self.buffers[label]
            yield in_blocks(buffer.readers[0].port, _Copies(buffer, buffer.first.words, needed), buffer.first.where)

    def own_ports(self) -> Fix | None:
        branches, end = Counter(route.source for route in self.alone.routes), self.alone.end
        sources = dict.fromkeys(route.source for route in self.routes if branches[route.source] > 1)
        broadcasts = [name for name in sources if isinstance(port := end[name], Channel) and port.tile == "memory"]
        return own_read_ports(self.design, broadcasts) if broadcasts else None

    def copies(self) -> Fix | None:
        copies = dict(self.shortage.copies)
        for route in self.routes:
            if not (own := self._copies_for(route)):
                return None
            copies[own.buffer.label] = max(own.needed, copies.get(own.buffer.label, 0))
        fixes = [more_copies(self.design, self.buffers[label], count) for label, count in copies.items()]
        return together(fixes) if fixes else None

    def fifos(self) -> Fix | None:
        depths = {(r.source, r.target): r.fifo_words + self.shortage.words[r.target] for r in self.routes}
        for label, copies in self.shortage.copies.items():
            # A FIFO joins the kernels by DMA, which gives each of them a buffer of its own.
            buffer = self.buffers[label]
            words = max(1, (copies - 2 * buffer.copies) * buffer.first.words)
            depths[buffer.writers[0].port, buffer.readers[0].port] = words
        fixes = [deeper_fifo(self.design, *ends, words) for ends, words in depths.items()]
        return replace(together(fixes), why=" and ".join(fix.why for fix in fixes)) if fixes else None


def _keep_what_clears(design: Design, stuck: list[_Stuck], propose: Callable[[_Stuck], Fix | None]) -> None:
    """Tries one kind of change on all the graphs at once, since it has to fit them all."""
    proposed = [(one, fix) for one in stuck if (fix := propose(one))]
    amended = design.amended(together(fix for _, fix in proposed).overlay) if proposed else None
    if not amended:
        return
    machine, conditions = amended.machine, amended.compiled.conditions
    runs: dict[object, bool] = {}
    for one, fix in proposed:
        alone = graph_alone(machine, machine.graph_of[one.alone.graphs[0].actors[0]])
        if (key := signature(alone, conditions)) not in runs:
            runs[key] = not halt_of(alone, conditions)
        if runs[key]:
            one.fixes.append(fix)
