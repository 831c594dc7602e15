"""What aiesim knows about a device. The values, with their sources, are in `data/`."""

from dataclasses import dataclass
from typing import Literal

from aiesim.device.dtypes import WORD_BYTES

TileType = Literal["memory", "compute", "shim"]
MAX_PACKET_ID = 31  # the lowest five bits of a header, on every device


@dataclass(frozen=True)
class Fact:
    value: object
    status: Literal["documented", "measured", "fitted", "assumed"]
    source: str


@dataclass(frozen=True)
class Dma:
    """One tile type's DMA. Lengths, steps and dimension-0 padding count 32-bit words."""

    tile: TileType
    channels: int  # in each direction
    bds: int
    bd_pools: int  # channel c draws on pool c % bd_pools
    locks: int
    dimensions: int
    max_length: int
    max_step: int
    max_wrap: int
    max_iteration_wrap: int
    max_repeat: int
    queue_depth: int
    max_pad: tuple[int, ...]  # on each side, from dimension 0; empty where the DMA cannot pad
    zero_outer_step: bool  # the outermost step of a read may be zero
    memory_bytes: int  # 0 on the shim, which addresses external memory

    @property
    def memory_words(self) -> int:
        return self.memory_bytes // WORD_BYTES

    @property
    def pool_bds(self) -> int:
        return self.bds // self.bd_pools


@dataclass(frozen=True)
class Timing:
    """Array cycles, and 32-bit words or beats where the name says so. Scenarios may override each."""

    switch_cycles: int
    switch_words: int
    local_switch_cycles: int
    local_switch_words: int
    dma_fifo_words: int
    read_cycles: int
    start_cycles: int
    lock_cycles: int
    chain_cycles: int
    memory_gap_cycles: int
    compute_gap_cycles: int
    neighbour_cycles: int
    crossing_cycles: int
    crossing_beats: int
    call_cycles: int
    port_cycles: int
    shared_call_cycles: int
    cascade_cycles: int
    cascade_beats: int
    external_cycles: int
    external_write_cycles: int
    external_burst_words: int
    external_ahead_cycles: int
    packet_cycles: int


@dataclass(frozen=True)
class Dram:
    """External memory, which all interface channels share. A run is a stretch of consecutive addresses."""

    mb_per_s: int  # unless a scenario states its own
    channel_share: float  # of a stream's rate, that one channel sustains
    least_channel_share: float  # the same, where a scenario says nothing of its memory
    short_run_bytes: int
    short_run_cost_bytes: int  # of the bandwidth, that a run of at most that length takes
    page_bytes: int
    page_run_cost_bytes: int  # that a run takes at least, when the next is a whole number of pages away


@dataclass(frozen=True)
class Switches:
    """The stream switches. `slaves`, `masters` and `crossings` go by tile type, and then by bundle."""

    slaves: dict[TileType, dict[str, int]]
    masters: dict[TileType, dict[str, int]]
    crossings: dict[TileType, dict[str, str]]
    dma_slaves: tuple[int, ...]  # the interface tile's south port for each MM2S channel
    dma_masters: tuple[int, ...]  # and for each S2MM channel
    fast_slaves: tuple[int, ...]  # its south ports that have boundary registers
    fifo_words: int
    dma_fifo_words: int  # a FIFO of this depth or more is built in tile memory
    slots: int  # in each slave port
    arbiters: int
    msels: int  # of each arbiter
    shim_read_words: int  # that an interface MM2S may still hold when its task counts as done
    packet_path_words: int  # that packets from the interface to a compute tile can wait in; 0 if not measured


@dataclass(frozen=True)
class Device:
    name: str
    columns: int
    memory_rows: int
    compute_rows: int
    pl_columns: int  # how many columns are known to reach the PL
    max_pl_columns: int  # how many might
    first_pl_column: int
    dma_columns: tuple[int, ...]  # whose interface tile has a DMA
    fast_clock_divisor: int  # a PLIO above the array clock over this is fast
    streams_up: int  # from one tile to the next in a column
    streams_down: int
    core_streams: int  # a core's stream ports in each direction, and as many cascade ports
    stream_words: int  # per cycle
    cascade_words: int
    banks: int
    bank_words: int
    neighbour_channels: int  # the first channels of each direction, which reach the tiles east and west
    speed_grades: dict[str, tuple[int, int]]  # highest array and PL clock, in MHz
    default_speed_grade: str
    default_clock_mhz: int  # 0: the grade's highest
    latency_error: tuple[float, int]  # a real latency may be higher by this share, plus so many cycles
    validated_error: float  # 0: no published figure was compared
    memory: Dma
    compute: Dma
    shim: Dma
    switches: Switches
    external: Dram
    timing: Timing
    mlir_aie_timing: dict[str, int]  # the constants that differ for that front end
    timing_ranges: dict[str, tuple[int, int]]  # of those that are not known: the kindest value, then the harshest
    facts: dict[str, Fact]

    @property
    def plio_columns(self) -> tuple[int, ...]:
        return tuple(range(self.first_pl_column, self.first_pl_column + self.pl_columns))

    @property
    def streams_per_column(self) -> int:
        """What all of a column's memory tiles can take in, or send out: some from below, the rest from above."""
        return self.streams_up + self.streams_down

    def dma(self, tile: TileType) -> Dma:
        return {"memory": self.memory, "compute": self.compute, "shim": self.shim}[tile]
