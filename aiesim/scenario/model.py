"""A design as a plain graph: sources, buffers, kernels and sinks, their connections, and what to expect."""

from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from aiesim.access.spellings import Count, Index, Pattern, Record
from aiesim.device.catalog import DEFAULT_DEVICE

# Exact quantities: hertz, samples a second, bytes a second and seconds.
Frequency = SampleRate = Bandwidth = Duration = Fraction
DTypeName = Name = PortName = str
Patterns = tuple[Pattern, ...]
Tile = tuple[Index, Index]


class Declared(Record):
    declared_at: str | None = None
    """The file and line that messages point at, when the entry came from C++."""


class External(Declared):
    """What applies to a path through the interface DMA to external memory."""

    bandwidth: Bandwidth | None = None
    """GMIO and external buffers: what each channel sustains. The default is the stream's rate."""
    latency: Duration | None = None
    """GMIO and external buffers: the delay to or from external memory."""


class Terminal(External):
    dtype: DTypeName
    """The type of a sample."""
    interface: Literal["plio", "gmio"] = "plio"
    """Programmable logic, or external memory through the interface DMA."""
    width: Literal[32, 64, 128] = 32
    """Bits in a PLIO beat."""
    clock: Frequency | None = None
    """The PLIO's clock. The default is a quarter of the array's."""
    fifo_depth: Index = 0
    """Beats that a FIFO in the PL holds, for a real-time port."""


class Source(Terminal):
    """A stream into the array."""

    instances: Count = 1
    """Signals interleaved round robin, one sample each."""
    unused: Index = 0
    """How many of the last instances only fill the lane. They move like the others, but are not counted."""
    sample_rate: SampleRate | None = None
    """The rate of each instance. With it the source is real-time; without, it sends as fast as it may."""
    file: Path | None = None
    """A PLIO data file, text or CSV, relative to the scenario."""
    hex: bool = False
    """The file's numbers are hexadecimal."""
    data: Literal["noise", "ramp"] = "noise"
    """What is sent without a file, and after its end."""


class Stall(Record):
    every: Count
    """Beats between stalls."""
    cycles: Count
    """Cycles of the sink's own clock that each stall lasts."""


class Sink(Terminal):
    """A stream out of the array."""

    sample_rate: SampleRate | None = None
    """With it the sink is real-time: it takes samples at this rate, and must not underrun once started."""
    stall: Stall | None = None
    """Regular back-pressure."""
    format: Literal["txt", "csv"] = "txt"
    """The kind of file that --out writes."""


class Buffer(External):
    """A shared buffer in a memory tile, or a buffer in external memory."""

    dtype: DTypeName
    """The type of an element."""
    shape: Annotated[tuple[Count, ...], Field(min_length=1)]
    """Elements in each dimension, fastest first."""
    num_buffers: Annotated[Count, Field(le=64)] = 1
    """Copies: 2 is ping-pong."""
    repetition_count: Count | None = None
    """Fills in one graph iteration. The default follows from the rates."""
    initial_value: int | float | tuple[int | float, ...] | None = None
    """One number for every component, or all components in order. A buffer that nothing writes needs it."""
    tile: Tile | None = None
    """[column, row], rows counted from 0 among the memory rows."""
    address: Index | None = None
    """The byte address of the first copy within the pinned tile. Further copies follow it."""
    banks: Literal["interleaved", "linear"] = "interleaved"
    """How the tile maps addresses to banks. Buffers that share a tile must agree."""
    external: bool = False
    """In external memory. The host fills it when nothing writes it, and empties it when nothing reads it."""
    file: Path | None = None
    """What the host fills an external buffer with."""


class KernelPort(Record):
    dtype: DTypeName
    """The type of a sample."""
    size: Count = 1
    """Samples in the buffer, or that one call moves on a stream or cascade."""
    kind: Literal["buffer", "stream", "cascade", "parameter"] = "buffer"
    """A parameter is a run-time parameter: always ready, and never connected."""
    single_buffer: bool = False
    """One copy instead of ping-pong."""
    margin: Index = 0
    """Samples of the last block kept in front of the next."""
    every: Count = 1
    """An asynchronous port is used once in this many calls."""
    at_call: Index = 0
    """Which of those calls, from 0."""
    hold: Count = 1
    """For how many calls an asynchronous buffer is kept before its release."""
    tile: Tile | None = None
    """The compute tile that holds the buffer: [column, row], rows counted from 0 among the compute rows."""
    origins: Literal["keep", "new"] | Pattern | None = None
    """Outputs: whether the samples are those of the first input, and in what order."""


