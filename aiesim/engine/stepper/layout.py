"""Lays an island out as the stepper's records, with every job that its processes can post."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aiesim.engine.counts import NEVER
from aiesim.engine.stepper import records
from aiesim.engine.stepper.accesses import accesses
from aiesim.engine.stepper.clocks import Rest, set_clock
from aiesim.engine.stepper.records import NO_BANK
from aiesim.machine.conditions import Conditions
from aiesim.machine.core import Core, Step
from aiesim.machine.delays import StepCost, reaches_neighbour, route_fifo, step_costs
from aiesim.machine.dma import Bd, Channel
from aiesim.machine.interface import PlPort
from aiesim.machine.memory import Site
from aiesim.machine.packets import Arbiter, Branch, Packet
from aiesim.machine.program import Machine, packets_at_arbiters, uses_external_memory
from aiesim.machine.routes import Route

_GATES = 4  # for each tile: reads and writes, to the west and to the east


class Job(NamedTuple):
    port: int
    first_row: int = 0
    end_row: int = 0
    words: int = 0
    cycles: int = 0
    memory_cost: int = 0


class Share(NamedTuple):
    link: int
    words: int
    output: bool
    beats: int


class ArbiterJobs(NamedTuple):
    watchers: range  # their ports, by input
    watch: list[int]  # by input
    forward: dict[tuple[int, Packet], list[int]]  # by input and packet: the header, and then the rest


def _cost(memory_cycles: Fraction) -> int:
    return math.ceil(memory_cycles * (1 << records.COST_BITS))


class StepperLayout:
    def __init__(self, machine: Machine, conditions: Conditions, logged: Collection[str]) -> None:
        self.machine, self.conditions, self.device = machine, conditions, machine.device
        self.banked = sorted((c for c in machine.channels if c.tile == "memory"), key=lambda channel: channel.writes)
        external = [name for name, actor in machine.actor.items() if uses_external_memory(actor)]
        names = dict.fromkeys([*(channel.name for channel in self.banked), *external, *machine.actor])
        self.port = {name: index for index, name in enumerate(names)}
        columns = [channel.site.column for channel in self.banked if channel.site]
        self.first_column = min(columns, default=0) - 1
        self.columns = max(columns, default=0) + 2 - self.first_column
        self.tiles = self.columns * self.device.memory_rows
        # A source's links are adjacent.
        self.routes = sorted(machine.links, key=lambda route: self.port[machine.owner[route.source]])
        self.links_of: dict[str, list[int]] = {}
        for index, route in enumerate(self.routes):
            for end in (route.source, route.target):
                self.links_of.setdefault(end, []).append(index)

        self.pl_jobs: dict[str, int] = {}
        self.bd_jobs: dict[str, list[list[int]]] = {}  # by BD, and by the value of its iteration counter
        self.step_jobs: dict[Step, int] = {}  # of the steps that use streams
        self.arbiters: dict[str, ArbiterJobs] = {}
        self.costs: dict[Step, StepCost] = {}
        self._jobs: dict[Job, int] = {}
        self._tables: list[NDArray[Any]] = [np.zeros(1, records.ACCESS)]
        self._rows: dict[object, tuple[int, int]] = {}
        self._row_count = 1
        self._banks: dict[int, set[int]] = {0: set()}  # that a table uses, by its first row
        self._shares: list[Share] = []
        self._rests: list[Rest] = []
        self._port_count = len(self.port)  # and then a watcher for each input of an arbiter
        state, log_words = records.blank_state(len(self.port) + sum(len(a.inputs) for a in machine.arbiters)), 0
        packets = packets_at_arbiters(machine)
        for name in ("overrun_at", "edge"):
            state.ports[name] = NEVER
        state.ports["log"] = state.ports["log_start"] = -1
        for name, index in self.port.items():
            actor, port = machine.actor[name], state.ports[index]
            if isinstance(actor, Core):
                self._core(actor, port)
                continue
            if isinstance(actor, Arbiter):
                self._arbiter(actor, packets, state.ports)
                continue
            self._port(actor, port)
            if name in logged:
                port["log_start"] = log_words
                log_words += max((job.words for job in self._jobs if job.port == index), default=0)
        self.jobs = list(self._jobs)
        self._find_rivals(state.ports)
        state.shared["contenders"] = len(self.banked) + len(external)
        self.state = self._filled(state, log_words)

    def tile(self, site: Site) -> int:
        return (site.row - 1) * self.columns + site.column - self.first_column

    def site(self, tile: int) -> Site:
        row, column = divmod(tile, self.columns)
        return Site(self.first_column + column, row + 1)

    def rank(self, channel: Channel) -> int:
        assert channel.number is not None
        return channel.writes * self.device.memory.channels + channel.number

    def tag(self, channel: Channel) -> int:
        assert channel.site
        return (channel.site.column * 2 * self.device.memory.channels + self.rank(channel)) % records.TAGS

    def _job(self, job: Job) -> int:
        return self._jobs.setdefault(job, len(self._jobs))

    def _port(self, actor: PlPort | Channel, port: Any) -> None:
        links, index = self.links_of[actor.name], self.port[actor.name]
        sends = actor.sends if isinstance(actor, PlPort) else not actor.writes
        port["first_link"], port["end_link"], port["broadcast"] = links[0], links[-1] + 1, len(links) > 1
        if actor.pace:
            set_clock(port, actor.pace, sends, self.conditions.starts.get(actor.name, 0), self._rests)
            port["slot"] = 0 if sends else NEVER
        if isinstance(actor, PlPort):
            self.pl_jobs[actor.name] = self._job(Job(index, words=actor.words, memory_cost=_cost(actor.memory_cycles)))
        else:
            self._channel(actor, port)
        port["lazy"] = len(links) == 1 and not uses_external_memory(actor)

    def _channel(self, channel: Channel, port: Any) -> None:
        device, timing = self.device, self.conditions.timing
        spills = reaches_neighbour(channel, self.machine)
        self.bd_jobs[channel.name] = [
            [self._bd_job(channel, bd, counter, spills) for counter in range(bd.addressing.iteration_wrap)]
            for bd in channel.bds
        ]
        if channel.pace:
            return
        port["kind"] = records.S2MM if channel.writes else records.MM2S
        gap = timing.memory_gap_cycles if channel.tile == "memory" else timing.compute_gap_cycles
        port["gap"] = gap * device.stream_words
        if channel.tile == "memory":
            assert channel.site
            tile = self.tile(channel.site)
            port["first_bank"], port["tag"] = tile * device.banks, self.tag(channel)
            port["rank"] = port["bank_rank"] = self.rank(channel)
            if spills:
                port["gate"] = self.tiles * device.banks + tile * _GATES + 2 * channel.writes

    def _bd_job(self, channel: Channel, bd: Bd, counter: int, spills: bool) -> int:
        device, addressing, buffer = self.device, bd.addressing, self.machine.buffer[bd.buffer]
        port, size = self.port[channel.name], device.memory.memory_words
        if channel.pace or not bd.words:
            return self._job(Job(port, words=bd.words, memory_cost=_cost(bd.memory_cycles)))
        origin, tile = buffer.address + addressing.base + counter * addressing.iteration_step, None
        if channel.tile == "memory":
            assert channel.site and buffer.site
            origin, tile = origin + (buffer.site.column - channel.site.column) * size, self.tile(channel.site)
        if tile is None or not (buffer.linear or spills):
            origin %= device.banks * device.bank_words  # the banks repeat, so such runs share a table
        key = (replace(addressing, base=0), origin, buffer.linear, tile, bd.words)
        if key not in self._rows:
            banks = 0 if tile is None else device.banks
            # Counted from the western neighbour, so that no address is negative.
            table = accesses(key[0], origin + size, device.bank_words, banks, size, buffer.linear).copy()
            if tile is not None:
                banked = table["bank"] != NO_BANK
                table["bank"][banked] = table["bank"][banked].astype(np.int64) + (tile - 1) * banks
            if bd.packet_id is not None:
                table = np.concatenate([np.array([(NO_BANK, 1)], records.ACCESS), table])
            self._tables.append(table)
            self._banks[self._row_count] = set(np.flatnonzero(np.bincount(table["bank"])[:NO_BANK]).tolist())
            self._rows[key] = self._row_count, self._row_count + len(table)
            self._row_count += len(table)
        return self._job(Job(port, *self._rows[key], words=bd.words))

    def _find_rivals(self, ports: NDArray[Any]) -> None:
        """Only channels that can meet at a bank, or at an interface to a neighbour, need arbitration."""
        banks = [
            set[int]().union(*(self._banks[self.jobs[job].first_row] for bd in self.bd_jobs[c.name] for job in bd))
            for c in self.banked
        ]
        at_bank = Counter(bank for used in banks for bank in used)
        at_gate = Counter(gates := ports["gate"][: len(banks)].tolist())
        for port, used, gate in zip(ports, banks, gates, strict=False):
            wait = max(map(at_bank.__getitem__, used), default=1) * (at_gate[gate] if gate else 1) - 1
            if self.conditions.slowest_banks:
                port["bank_wait"] = wait
            elif wait:
                port["banked"], port["lazy"] = 1, 0

    def _core(self, core: Core, port: Any) -> None:
        port["kind"], port["slot"] = records.CORE, NEVER
        outputs = {stream.name: stream.output for stream in core.ports if stream.kind != "buffer"}
        costs = step_costs(core, self.device, self.conditions)
        self.costs |= costs
        for step, cost in costs.items():
            if cost.beats:
                first = len(self._shares)
                for move in step.moves:
                    for link in self.links_of[move.port] if move.port in outputs else ():
                        self._shares.append(Share(link, move.words, outputs[move.port], cost.beats))
                job = Job(self.port[core.name], first, len(self._shares), cycles=cost.body)
                self.step_jobs[step] = self._job(job)

    def _arbiter(self, arbiter: Arbiter, packets: dict[Route, set[Packet]], ports: NDArray[Any]) -> None:
        def job(port: int, route: Route, words: int, branches: list[Branch]) -> int:
            first, beats = len(self._shares), -(-words // self.device.stream_words)
            self._shares.append(Share(self.routes.index(route), words, False, beats))
            self._shares += [Share(self.routes.index(branch.route), words, True, beats) for branch in branches]
            return self._job(Job(port, first, len(self._shares), cycles=beats))

        port, watchers = self.port[arbiter.name], range(self._port_count, self._port_count + len(arbiter.inputs))
        self._port_count = watchers.stop
        ports["kind"][port], ports["kind"][watchers] = records.CORE, records.WATCHER
        ports["slot"][[port, *watchers]] = NEVER
        jobs = self.arbiters[arbiter.name] = ArbiterJobs(watchers, [], {})
        for place, (route, watcher) in enumerate(zip(arbiter.inputs, watchers, strict=True)):
            jobs.watch.append(job(watcher, route, 1, []))
            for packet in packets[route]:
                branches = [branch for branch in arbiter.outputs if packet.id in branch.ids]
                jobs.forward[place, packet] = [job(port, route, 1, [b for b in branches if not b.drop_header])]
                if packet.words > 1:
                    jobs.forward[place, packet].append(job(port, route, packet.words - 1, branches))

    def _filled(self, state: records.State, log_words: int) -> records.State:
        device, machine, shared = self.device, self.machine, state.shared
        shared["shift"], shared["banks"] = device.stream_words.bit_length() - 1, device.banks
        shared["fifo_words"] = max(self.conditions.timing.dma_fifo_words, device.bank_words)
        shared["spills"], shared["soonest"] = state.ports["gate"].any(), NEVER
        if any(job.memory_cost for job in self.jobs):
            timing = self.conditions.timing
            shared["burst_words"], shared["ahead_cycles"] = timing.external_burst_words, timing.external_ahead_cycles
        fifos = [route_fifo(route, machine, self.conditions.timing) for route in self.routes]
        sizes = np.array([1 << (fifo.capacity - 1).bit_length() for fifo in fifos], np.int64)
        links = np.zeros(len(fifos), records.LINK)
        links["producer"] = [self.port[machine.owner[route.source]] for route in self.routes]
        links["consumer"] = [self.port[machine.owner[route.target]] for route in self.routes]
        links["latency"], links["capacity"] = [fifo.latency for fifo in fifos], [fifo.capacity for fifo in fifos]
        links["ring"], links["mask"] = np.cumsum(sizes) - sizes, sizes - 1
        for name in ("consumer_needs", "consumer_wakes", "producer_needs", "producer_wakes"):
            links[name] = NEVER
        arbiters = np.zeros(self.tiles * (device.banks + _GATES), records.ARBITER)
        arbiters["last"] = records.RANKS - 1
        return state._replace(
            links=links,
            requests=np.zeros(int(shared["contenders"][0]) // 64 + 1, np.uint64),
            arbiters=arbiters,
            accesses=np.concatenate(self._tables),
            shares=np.array(self._shares, records.SHARE),
            rests=np.array(self._rests, records.REST),
            jobs=np.array(self.jobs, records.JOB),
            ring=np.zeros(int(sizes.sum()), np.int64),
            log=np.zeros(log_words, np.int64),
            collisions=np.zeros((len(self.banked), records.TAGS), np.int64),
        )
