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
    """A place such as `graph.h:42`. Messages point there, unless an overlay or `--set` gave the value at fault."""


class External(Declared):
    """What applies to a path through the interface row."""

    bandwidth: Bandwidth | None = None
    """For a GMIO or an external buffer, what each channel sustains alone. The default is the device's."""
    latency: Duration | None = None
    """For a GMIO or an external buffer, the delay of external memory. The default is 750 cycles to read, and 170 to
    write."""
    column: Index | None = None
    """Pins it to this column of the interface row."""


class Terminal(External):
    dtype: DTypeName
    """The type of a sample."""
    interface: Literal["plio", "gmio"] = "plio"
    """`plio` is the programmable logic, and `gmio` is external memory through an interface DMA."""
    width: PlioWidth = 32
    """Bits in a PLIO beat."""
    clock: Frequency | None = None
    """The PLIO's clock. The default is a quarter of the array's."""
    fifo_depth: Index = 0
    """With `sample_rate`, the beats that a FIFO in the PL holds."""


class BurstCycle(Record):
    samples: Count
    """Of each instance, sent at sample_rate."""
    period: Duration
    """From the start of one burst to that of the next."""


class Discards(Record):
    samples: Count
    """Successive samples of each instance that are dropped."""
    every: Count
    """Samples of an instance from the start of one such run to that of the next."""
    offset: Index = 0
    """The first of them, from 0."""


class Source(Terminal):
    """A stream into the array."""

    instances: Annotated[Count, Field(le=MAX_INSTANCES)] = 1
    """How many signals it carries, interleaved round robin."""
    group: Annotated[Count, Field(le=MAX_INSTANCES)] = 1
    """Successive samples of one instance that are sent together, before the next instance has its turn."""
    unused: Index = 0
    """How many of the last instances only fill the lane. They move like the others, but are not counted."""
    sample_rate: SampleRate | None = None
    """The rate of each instance, which makes the source real-time. Without it, the source sends as fast as it may."""
    bursts: BurstCycle | None = None
    """With `sample_rate`, the source sends so many `samples` of each instance, and rests until the `period` is over."""
    discards: Discards | None = None
    """With `sample_rate`, what is meant to reach no kernel or sink, such as a cyclic prefix: so many `samples` of each
    instance in `every` so many, from an `offset` of 0 or as stated. Any other loss misses the budget."""
    start: Duration | None = None
    """The time of its first beat. Without it, the design must work whenever the source starts."""
    file: Path | None = None
    """A PLIO data file, text or CSV."""
    hex: bool = False
    """The file's numbers are hexadecimal."""
    data: Literal["noise", "ramp"] = "noise"
    """What is sent without a file, and after its end: `noise` or `ramp`."""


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
    """Regular back-pressure. The sink stops after `every` beats, for so many `cycles` of its own clock."""
    format: Literal["txt", "csv"] = "txt"
    """The kind of file that `--out` writes: `txt` or `csv`."""


class Buffer(External):
    """A shared buffer in a memory tile, or a buffer in external memory."""

    dtype: DTypeName
    """The type of an element."""
    shape: Annotated[Shape, Field(min_length=1)]
    """Elements in each dimension, fastest first."""
    num_buffers: Annotated[Count, Field(le=64)] = 1
    """How many copies it has. 2 is ping-pong."""
    repetition_count: Count | None = None
    """Fills in one graph iteration. The default follows from the rates."""
    initial_value: int | float | Annotated[tuple[int | float, ...], Field(fail_fast=True)] | None = None
    """One number for every component, or a flat list of all, real before imaginary. A buffer that nothing writes needs
    it."""
    initial_fills: Index = 0
    """How many copies start full of `initial_value`."""
    tile: Tile | None = None
    """Pins it to `[column, row]`, with rows counted from 0 among the memory rows."""
    address: Index | None = None
    """The byte address of the first copy within the pinned tile. Further copies follow it."""
    banks: Literal["interleaved", "linear"] = "interleaved"
    """How the tile maps addresses to banks: `interleaved` or `linear`. Buffers that share a tile must agree."""
    external: bool = False
    """It lies in external memory. The host fills it if nothing writes it, and empties it if nothing reads it."""
    file: Path | None = None
    """The data file from which the host fills an external buffer."""


