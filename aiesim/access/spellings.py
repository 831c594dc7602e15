"""The ways to write an access pattern. All quantities count elements."""

from operator import mul
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    PlainSerializer,
    PlainValidator,
    Tag,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from aiesim.device.model import MAX_PACKET_ID


class Record(BaseModel):
    """The base of everything that users write: unknown keys are errors, and docstrings describe fields."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)


Count = Annotated[int, Field(strict=True, ge=1, le=1 << 40)]
Index = Annotated[int, Field(strict=True, ge=0, le=1 << 40)]
Signed = Annotated[int, Field(strict=True, ge=-(1 << 40), le=1 << 40)]

MAX_RANK = 8  # above any DMA's, so that a rank too high for the hardware is understood, and then found illegal
MAX_LOOPS = 16
Shape = Annotated[tuple[Count, ...], Field(max_length=MAX_RANK)]
Offset = Annotated[tuple[Signed, ...], Field(max_length=MAX_RANK)]
AxisSizes = Annotated[dict[str, Count], Field(max_length=MAX_LOOPS)]
PAD = -1  # the index of a zero that a read adds


class Traversal(Record):
    """One loop that moves the tile."""

    dimension: Index
    """The buffer dimension along which the tile moves. Older ADF code calls it `order`."""
    stride: Index
    """The distance from one position to the next. 0 replays the inner loops."""
    wrap: Count
    """The number of positions."""

    @model_validator(mode="before")
    @classmethod
    def _accept_order(cls, value: Any) -> Any:
        if isinstance(value, dict) and "order" in value and "dimension" not in value:
            return {"dimension" if key == "order" else key: item for key, item in value.items()}
        return value


class Tiling(Record):
    """ADF's tiling_parameters. Dimension 0, the fastest, comes first."""

    buffer_dimension: Shape | None = None
    """The shape through which this port sees the memory. The default is the buffer's own."""
    tiling_dimension: Shape
    """The shape of one tile. An empty list is the whole buffer."""
    offset: Offset = ()
    """The first tile's origin, which may be negative. The default is all 0."""
    tile_traversal: Annotated[tuple[Traversal, ...], Field(max_length=MAX_LOOPS)] = ()
    """The loops that move the tile, innermost first."""
    packet_port_id: Annotated[int, Field(strict=True, ge=-1, le=MAX_PACKET_ID)] = -1
    """The branch of a packet split or merge that it serves, or -1. Two branches never share a BD."""
    repetition: Count = 1
    """How often the whole traversal is played."""
    phase: Index = 0
    """It must be 0, since AMD does not publish what other phases do."""
    boundary_dimension: Shape | None = None
    """Where valid data ends. The default, and the most, is `buffer_dimension`."""

    @field_validator("phase")
    @classmethod
    def _refuse_phases(cls, value: int) -> int:
        if value:
            raise ValueError("a phase other than 0 is not modelled, as AMD does not publish its effect. Remove it")
        return value


class Strided(Record):
    """mlir-aie's sizes and strides: one BD as written. The fastest dimension comes last."""

    offset: Index = 0
    """The flat index of the first element."""
    sizes: Annotated[Shape, Field(min_length=1)]
    """The elements of data in each dimension, outermost first."""
    strides: Offset
    """The flat distance between neighbours in each dimension, outermost first."""
    pad: tuple[tuple[Index, Index], ...] | None = None
    """Zeros `[before, after]` for each dimension, outermost first."""
    buffer_length: Count | None = None
    """The elements in the buffer. The default is the buffer's own count."""

    @model_validator(mode="before")
    @classmethod
    def _one_offset(cls, value: Any) -> Any:
        offsets = value.get("offsets", value.get("offset")) if isinstance(value, dict) else None
        if isinstance(offsets, list | tuple) and isinstance(strides := value.get("strides"), list | tuple):
            known = len(offsets) == len(strides) and all(type(each) is int for each in (*offsets, *strides))
            start = sum(map(mul, offsets, strides)) if known else "that sum"
            cause = "offset is one flat index, and a list of offsets starts at the sum of each offset x its stride"
            raise ValueError(f"{cause}. Write offset: {start}")
        return value

    @model_validator(mode="after")
    def _same_rank(self) -> Self:
        for name, values in (("strides", self.strides), ("pad", self.pad or self.sizes)):
            if len(values) != len(self.sizes):
                raise ValueError(f"sizes has {len(self.sizes)} entries but {name} has {len(values)}. Give one for each")
        return self


