"""A design as a plain graph: sources, buffers, kernels and sinks, their connections, and what to expect."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, PrivateAttr

from aiesim.access.spellings import MAX_LOOPS, AxisSizes, Count, Index, Record
from aiesim.device.catalog import DEFAULT_DEVICE
from aiesim.device.model import MAX_PACKET_ID
from aiesim.formats.yaml.tree import holds, locate, shown
from aiesim.scenario.fields import DeviceName, Name, Patterns, PortName, SliceIndex, SpeedGrade, Tile
from aiesim.scenario.limits import MAX_FIFO_WORDS
from aiesim.scenario.nodes import Buffer, Declared, External, Kernel, KernelPort, Sink, Source, Terminal
from aiesim.scenario.units import Bandwidth, Duration, Frequency

# The types of other modules that are imported from here, as parts of the model.
__all__ = ["Buffer", "External", "Kernel", "KernelPort", "Patterns", "Sink", "Source", "Terminal", "Tile"]

NODE_SECTIONS = ("sources", "buffers", "kernels", "sinks")
GRAPH_SECTIONS = (*NODE_SECTIONS, "connections", "expect")


class Connection(Declared):
    model_config = ConfigDict(populate_by_name=True)

    name: Name | None = None
    """The name by which overlays, `--set` and `--vary` reach it."""
    from_: Annotated[PortName, Field(alias="from")]
    """An output port, such as `mem.out[0]`, or a node that has only one."""
    to: PortName
    """An input port, such as `fft.in[0]`, or a node that has only one."""
    read: Patterns = ()
    """The access pattern at `from`, or a list of them. The default is linear."""
    write: Patterns = ()
    """The access pattern at `to`, or a list of them. The default is linear."""
    fifo_depth: Annotated[Index, Field(le=MAX_FIFO_WORDS)] = 0
    """32-bit words of FIFO added to this stream."""
    read_channel: Index | None = None
    """Pins the memory tile's MM2S channel at `from`."""
    write_channel: Index | None = None
    """Pins the memory tile's S2MM channel at `to`."""
    packet_id: Annotated[Index, Field(le=MAX_PACKET_ID)] | None = None
    """It carries the packets with this id, from 0 to 31. Without an id, the connection is a circuit."""
    packet_size: Count | None = None
    """Samples in a packet of a source or a stream port. By default a source fills its receiver's buffer."""
    merge_order: Index | None = None
    """An ordered merge takes a packet from 0, then from 1, and so on. Without this, it takes them as they come."""
    shared_stream: Name | None = None
    """Packet connections that name the same one share a stream, as when a merge feeds a split."""
    read_declared_at: str | None = None
    """The line of C++ that gave `read`, if that is not `declared_at`."""
    write_declared_at: str | None = None
    """The same for `write`."""

    def branch(self, key: str) -> int | None:
        """Which branch of its port's split (`read`) or ordered merge (`write`) it is."""
        return self.packet_id if key == "read" else self.merge_order


AxisEnds = Annotated[dict[str, Index | tuple[Index, Index]], Field(max_length=MAX_LOOPS)]  # both, or each


class Expectation(Declared):
    at: PortName
    """A port. A bare name is a source, a sink, the host's side of an external buffer, or a node's only input. A `*`
    matches any part of a name, or any index."""
    contiguous: Count | None = None
    """Each run of this many samples is the next samples of one instance."""
    hop: Count | None = None
    """With `contiguous`, the runs of an instance overlap, and each begins this many samples after the one before."""
    frame: Count | None = None
    """With `hop`, the runs begin afresh in each frame of this many samples of an instance."""
    same_as: PortName | None = None
    """Samples arrive in the order in which they passed this upstream port."""
    transposed: tuple[Count, Count] | None = None
    """With `same_as`, each `[rows, columns]` block of the upstream port arrives column by column."""
    rearrange: Annotated[str, Field(max_length=1000)] | None = None
    """With `same_as`, the order there and the order here, in einops' notation."""
    axes: AxisSizes = Field(default_factory=dict)
    """With `rearrange`, the size of each axis."""
    select: dict[str, SliceIndex] = Field(default_factory=dict)
    """With `rearrange`, the index of an axis that stands only before the arrow (a split) or only after it (a join).
    A `"*"` is the number that a `*` has matched in `at`, or else in `same_as`."""
    halo: AxisEnds = Field(default_factory=dict)
    """With `rearrange`, how far an axis runs on beyond its size: a number for both ends, or `[before, after]`. It runs
    into its neighbours in the same bracket before the arrow, and past that bracket's ends it is padding."""
    crop: AxisEnds = Field(default_factory=dict)
    """With `rearrange`, how much of an axis is left out: a number for both ends, or `[before, after]`."""
    ignore_padding: bool = False
    """Order checks pass over the zeros that a read pattern adds."""
    min_mb_per_s: Annotated[float, Field(strict=True, gt=0, allow_inf_nan=False)] | None = None
    """The lowest steady rate."""
    max_latency: Duration | None = None
    """At a sink, the longest time from an iteration's first word in to its first word out."""
    latency_error: Duration | None = None
    """With `max_latency`, how much higher the real latency may be than the simulated one. The default is the validated
    error."""
    latency_from: PortName | None = None
    """With `max_latency`, the source from which it counts. The default is the earliest of those that feed the sink."""
    file: Path | None = None
    """At a sink, a data file that holds the values to expect."""
    tolerance: Annotated[float, Field(strict=True, ge=0, allow_inf_nan=False)] = 0
    """With `file`, how far each component may be off."""


