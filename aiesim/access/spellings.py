"""The three ways to write an access pattern. All quantities count elements."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag


class Record(BaseModel):
    """The base of everything that users write: unknown keys are errors, and docstrings describe fields."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)


Count = Annotated[int, Field(strict=True, ge=1, le=1 << 40)]
Index = Annotated[int, Field(strict=True, ge=0, le=1 << 40)]
Signed = Annotated[int, Field(strict=True, ge=-(1 << 40), le=1 << 40)]


class Traversal(Record):
    """One loop that moves the tile."""

    dimension: Index
    stride: Index
    wrap: Count


class Tiling(Record):
    """ADF's tiling_parameters. Dimension 0, the fastest, comes first."""

    buffer_dimension: tuple[Count, ...] | None = None
    tiling_dimension: tuple[Count, ...]
    offset: tuple[Signed, ...] = ()
    tile_traversal: tuple[Traversal, ...] = ()
    packet_port_id: Signed = -1
    repetition: Count = 1
    phase: Index = 0
    boundary_dimension: tuple[Count, ...] | None = None


class Strided(Record):
    """mlir-aie's sizes and strides: one BD as written. The fastest dimension comes last."""

    offset: Index = 0
    sizes: tuple[Count, ...]
    strides: tuple[Signed, ...]
    pad: tuple[tuple[Index, Index], ...] | None = None
    buffer_length: Count | None = None


class Domain(Record):
    """A box of the buffer, clipped where it overhangs."""

    buffer_dimension: tuple[Count, ...] | None = None
    domain_offset: tuple[Signed, ...] = ()
    domain_size: tuple[Count, ...]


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