class Domain(Record):
    """A box of the buffer, clipped where it overhangs. Components for dimensions that the buffer lacks are ignored."""

    buffer_dimension: Shape | None = None
    """The shape through which this port sees the memory. The default is the buffer's own."""
    domain_offset: Offset = ()
    """The box's first corner, dimension 0 first. The default is all 0."""
    domain_size: Offset
    """The box's size, dimension 0 first."""


class Rearrange(Record):
    """An order with named axes, for which aiesim finds the tiling."""

    rearrange: Annotated[str, Field(max_length=1000)]
    """The order in einops' notation. The arrow leads from memory to the stream in a read, and the other way in a
    write."""
    axes: AxisSizes = Field(default_factory=dict)
    """The size of each axis. One may be left out, and follows from the buffer's size."""

    def __hash__(self) -> int:
        return hash((self.rearrange, frozenset(self.axes.items())))


def _indices(value: Any) -> NDArray[np.int64]:
    if isinstance(value, np.ndarray) and value.dtype.kind in "iu":
        lowest, highest = value.min(initial=0), value.max(initial=0)
    elif not isinstance(value, list | tuple | range):
        raise ValueError("this is not a list of whole numbers. Write it as [0, 2, 1, 3]")
    elif odd := [kind for kind in set(map(type, value)) if kind is not int and not issubclass(kind, np.integer)]:
        position = next(position for position, item in enumerate(value) if type(item) in odd)
        raise ValueError(f"item {position} is not a whole number. Give one flat index for each element of the stream")
    else:
        lowest, highest = min(value, default=0), max(value, default=0)
    if lowest < PAD or highest > 1 << 40:
        raise ValueError(f"{lowest if lowest < PAD else highest} is not an index. Use 0 to 2^40, or -1 for padding")
    indices = np.array(value, np.int64, order="C").ravel()
    if not indices.size:
        raise ValueError("the list is empty. Give one flat index for each element of the stream")
    indices.flags.writeable = False
    return indices


class Order(Record):
    """An order as a list, for which aiesim finds the tilings."""

    order: Annotated[
        NDArray[np.int64],
        PlainValidator(_indices),
        PlainSerializer(lambda indices: tuple(indices.tolist())),
        WithJsonSchema({"type": "array", "items": {"type": "integer", "minimum": PAD}, "minItems": 1}),
    ]
    """The flat index in the buffer of each element of the stream. -1 is a zero that a read adds."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Order) and np.array_equal(self.order, other.order)

    def __hash__(self) -> int:
        return hash((len(self.order), self.order[:64].tobytes()))


Addressed = Tiling | Strided | Domain
"""The spellings that say how to address the buffer. The other two only say which order is wanted."""


def _spelling(value: Any) -> str:
    if isinstance(value, Record):
        return type(value).__name__
    keys = set(value) if isinstance(value, dict) else set()
    if keys & {"sizes", "strides"}:
        return "Strided"
    if keys & {"rearrange", "axes"}:
        return "Rearrange"
    if "order" in keys:
        return "Order"
    return "Domain" if keys & {"domain_offset", "domain_size"} else "Tiling"


Pattern = Annotated[
    Annotated[Tiling, Tag("Tiling")]
    | Annotated[Strided, Tag("Strided")]
    | Annotated[Domain, Tag("Domain")]
    | Annotated[Rearrange, Tag("Rearrange")]
    | Annotated[Order, Tag("Order")],
    Discriminator(_spelling),
]
