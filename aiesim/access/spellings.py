"""The three ways to write an access pattern. All quantities count elements."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag, field_validator, model_validator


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


class Traversal(Record):
    """One loop that moves the tile."""

    dimension: Index
    """The buffer dimension along which the tile moves. Older ADF code calls it `order`."""
    stride: Index
    """Coordinates from one position to the next; 0 replays the inner loops."""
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
    """The shape through which this port sees the memory. Default: the buffer's own."""
    tiling_dimension: Shape
    """The shape of one tile. Empty: the whole buffer."""
    offset: Offset = ()
    """The first tile's origin. Coordinates outside the data read as zeros. Default: all 0."""
    tile_traversal: Annotated[tuple[Traversal, ...], Field(max_length=MAX_LOOPS)] = ()
    """The loops that move the tile, innermost first."""
    packet_port_id: Signed = -1
    """Must be -1: packet switching is not modelled."""
    repetition: Count = 1
    """How often the whole traversal is played."""
    phase: Index = 0
    """Must be 0: AMD does not publish what other phases do."""
    boundary_dimension: Shape | None = None
    """The extent of valid data; reads beyond it give zeros. Default: buffer_dimension."""

    @field_validator("packet_port_id")
    @classmethod
    def _refuse_packets(cls, value: int) -> int:
        if value != -1:
            raise ValueError("packet switching is not modelled. Remove packet_port_id, and give each branch a port")
        return value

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
    """Zeros [before, after] for each dimension, outermost first."""
    buffer_length: Count | None = None
    """The elements in the buffer. Default: the buffer's own count."""

    @model_validator(mode="after")
    def _same_rank(self) -> Self:
        for name, values in (("strides", self.strides), ("pad", self.pad or self.sizes)):
            if len(values) != len(self.sizes):
                raise ValueError(f"sizes has {len(self.sizes)} entries but {name} has {len(values)}. Give one for each")
        return self


class Domain(Record):
    """A box of the buffer, clipped where it overhangs. Components for dimensions that the buffer lacks are ignored."""

    buffer_dimension: Shape | None = None
    """The shape through which this port sees the memory. Default: the buffer's own."""
    domain_offset: Offset = ()
    """The box's first corner, dimension 0 first. Default: all 0."""
    domain_size: Shape
    """The box's size, dimension 0 first."""


def _spelling(value: Any) -> str:
    if isinstance(value, Record):
        return type(value).__name__
    keys = set(value) if isinstance(value, dict) else set()
    if keys & {"sizes", "strides"}:
        return "Strided"
    return "Domain" if keys & {"domain_offset", "domain_size"} else "Tiling"


Pattern = Annotated[
    Annotated[Tiling, Tag("Tiling")] | Annotated[Strided, Tag("Strided")] | Annotated[Domain, Tag("Domain")],
    Discriminator(_spelling),
]