class KernelPort(Record):
    dtype: DTypeName
    """The type of a sample."""
    size: Count = 1
    """Samples in the buffer, or that one call moves on a stream or cascade."""
    kind: Literal["buffer", "stream", "cascade", "parameter"] = "buffer"
    """`buffer`, `stream`, `cascade` or `parameter`. A run-time parameter is always ready, and never connected."""
    single_buffer: bool = False
    """One copy instead of ping-pong."""
    num_buffers: Annotated[Count, Field(le=MAX_LOCK_VALUE)] | None = None
    """Copies of the buffer. The default is `window` + 1. Two kernels that share a buffer get the smaller number
    stated."""
    window: Annotated[Count, Field(lt=MAX_LOCK_VALUE)] = 1
    """A call sees this many blocks of an input buffer, and frees the oldest. The first call waits for them all. They
    cannot come from a kernel on the same core."""
    margin: Index = 0
    """Samples of an input buffer's last block that are kept in front of the next."""
    every: Count = 1
    """An asynchronous port is used once in this many calls."""
    at_call: Index = 0
    """Which of those calls, from 0."""
    hold: Index = 1
    """For how many calls an asynchronous buffer is kept, at most `every`. With 0, it is released as the body begins."""
    assumed: bool = False
    """An import guessed the port's rate, and the verdict says so. An overlay that gives the rate removes this."""
    tile: Tile | None = None
    """Pins the buffer to a compute tile that the core reaches."""
    skips_unwritten: bool = False
    """The kernel does not read the cells of this input that its `write` pattern leaves out. Otherwise such cells make
    the verdict `unknown`."""
    origins: Literal["keep", "new"] | Pattern | None = None
    """What an output holds: `keep` for the first input's samples in order, `new` data, or a pattern that reorders
    them."""


KernelPorts = Annotated[tuple[KernelPort, ...], Field(max_length=MAX_PORTS)]


def _port_name(text: str) -> str:
    """As in a connection, `in` is `in[0]`."""
    name = "".join(text.split())
    return f"{name}[0]" if name in ("in", "out") else name


class KernelStep(Record):
    ports: Annotated[tuple[Annotated[str, AfterValidator(_port_name)], ...], Field(max_length=2 * MAX_PORTS)] = ()
    """The ports that it uses. A stream's steps share its samples equally. A buffer is held from its first step to its
    last."""
    cycles: Index | None = None
    """The step's computing. Steps without it share what is left of the kernel's cycles."""


class Kernel(Declared):
    cycles: Index | None = None
    """The body of one call, without call and lock overhead. A kernel downstream of a real-time source needs it."""
    steps: Annotated[tuple[KernelStep, ...], Field(max_length=MAX_STEPS)] = ()
    """What one call does, in order. The default is everything at once."""
    assumed_order: bool = False
    """An import guessed the steps, and the verdict says so. An overlay that gives `steps` removes this."""
    function: Function = "copy"
    """What becomes of the values: `copy`, or `fft`, which does not scale. From Python, it may be any callable."""
    points: Count | None = None
    """The length of each `fft`. The default is the port's size."""
    inputs: KernelPorts = ()
    """The ports `in[0]`, `in[1]` and so on."""
    outputs: KernelPorts = ()
    """The ports `out[0]`, `out[1]` and so on."""
    repetition_count: Count | None = None
    """Calls in one graph iteration. The default follows from the rates."""
    core: Name | None = None
    """Kernels that name the same core take turns on it. By default each has its own."""
    tile: Tile | None = None
    """Pins it to `[column, row]`, with rows counted from 0 among the compute rows. Kernels on one tile take turns."""
    runtime_ratio: Annotated[float, Field(strict=True, gt=0, le=1)] | None = None
    """ADF's `runtime<ratio>`. Kernels whose ratios add up to 1 or less must hold their rate on one core too."""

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
