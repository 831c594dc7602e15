"""Lays an island out as the stepper's records, and works out the jobs that its processes will post."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aiesim.access.descriptor import Addressing
from aiesim.device.dtypes import WORD_BYTES
from aiesim.device.model import Device
from aiesim.engine.datapath import records
from aiesim.engine.datapath.accesses import accesses
from aiesim.engine.datapath.records import NEVER, NO_BANK
from aiesim.mapping.program import Actor, Channel, Core, Island, Kernel, KernelPort, Link, Pace, PlPort, StreamEnd

Job = tuple[int, int, int]  # first, end and amount of a JOB record
_GATES = 4  # for each tile: reads and writes, to the west and to the east


def call_steps(ports: Collection[KernelPort], device: Device) -> int:
    """A core moves one word of a stream, or one beat of a cascade, in a step."""
    beats = [-(-p.words // (device.cascade_words if p.kind == "cascade" else 1)) for p in ports]
    return max(beats, default=0)


def tag(channel: Channel, device: Device) -> int:
    assert channel.memory.site and channel.number is not None
    ranks = 2 * device.memory.channels
    return (
        channel.memory.site.column * ranks + channel.writes * device.memory.channels + channel.number
    ) % records.TAGS


class Layout:
    def __init__(self, island: Island, device: Device, logged: Collection[Actor]) -> None:
        self.device = device
        actors = [actor for graph in island.graphs for actor in graph.actors]
        self.banked = [actor for actor in actors if isinstance(actor, Channel) and actor.memory.site]
        self.port = {actor: index for index, actor in enumerate(dict.fromkeys([*self.banked, *actors]))}
        sites = [channel.memory.site for channel in self.banked if channel.memory.site]
        self.first_column = min((site.column for site in sites), default=0) - 1
        self.columns = max((site.column for site in sites), default=0) + 2 - self.first_column
        self.tiles = self.columns * device.memory_rows
        self.links = [link for graph in island.graphs for link in graph.links]  # a producer's links are adjacent
        self.links_of: dict[StreamEnd, list[int]] = {}
        for index, link in enumerate(self.links):
            for end in (link.producer, link.consumer):
                self.links_of.setdefault(end, []).append(index)

        self.runs: dict[Channel, list[list[Job]]] = {}  # by copy of the buffer
        self.calls: dict[Kernel, dict[tuple[KernelPort, ...], Job]] = {}  # by the streams that the call uses
        self._tables: list[NDArray[Any]] = [np.zeros(1, records.ACCESS)]
        self._table_at: dict[object, tuple[int, int]] = {}
        self._table_end = 1
        self._shares: list[tuple[int, int, bool, int]] = [(0, 0, False, 0)]
        self._log_words = 1
        ports = np.array([self._port(actor, actor in logged) for actor in self.port], records.PORT)
        self.unlike_copies = {c.memory for c, copies in self.runs.items() if any(jobs != copies[0] for jobs in copies)}
        links, ring_words = self._links(island)
        arbiters = np.zeros(self.tiles * (device.banks + _GATES), records.ARBITER)
        arbiters["last"] = records.RANKS - 1
        shared = np.zeros(1, records.SHARED)
        shared["shift"], shared["fifo_words"] = device.stream_words.bit_length() - 1, self._fifo_words()
        shared["banks"], shared["spills"], shared["soonest"] = device.banks, any(site.spills for site in sites), NEVER
        self.state = records.blank_state(len(ports))._replace(
            shared=shared,
            ports=ports,
            links=links,
            arbiters=arbiters,
            accesses=np.concatenate(self._tables),
            shares=np.array(self._shares, records.SHARE),
            ring=np.zeros(ring_words, np.int64),
            log=np.zeros(self._log_words, np.int64),
            collisions=np.zeros((len(self.banked), records.TAGS), np.int64),
        )

    def tile(self, column: int, row: int) -> int:
        return row * self.columns + column - self.first_column

    def _fifo_words(self) -> int:
        return max(self.device.timing.dma_fifo_words, self.device.bank_words)

    def _port(self, actor: Actor, logged: bool) -> tuple[int, ...]:
        fields = {"log": -1, "log_start": -1, "due": NEVER, "overrun_at": NEVER}
        if isinstance(actor, Core):
            fields["kind"] = records.CORE
            for kernel in actor.kernels:
                self._add_calls(kernel)
        else:
            links = self.links_of[actor]
            fields |= {"first_link": links[0], "end_link": links[-1] + 1, "broadcast": len(links) > 1}
            sends = actor.sends if isinstance(actor, PlPort) else not actor.writes
            if actor.pace:
                fields |= _clocked(actor.pace, sends)
            if isinstance(actor, Channel):
                fields |= self._channel(actor)
            fields["lazy"] = len(links) == 1 and not fields.get("banked")
            if logged:
                fields["log_start"] = self._log_words
                self._log_words += actor.words if isinstance(actor, PlPort) else actor.transfer.words
        return tuple(fields.get(name, 0) for name in records.PORT.names or ())

    def _channel(self, channel: Channel) -> dict[str, int]:
        device, memory, site = self.device, channel.memory, channel.memory.site
        runs = list(channel.transfer.runs())
        if channel.pace:
            self.runs[channel] = [[(0, 0, bd.length) for bd, _ in runs]] * memory.copies
            return {}
        tile = self.tile(site.column, site.row) if site else 0
        self.runs[channel] = []
        for copy in range(memory.copies):
            start = site.address + copy * site.pitch if site else 0
            self.runs[channel].append([(*self._table(channel, tile, bd, start + at), bd.length) for bd, at in runs])
        gap = device.timing.memory_gap_cycles if site else device.timing.compute_gap_cycles
        fields = {"kind": records.S2MM if channel.writes else records.MM2S, "gap": gap * device.stream_words}
        if site and channel.number is not None:
            fields |= {"banked": 1, "first_bank": tile * device.banks, "tag": tag(channel, device)}
            fields["rank"] = fields["bank_rank"] = channel.writes * device.memory.channels + channel.number
            if site.spills:
                fields["gate"] = self.tiles * device.banks + tile * _GATES + 2 * channel.writes
        return fields

    def _table(self, channel: Channel, tile: int, bd: Addressing, origin: int) -> tuple[int, int]:
        device, site = self.device, channel.memory.site
        linear, tile_words = bool(site and site.linear), device.memory.memory_bytes // WORD_BYTES
        if not site or not (linear or site.spills):
            origin %= device.banks * device.bank_words  # the banks repeat, so such runs share a table
        key = (bd, origin, linear, site and tile)
        if key not in self._table_at:
            # Counted from the western neighbour, so that no address is negative.
            table = accesses(
                bd, origin + tile_words, device.bank_words, device.banks if site else 0, tile_words, linear
            )
            table = table.copy()
            banked = table["bank"] != NO_BANK
            table["bank"][banked] = table["bank"][banked].astype(np.int64) + (tile - 1) * device.banks
            self._tables.append(table)
            self._table_at[key] = self._table_end, self._table_end + len(table)
            self._table_end += len(table)
        return self._table_at[key]

    def _add_calls(self, kernel: Kernel) -> None:
        self.calls[kernel] = {}
        for used in map(kernel.streams_in, kernel.stream_round):
            if used and used not in self.calls[kernel]:
                first, steps = len(self._shares), call_steps(used, self.device)
                self._shares += [(link, p.words, p.output, steps) for p in used for link in self.links_of[p]]
                self.calls[kernel][used] = first, len(self._shares), kernel.cycles

    def _links(self, island: Island) -> tuple[NDArray[Any], int]:
        owner = {end: self.port[actor] for graph in island.graphs for end, actor in graph.owners().items()}
        links = np.zeros(len(self.links), records.LINK)
        sizes = np.array([_ring_words(link) for link in self.links], np.int64)
        links["producer"] = [owner[link.producer] for link in self.links]
        links["consumer"] = [owner[link.consumer] for link in self.links]
        links["latency"] = [link.latency for link in self.links]
        links["capacity"] = [link.capacity for link in self.links]
        links["ring"], links["mask"] = np.cumsum(sizes) - sizes, sizes - 1
        for name in ("consumer_needs", "consumer_wakes", "producer_needs", "producer_wakes"):
            links[name] = NEVER
        return links, int(sizes.sum())


def _ring_words(link: Link) -> int:
    return 1 << (link.capacity - 1).bit_length()


def _clocked(pace: Pace, sends: bool) -> dict[str, int]:
    period, interval = pace.period, pace.interval
    fields = {
        "kind": records.SENDER if sends else records.RECEIVER,
        "beat_words": pace.beat_words,
        "beat_left": pace.beat_words,
        "period_num": period.numerator,
        "period_den": period.denominator,
        "period_whole": period.numerator // period.denominator,
        "period_rest": period.numerator % period.denominator,
        "started": sends,  # a real-time sink counts from its first beat
        "stall_every": pace.stall[0],
        "stall_in": pace.stall[0],
        "stall_edges": pace.stall[1],
    }
    if interval:
        fields |= {"beat_cost": interval.numerator, "edge_gain": interval.denominator}
        fields["lag_limit"] = min((pace.fifo_beats + 1) * interval.numerator, NEVER)
    return fields
