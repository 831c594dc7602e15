"""Lays an island out as the stepper's records, with every job that its processes can post."""

import math
from collections.abc import Collection
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aiesim.engine.counts import NEVER
from aiesim.engine.stepper import records
from aiesim.engine.stepper.accesses import AccessTables
from aiesim.engine.stepper.limits import require_short_burst, require_short_rests
from aiesim.engine.stepper.paces import Rest, set_clock
from aiesim.engine.stepper.tiles import TileArbiters
from aiesim.machine.conditions import Conditions
from aiesim.machine.core import Core, Step
from aiesim.machine.delays import StepCost, route_fifo, step_costs
from aiesim.machine.dma import Bd, Channel
from aiesim.machine.interface import PlPort
from aiesim.machine.packets import Arbiter, Branch, Packet
from aiesim.machine.program import Machine, packets_at_arbiters, uses_external_memory
from aiesim.machine.routes import Route

_SPARE_WORDS = 8  # a lazy port is woken while its peer can still make its largest move


class Job(NamedTuple):
    port: int
    first_row: int = 0
    end_row: int = 0
    words: int = 0
    cycles: int = 0
    memory_cost: int = 0


class Share(NamedTuple):
    end: int
    words: int
    output: bool
    beats: int


class ArbiterJobs(NamedTuple):
    watch: list[int]  # by input
    forward: dict[tuple[int, Packet], list[int]]  # by input and packet: the header, and then the rest


