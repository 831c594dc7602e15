"""The nodes of a graph: sources, buffers, kernels and sinks."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from aiesim.access.spellings import Count, Index, Pattern, Record, Shape
from aiesim.scenario.fields import DTypeName, Function, Name, PlioWidth, Tile
from aiesim.scenario.limits import MAX_INSTANCES, MAX_LOCK_VALUE, MAX_PORTS, MAX_STEPS
from aiesim.scenario.units import Bandwidth, Duration, Frequency, SampleRate


class Declared(Record):
    declared_at: str | None = None
    """The file and line that messages point at, when the entry came from C++."""


class External(Declared):
    """What applies to a path through the interface row."""

    bandwidth: Bandwidth | None = None
    """GMIO and external buffers: what each channel sustains. The default is the stream's rate."""
    latency: Duration | None = None
    """GMIO and external buffers: the delay to or from external memory."""
    column: Index | None = None
    """Pins a PLIO, a GMIO or the channels of an external buffer to this column of the interface row."""


class Terminal(External):
    dtype: DTypeName
    """The type of a sample."""
    interface: Literal["plio", "gmio"] = "plio"
    """Programmable logic, or external memory through the interface DMA."""
    width: PlioWidth = 32
    """Bits in a PLIO beat."""
    clock: Frequency | None = None
    """The PLIO's clock. The default is a quarter of the array's."""
    fifo_depth: Index = 0
    """Beats that a FIFO in the PL holds, for a real-time port."""


class BurstCycle(Record):
    samples: Count
    """Of each instance, sent at sample_rate."""
    period: Duration
    """From the start of one burst to that of the next."""


class Source(Terminal):
    """A stream into the array."""

    instances: Annotated[Count, Field(le=MAX_INSTANCES)] = 1
    """Signals interleaved round robin."""
    group: Annotated[Count, Field(le=MAX_INSTANCES)] = 1
    """Successive samples of one instance that are sent together, before the next instance has its turn."""
    unused: Index = 0
    """How many of the last instances only fill the lane. They move like the others, but are not counted."""
    sample_rate: SampleRate | None = None
    """The rate of each instance. With it the source is real-time; without, it sends as fast as it may."""
    bursts: BurstCycle | None = None
    """With sample_rate: the source sends so many samples, and then rests until the period is over."""
    start: Duration | None = None
    """The time of its first beat. Without it, the design must work whenever the source starts."""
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
    shape: Annotated[Shape, Field(min_length=1)]
    """Elements in each dimension, fastest first."""
    num_buffers: Annotated[Count, Field(le=64)] = 1
    """Copies: 2 is ping-pong."""
    repetition_count: Count | None = None
    """Fills in one graph iteration. The default follows from the rates."""
    initial_value: int | float | Annotated[tuple[int | float, ...], Field(fail_fast=True)] | None = None
    """One number for every component, or all components in order. A buffer that nothing writes needs it."""
    initial_fills: Index = 0
    """Copies that start full of initial_value: the delay of a feedback loop."""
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
    num_buffers: Annotated[Count, Field(le=MAX_LOCK_VALUE)] | None = None
    """Copies of the buffer. The default is one more than its window, which is ping-pong."""
    window: Annotated[Count, Field(lt=MAX_LOCK_VALUE)] = 1
    """Inputs: a call sees this many blocks, and frees the oldest. The first call waits for them all."""
    margin: Index = 0
    """Samples of the last block kept in front of the next."""
    every: Count = 1
    """An asynchronous port is used once in this many calls."""
    at_call: Index = 0
    """Which of those calls, from 0."""
    hold: Index = 1
    """For how many calls an asynchronous buffer is kept before its release. With 0, only until the body begins."""
    assumed: bool = False
    """An import guessed the port's rate, and the verdict says so. An overlay that gives the rate removes this."""
    tile: Tile | None = None
    """The compute tile that holds the buffer: [column, row], rows counted from 0 among the compute rows."""
    skips_unwritten: bool = False
    """Inputs: the kernel does not read the cells that its `write` pattern leaves out."""
    origins: Literal["keep", "new"] | Pattern | None = None
    """Outputs: whether the samples are those of the first input, and in what order."""


KernelPorts = Annotated[tuple[KernelPort, ...], Field(max_length=MAX_PORTS)]


def _port_name(text: str) -> str:
    """As in a connection, `in` is `in[0]`."""
    name = "".join(text.split())
    return f"{name}[0]" if name in ("in", "out") else name


class KernelStep(Record):
    ports: Annotated[tuple[Annotated[str, AfterValidator(_port_name)], ...], Field(max_length=2 * MAX_PORTS)] = ()
    """Such as in[0] or out[1]. A stream's steps share its samples. A buffer is held from first step to last."""
    cycles: Index | None = None
    """The step's computing. Steps without it share what is left of the kernel's cycles."""


class Kernel(Declared):
    cycles: Index | None = None
    """The body of one call. The simulator adds call and lock overhead."""
    steps: Annotated[tuple[KernelStep, ...], Field(max_length=MAX_STEPS)] = ()
    """What one call does, in order. A buffer that no step names is held throughout."""
    assumed_order: bool = False
    """An import guessed the steps, and the verdict says so. An overlay that gives `steps` removes this."""
    function: Function = "copy"
    """What becomes of the values. From Python, any callable from input arrays to output arrays."""
    points: Count | None = None
    """The length of each fft. The default is the port's size."""
    inputs: KernelPorts = ()
    """Ports in[0], in[1], ..."""
    outputs: KernelPorts = ()
    """Ports out[0], out[1], ..."""
    repetition_count: Count | None = None
    """Calls in one graph iteration. The default follows from the rates."""
    core: Name | None = None
    """Kernels that name the same core take turns on it."""
    tile: Tile | None = None
    """[column, row], rows counted from 0 among the compute rows. Kernels on one tile take turns."""
    runtime_ratio: Annotated[float, Field(strict=True, gt=0, le=1)] | None = None
    """ADF's runtime<ratio>. Kernels whose ratios let AMD's compiler put them on one core must hold their rate there."""

    @property
    def call_cycles(self) -> int | None:
        """The body of one call, whether it is given whole or step by step."""
        stated = [step.cycles for step in self.steps if step.cycles is not None]
        return sum(stated) if self.cycles is None and stated else self.cycles

    @property
    def step_cycles(self) -> list[int]:
        """Steps that give no cycles share what the others leave of `cycles`."""
        cycles = [step.cycles or 0 for step in self.steps]
        sharing = [number for number, step in enumerate(self.steps) if step.cycles is None]
        left = (self.call_cycles or 0) - sum(cycles)
        for place, number in enumerate(sharing):
            cycles[number] = (left + place) // len(sharing)
        return cycles