class Kernel(Declared):
    cycles: Index | None = None
    """The body of one call. The simulator adds call and lock overhead."""
    function: Literal["copy", "fft"] | SkipJsonSchema[Callable[..., Any]] = "copy"
    """What becomes of the values. From Python, any callable from input arrays to output arrays."""
    points: Count | None = None
    """The length of each fft. The default is the port's size."""
    inputs: tuple[KernelPort, ...] = ()
    """Ports in[0], in[1], ..."""
    outputs: tuple[KernelPort, ...] = ()
    """Ports out[0], out[1], ..."""
    repetition_count: Count | None = None
    """Calls in one graph iteration. The default follows from the rates."""
    core: Name | None = None
    """Kernels that name the same core take turns on it."""
    tile: Tile | None = None
    """[column, row], rows counted from 0 among the compute rows. Kernels on one tile take turns."""
    runtime_ratio: Annotated[float, Field(gt=0, le=1)] | None = None
    """ADF's runtime<ratio>, kept for export. It does not change the timing."""


class Connection(Declared):
    name: Name | None = None
    """How --set, --vary and overlays reach this connection."""
    from_: Annotated[PortName, Field(alias="from")]
    """An output port, such as mem.out[0], or a node that has only one."""
    to: PortName
    """An input port, such as fft.in[0], or a node that has only one."""
    read: Patterns = ()
    """The access pattern at `from`, or a list of them. The default is linear."""
    write: Patterns = ()
    """The access pattern at `to`, or a list of them. The default is linear."""
    fifo_depth: Index = 0
    """32-bit words of FIFO added to this stream."""
    read_channel: Index | None = None
    """The memory tile's MM2S channel at `from`."""
    write_channel: Index | None = None
    """The memory tile's S2MM channel at `to`."""


class Expectation(Declared):
    at: PortName
    """A sink, or a port of a kernel or buffer."""
    contiguous: Count | None = None
    """Each run of this many samples is the next samples of one instance."""
    same_as: PortName | None = None
    """Samples arrive in the order in which they passed this upstream port."""
    transposed: tuple[Count, Count] | None = None
    """With same_as: each [rows, columns] block of the upstream port arrives column by column."""
    ignore_padding: bool = False
    """Order checks pass over the zeros that a read pattern adds."""
    min_mb_per_s: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """The lowest steady rate."""
    max_latency: Duration | None = None
    """At a sink: the longest time from an iteration's first word in to its first word out."""
    file: Path | None = None
    """At a sink: a data file that holds the values to expect."""
    tolerance: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0
    """With file: how far each component may be off."""


class Scenario(Record):
    """A design for aiesim to simulate."""

    format: Literal[1] = 1
    """The version of this file format."""
    description: str = ""
    """One line on what the design is."""
    device: str = DEFAULT_DEVICE
    """The part."""
    speed_grade: str | None = None
    """Sets the highest array and PL clocks. The default is -2M."""
    aie_clock: Frequency | None = None
    """The array clock. The default is the device's."""
    iterations: Count | None = None
    """Graph iterations, as in graph.run(n). The default is 8, or a whole input file."""
    timing: dict[str, Index] = Field(default_factory=dict)
    """Timing constants to override, by name."""
    sources: dict[Name, Source] = Field(default_factory=dict)
    """Streams into the array."""
    buffers: dict[Name, Buffer] = Field(default_factory=dict)
    """Shared and external buffers."""
    kernels: dict[Name, Kernel] = Field(default_factory=dict)
    """Kernels, each on its own core unless it says otherwise."""
    sinks: dict[Name, Sink] = Field(default_factory=dict)
    """Streams out of the array."""
    connections: tuple[Connection, ...] = ()
    """Connections that share a `from` port are a broadcast."""
    expect: tuple[Expectation, ...] = ()
    """What the verdict checks, beside budgets, hazards and deadlock."""

    def where(self, *path: str | int) -> str:
        """`file:line` of an entry, such as where("kernels", "fft", "cycles"), or of the nearest one around it."""
        return ""