class StepperLayout:
    def __init__(self, machine: Machine, conditions: Conditions, logged: Collection[str]) -> None:
        self.machine, self.conditions, self.device = machine, conditions, machine.device
        self.tiles = TileArbiters(machine)
        external = [name for name, actor in machine.actor.items() if uses_external_memory(actor)]
        names = dict.fromkeys([*(channel.name for channel in self.tiles.channels), *external, *machine.actor])
        self.port = {name: index for index, name in enumerate(names)}
        # A source's links are adjacent.
        self.routes = sorted(machine.links, key=lambda route: self.port[machine.owner[route.source]])
        self.fifos = [route_fifo(route, machine, conditions.timing) for route in self.routes]
        self._ends: dict[str, list[int]] = {}
        for number, route in enumerate(self.routes):
            self._ends.setdefault(route.source, []).append(2 * number)
            self._ends.setdefault(route.target, []).append(2 * number + 1)

        self.pl_jobs: dict[str, int] = {}
        self.bd_jobs: dict[str, list[list[int]]] = {}  # by BD, and by the value of its iteration counter
        self.step_jobs: dict[Step, int] = {}  # of the steps that use streams
        self.arbiters: dict[str, ArbiterJobs] = {}
        self.costs: dict[Step, StepCost] = {}
        self._jobs: dict[Job, int] = {}
        self._tables = AccessTables(machine, self.tiles)
        self._shares: list[Share] = []
        self._rests: list[Rest] = []
        self._port_count = len(self.port)  # and then a watcher for each input of an arbiter
        state, log_words = records.blank_state(len(self.port) + sum(len(a.inputs) for a in machine.arbiters)), 0
        packets = packets_at_arbiters(machine)
        for name in ("overrun_at", "edge"):
            state.ports[name] = NEVER
        state.ports["log"] = state.ports["log_start"] = -1
        state.ports["granted"] = records.NO_GRANT
        for name, index in self.port.items():
            actor, port = machine.actor[name], state.ports[index]
            if isinstance(actor, Core):
                self._core(actor, port)
            elif isinstance(actor, Arbiter):
                self._arbiter(actor, packets, state.ports)
            else:
                self._port(actor, port)
                if name in logged:
                    port["log_start"] = log_words
                    log_words += max((job.words for job in self._jobs if job.port == index), default=0)
        self.jobs = list(self._jobs)
        self._find_rivals(state.ports)
        state.shared["external_ports"] = len(external)
        self.state = self._filled(state, log_words)

    def _job(self, job: Job) -> int:
        return self._jobs.setdefault(job, len(self._jobs))

    def _port(self, actor: PlPort | Channel, port: Any) -> None:
        ends, sends = self._ends[actor.name], actor.sends
        port["sends"], port["end"], port["branches"] = sends, ends[0], len(ends) - 1
        if isinstance(actor, PlPort):
            require_short_rests(actor)
        if actor.pace:
            set_clock(port, actor.pace, sends, self.conditions.starts.get(actor.name, 0), self._rests)
            port["slot"] = 0 if sends else NEVER
        if isinstance(actor, PlPort):
            self.pl_jobs[actor.name] = self._clocked_job(actor, actor.words, actor.memory_cycles)
        else:
            self._channel(actor, port)
        if len(ends) == 1 and not uses_external_memory(actor):
            port["patience"] = self.fifos[ends[0] // 2].capacity - _SPARE_WORDS

    def _channel(self, channel: Channel, port: Any) -> None:
        device, timing = self.device, self.conditions.timing
        self.bd_jobs[channel.name] = [
            [self._bd_job(channel, bd, counter) for counter in range(bd.addressing.iteration_wrap)]
            for bd in channel.bds
        ]
        if channel.pace:
            return
        gap = timing.memory_gap_cycles if channel.tile == "memory" else timing.compute_gap_cycles
        port["kind"], port["gap"] = records.CHANNEL, gap * device.stream_words
        fifo_words = max(timing.dma_fifo_words, device.bank_words)
        if channel.writes:
            port["memory_leads"], port["memory_trails"] = 1, fifo_words
        else:
            port["memory_leads"] = fifo_words - device.stream_words + 1
        if channel.tile == "memory":
            port["requester"], port["tag"] = self.tiles.requester(channel), self.tiles.tag(channel)

    def _bd_job(self, channel: Channel, bd: Bd, counter: int) -> int:
        if channel.pace or not bd.words:
            return self._clocked_job(channel, bd.words, bd.memory_cycles)
        return self._job(Job(self.port[channel.name], *self._tables.rows(channel, bd, counter), words=bd.words))

    def _clocked_job(self, actor: PlPort | Channel, words: int, memory_cycles: Fraction) -> int:
        require_short_burst(actor, memory_cycles * min(words, self.conditions.timing.external_burst_words))
        cost = math.ceil(memory_cycles * (1 << records.COST_BITS))
        return self._job(Job(self.port[actor.name], words=words, memory_cost=cost))

    def _find_rivals(self, ports: NDArray[Any]) -> None:
        """Only channels that can meet at a bank, or at an interface to a neighbour, need arbitration."""
        for port, wait in zip(ports, self._tables.longest_waits(), strict=False):
            if self.conditions.slowest_banks:
                port["bank_wait"] = wait
            elif wait:
                port["banked"], port["patience"] = 1, 0

    def _core(self, core: Core, port: Any) -> None:
        port["kind"], port["slot"] = records.CORE, NEVER
        outputs = {stream.name: stream.output for stream in core.ports if stream.kind != "buffer"}
        costs = step_costs(core, self.device, self.conditions)
        self.costs |= costs
        for step, cost in costs.items():
            if cost.beats:
                first = len(self._shares)
                streams = [move for move in step.moves if move.port in outputs]
                for move in sorted(streams, key=lambda move: outputs[move.port]):
                    for end in self._ends[move.port]:
                        self._shares.append(Share(end, move.words, outputs[move.port], cost.beats))
                job = Job(self.port[core.name], first, len(self._shares), cycles=cost.body)
                self.step_jobs[step] = self._job(job)

    def _arbiter(self, arbiter: Arbiter, packets: dict[Route, set[Packet]], ports: NDArray[Any]) -> None:
        def job(port: int, route: Route, words: int, branches: list[Branch]) -> int:
            first, beats = len(self._shares), -(-words // self.device.stream_words)
            self._shares.append(Share(2 * self.routes.index(route) + 1, words, False, beats))
            self._shares += [Share(2 * self.routes.index(branch.route), words, True, beats) for branch in branches]
            return self._job(Job(port, first, len(self._shares), cycles=beats))

        port, watchers = self.port[arbiter.name], range(self._port_count, self._port_count + len(arbiter.inputs))
        self._port_count = watchers.stop
        ports["kind"][port], ports["kind"][watchers] = records.CORE, records.WATCHER
        ports["slot"][[port, *watchers]] = NEVER
        jobs = self.arbiters[arbiter.name] = ArbiterJobs([], {})
        for place, (route, watcher) in enumerate(zip(arbiter.inputs, watchers, strict=True)):
            jobs.watch.append(job(watcher, route, 1, []))
            for packet in packets[route]:
                branches = [branch for branch in arbiter.outputs if packet.id in branch.ids]
                jobs.forward[place, packet] = [job(port, route, 1, [b for b in branches if not b.drop_header])]
                if packet.words > 1:
                    jobs.forward[place, packet].append(job(port, route, packet.words - 1, branches))

    def _filled(self, state: records.State, log_words: int) -> records.State:
        shared, timing = state.shared, self.conditions.timing
        shared["shift"], shared["spills"] = self.device.stream_words.bit_length() - 1, self.tiles.spills
        shared["burst_words"], shared["ahead_cycles"] = timing.external_burst_words, timing.external_ahead_cycles
        shared["next_access"] = shared["next_burst"] = NEVER
        sizes = np.array([1 << (fifo.capacity - 1).bit_length() for fifo in self.fifos], np.int64)
        ends = np.zeros(2 * len(sizes), records.END)
        ends["port"] = [self.port[self.machine.owner[end]] for r in self.routes for end in (r.source, r.target)]
        ends["ring"], ends["mask"] = np.repeat(np.cumsum(sizes) - sizes, 2), np.repeat(sizes - 1, 2)
        ends["lead"][::2] = [fifo.capacity for fifo in self.fifos]
        ends["latency"] = [cycles for fifo in self.fifos for cycles in (fifo.latency, 1)]
        ends["peer_needs"] = ends["peer_wakes"] = NEVER
        return state._replace(
            ends=ends,
            dues=np.full(len(self.tiles.channels), NEVER, np.int64),
            arbiters=self.tiles.arbiters(),
            accesses=self._tables.joined(),
            shares=np.array(self._shares, records.SHARE),
            rests=np.array(self._rests, records.REST),
            jobs=np.array(self.jobs, records.JOB),
            ring=np.zeros(int(sizes.sum()), np.int64),
            log=np.zeros(log_words, np.int64),
            collisions=np.zeros((len(self.tiles.channels), records.TAGS), np.int64),
        )