class ExternalMemory(Record):
    bandwidth: Bandwidth
    """What all GMIOs and external buffers sustain together, in long runs of addresses."""
    write_bandwidth: Bandwidth | None = None
    """The same for writes alone, if they differ. Reads and writes share the memory's time."""


class ImportedFile(Record):
    file: Path
    """A C++ source, or a header that it includes."""
    checksum: str
    """Of its text at the time of the import."""


@dataclass(frozen=True)
class Written:
    """What a scenario was built from. It is no part of the scenario's value."""

    tree: Any = field(default=None, compare=False, repr=False)  # kept for its lines
    paths: tuple[Path, ...] = field(default=(), compare=False, repr=False)
    given: tuple[str, ...] = field(default=(), compare=False, repr=False)


class Scenario(Record):
    """A design for aiesim to simulate."""

    format: Literal[1] = 1
    """The version of this file format. Later releases open format 1."""
    description: str = ""
    """One line on what the design is."""
    device: DeviceName = DEFAULT_DEVICE
    """`xcve2802`, `xcve2302`, `xc2ve3858`, `npu1` or `npu2`."""
    speed_grade: SpeedGrade | None = None
    """Sets the highest array and PL clocks. The default on Versal is `-2M`."""
    aie_clock: Frequency | None = None
    """The array clock. The default is the device's."""
    pl_columns: tuple[Index, Index] | None = None
    """The first and the last column that reach the PL, where you know better than the device's data."""
    routes: Literal["found", "shortest"] = "found"
    """With `shortest`, every stream holds the fewest words that the pins allow."""
    pl_register_threshold: Frequency | None = None
    """The compiler's `--pl-register-threshold`. The default is an eighth of `aie_clock`."""
    iterations: Count | None = None
    """How many iterations the figures and files cover, as in `graph.run(n)`. The default is 8, or a whole input
    file."""
    timing: dict[str, Index] = Field(default_factory=dict)
    """Timing constants to override, such as `{call_cycles: 30}`."""
    external_memory: ExternalMemory | None = None
    """Your machine's external memory. The default is a cautious one for the device."""
    buffers_per_tile: Count | None = None
    """The most shared buffers that the placer puts on one memory tile. Pinned buffers go where they are told."""
    left_out: Annotated[tuple[str, ...], Field(fail_fast=True)] = ()
    """What an import could not keep, though it may bear on the verdict. The verdict line names it."""
    sources: dict[Name, Source] = Field(default_factory=dict)
    """Streams into the array, by name."""
    buffers: dict[Name, Buffer] = Field(default_factory=dict)
    """Shared and external buffers, by name."""
    kernels: dict[Name, Kernel] = Field(default_factory=dict)
    """Kernels, by name."""
    sinks: dict[Name, Sink] = Field(default_factory=dict)
    """Streams out of the array, by name."""
    connections: Annotated[tuple[Connection, ...], Field(fail_fast=True)] = ()
    """A list of the connections between their ports."""
    expect: Annotated[tuple[Expectation, ...], Field(fail_fast=True)] = ()
    """A list of expectations."""
    imported_from: Annotated[tuple[ImportedFile, ...], Field(fail_fast=True)] = ()
    """The `file` and `checksum` of each source of an import. The scenario is refused once one of them has changed."""

    _written: Written = PrivateAttr(default=Written())

    @property
    def nodes(self) -> dict[str, Source | Buffer | Kernel | Sink]:
        return {**self.sources, **self.buffers, **self.kernels, **self.sinks}

    @property
    def given(self) -> tuple[str, ...]:
        """The scenario's file, then each overlay and each --set, as they were named."""
        return self._written.given

    @property
    def files(self) -> list[Path]:
        """Every file that a run reads: the scenario, its overlays, and their data and reference files."""
        return [*self._written.paths, *self.data_files]

    @property
    def data_files(self) -> list[Path]:
        entries: list[Source | Buffer | Expectation] = [*self.sources.values(), *self.buffers.values(), *self.expect]
        return list(dict.fromkeys(entry.file for entry in entries if entry.file))

    def where(self, *path: str | int) -> str:
        """`file:line` of an entry, such as where("kernels", "fft", "cycles"), or of the nearest one around it."""
        tree = self._written.tree
        section: Any = getattr(self, str(path[0]), None) if len(path) > 1 else None
        place = locate(tree, *path)
        declared_at = getattr(section[path[1]], "declared_at", "") if section and holds(section, path[1]) else ""
        if declared_at and path[0] == "connections" and path[2:3] in (("read",), ("write",)):
            declared_at = getattr(section[path[1]], f"{path[2]}_declared_at") or declared_at
        if declared_at and _file(place) == _file(locate(tree, *path[:2], "declared_at")):
            return declared_at if declared_at.isprintable() else shown(declared_at)
        return place


def _file(place: str) -> str:
    return place.rstrip("0123456789")
