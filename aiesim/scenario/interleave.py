"""The short form of the θ-fold, and its expansion into a plain graph."""

from fractions import Fraction
from typing import Annotated, Any

from pydantic import Field, PlainSerializer, model_validator

from aiesim.access.spellings import Count, Index, Record
from aiesim.device.dtypes import DTYPES
from aiesim.formats.yaml.validation import Invalid
from aiesim.phrases import listed
from aiesim.scenario.fields import DTypeName, Function, PlioWidth
from aiesim.scenario.limits import MAX_INSTANCES
from aiesim.scenario.model import NODE_SECTIONS
from aiesim.scenario.units import Frequency, SampleRate

Theta = Annotated[
    float,  # halves, quarters and so on are exact
    Field(strict=True, gt=0, le=MAX_INSTANCES),
    PlainSerializer(lambda theta: int(theta) if theta % 1 == 0 else theta),
]


class InterleaveKernel(Record):
    function: Function = "copy"
    """What becomes of the values: `copy` or `fft`."""
    cycles_per_instance: Annotated[Index, Field(le=1 << 24)]
    """Cycles for one instance's block. A call takes `batch` times as many."""


class Requirement(Record):
    """What an interleaved design has to do, without the choices of how."""

    instances: Count
    """Signals, in all lanes together."""
    sample_rate: SampleRate
    """The rate of each instance."""
    dtype: DTypeName
    """The type of a sample."""
    points: Annotated[Count, Field(le=1 << 24)]
    """Consecutive samples of one instance that a kernel needs."""
    kernel: InterleaveKernel
    """What runs on each block of `points` samples."""


class Interleave(Requirement):
    """Many instances interleaved on each PLIO, sorted for the kernels by one buffer and put back by another."""

    plio_width: PlioWidth
    """Bits in a PLIO beat."""
    pl_clock: Frequency
    """The PLIO clock."""
    theta: Theta
    """Beats in one sample period, or 0.5 when a beat spans two. A lane has an instance for each sample in them."""
    group: Annotated[Count, Field(le=MAX_INSTANCES)] = 1
    """Successive samples of one instance that the PL sends together. It must divide `points`, and fill a 32-bit word if
    a lane has several instances."""
    batch: Count = 1
    """Instances in one kernel call."""
    kernel_interleave: Count = 1
    """Calls of each kernel in one iteration. 1 gives the 3D buffer, and more the 4D."""
    unused: Index = 0
    """Idle instances that fill the last lane."""

    @property
    def samples_per_beat(self) -> Fraction:
        return Fraction(self.plio_width, 8 * DTYPES[self.dtype].bytes)

    @property
    def lane_instances(self) -> int:
        return int(Fraction(self.theta) * self.samples_per_beat)

    @property
    def lanes(self) -> int:
        return (self.instances + self.unused) // self.lane_instances

    @property
    def kernel_instances(self) -> int:
        return self.batch * self.kernel_interleave

    @property
    def lane_kernels(self) -> int:
        return self.lane_instances // self.kernel_instances

    @property
    def nodes(self) -> int:
        """Each lane has a source, two buffers and a sink beside its kernels."""
        return self.lanes * (4 + self.lane_kernels)

    @model_validator(mode="before")
    @classmethod
    def _has_its_choices(cls, value: Any) -> Any:
        """Other faults, such as a misspelt key, are left to be told first."""
        if isinstance(value, dict) and set(Requirement.model_fields) <= set(value) <= set(cls.model_fields):
            missing = [key for key, field in cls.model_fields.items() if field.is_required() and key not in value]
            if missing:
                cause = f"the block says what is required, but a design also needs {listed(missing)}."
                fix = "Add what is missing, or let `aiesim plan` choose it: aiesim plan FILE -o design.yaml"
                raise Invalid(cause, fix)
        return value


def expand_interleave(block: Interleave) -> dict[str, Any]:
    """The graph's sections, as a user would write them."""
    graph: dict[str, Any] = {section: {} for section in NODE_SECTIONS} | {"connections": [], "expect": []}
    function, shape = block.kernel.function, _shape(block)
    prefix = function if isinstance(function, str) else "kernel"
    plio = {"dtype": block.dtype, "width": block.plio_width, "clock": block.pl_clock}
    buffer = {"dtype": block.dtype, "shape": shape, "num_buffers": 2}
    port = {"dtype": block.dtype, "size": block.batch * block.points}
    kernel: dict[str, Any] = {"function": function, "cycles": block.batch * block.kernel.cycles_per_instance}
    kernel |= {"inputs": [port], "outputs": [port]} | ({"points": block.points} if function == "fft" else {})
    for lane in range(block.lanes):
        source, sorter, mirror, sink = f"din{lane}", f"in{lane}", f"out{lane}", f"dout{lane}"
        graph["sources"][source] = plio | {"instances": block.lane_instances, "sample_rate": block.sample_rate}
        graph["sources"][source]["group"] = block.group
        graph["buffers"] |= {sorter: buffer, mirror: buffer}
        graph["sinks"][sink] = plio
        graph["connections"].append({"from": source, "to": sorter})
        for index in range(block.lane_kernels):
            name = f"{prefix}{lane}_{index}" if block.lane_kernels > 1 else f"{prefix}{lane}"
            tiling = _tiling(shape, index, block.group)
            graph["kernels"][name] = kernel
            graph["connections"] += [
                {"name": f"to_{name}", "from": f"{sorter}.out[{index}]", "to": name, "read": tiling},
                {"name": f"from_{name}", "from": name, "to": f"{mirror}.in[{index}]", "write": tiling},
            ]
            graph["expect"].append({"at": f"{name}.in[0]", "contiguous": block.points})
        graph["connections"].append({"from": mirror, "to": sink})
        graph["expect"].append({"at": sink, "same_as": source})
    graph["sources"][f"din{block.lanes - 1}"]["unused"] = block.unused
    return graph


def _shape(block: Interleave) -> list[int]:
    """[place in a call, kernel, (call,) group of samples]. A lone instance is in order already."""
    if block.lane_instances == 1:
        return [block.points]
    calls = [block.kernel_interleave] if block.kernel_interleave > 1 else []
    return [block.group * block.batch, block.lane_kernels, *calls, block.points // block.group]


def _tiling(shape: list[int], kernel: int, group: int) -> dict[str, Any]:
    """One instance's samples at a time: those of one call, then call after call."""
    if len(shape) == 1:
        return {"buffer_dimension": shape, "tiling_dimension": shape}
    outer = len(shape) - 1
    places = {"dimension": 0, "stride": group, "wrap": shape[0] // group}
    calls = [{"dimension": axis, "stride": 1, "wrap": shape[axis]} for axis in range(2, outer)]
    return {
        "buffer_dimension": shape,
        "tiling_dimension": [group, *[1] * (outer - 1), shape[outer]],
        "offset": [0, kernel, *[0] * (outer - 1)],
        "tile_traversal": [places, *calls],
    }
