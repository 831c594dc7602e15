"""What an overlay may add to an mlir-aie program."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from aiesim.access.spellings import MAX_RANK, Count, Index, Pattern, Record
from aiesim.errors import InputError
from aiesim.formats.yaml.tree import Map
from aiesim.formats.yaml.validation import Invalid, validate
from aiesim.scenario.checks.whole import check_stated
from aiesim.scenario.documents import Overlay, Settings, read_documents, read_settings
from aiesim.scenario.limits import Allowance
from aiesim.scenario.load import document_paths
from aiesim.scenario.merge import merge
from aiesim.scenario.model import Scenario, Written
from aiesim.scenario.units import Duration

MAX_DISPATCHES = 256
INLINE = "inline"  # stands for the loads and stores in a core's own body, as if they were a function
_SCENARIO_KEYS = ("format", "description", "device", "aie_clock", "timing", "external_memory", "expect")
_KEYS = (*_SCENARIO_KEYS, "functions", "objectfifos", "host")
_NOT_EXPECTED = ("max_latency", "latency_error", "latency_from", "file", "tolerance")


class FunctionFacts(Record):
    cycles: Annotated[Index, Field(le=1 << 32)] | None = None
    """The body of one call. For `inline`, one load or store in a core's own body."""
    origins: Literal["keep", "new"] | Pattern | None = None
    """What the objects that it produces hold: `keep` for the samples of its input in order, `new` data, or a pattern
    that reorders them."""
    origins_from: Index | str | None = None
    """That input: an argument's position, counted from 0, or a port such as `x*.cons`. The default is the first
    argument that its core consumes."""
    writes: tuple[Index, ...] | None = None
    """The arguments that its C++ writes, counted from 0. The default is the objects that its core produces."""

    @model_validator(mode="after")
    def _states_something(self) -> Self:
        if self.origins_from is not None and self.origins in (None, "new"):
            raise Invalid("origins_from applies only to origins that are kept.", "Add origins: keep.", "origins_from")
        if self.cycles is None and self.origins is None and self.writes is None:
            raise Invalid("this states nothing.", "Give cycles, origins or writes.")
        return self


class FifoFacts(Record):
    depth: Count | Annotated[tuple[Count, ...], Field(min_length=1)] | None = None
    """Replaces the depth in the program: one number, or the producer's and then each consumer's."""
    dimensions: dict[str, Annotated[tuple[tuple[Count, Count], ...], Field(max_length=MAX_RANK)]] = Field(
        default_factory=dict
    )
    """Replaces the pattern of an end (`prod`, `cons` or `cons[2]`) with these [size, stride], the outermost first."""
    parts: tuple[str, ...] = ()
    """Replaces the order of the objectFIFOs that a link joins into this one, or distributes it to."""

    @model_validator(mode="after")
    def _states_something(self) -> Self:
        if self.depth is None and not self.dimensions and not self.parts:
            raise Invalid("this states nothing.", "Give depth, dimensions or parts.")
        return self


class HostFacts(Record):
    sequence: str | None = None
    """The runtime sequence to check. The default is each in turn."""
    arguments: dict[str, Annotated[int, Field(strict=True)]] = Field(default_factory=dict)
    """The value of a scalar argument of the sequence, or the elements that the host allocates for a buffer."""
    dispatches: Annotated[Count, Field(le=MAX_DISPATCHES)] | None = None
    """How many dispatches must work on one loaded configuration."""
    partly_written: tuple[str, ...] = ()
    """Arguments of which a dispatch is meant to write only a part."""
    waits_for_queue: bool = False
    """The compiler makes the host wait until a task queue has room."""
    max_time: Duration | None = None
    """The longest that a dispatch may take."""
    time_error: Duration | None = None
    """How much longer than the simulated dispatch a real one may take, with the driver."""


class ProgramOverlay(Scenario):
    """Of a scenario's keys it has only those that an mlir-aie program leaves open."""

    device: str = ""
    """Replaces the name in aie.device."""
    functions: dict[str, FunctionFacts] = Field(default_factory=dict)
    """What is known of the kernels, by the function's symbol."""
    objectfifos: dict[str, FifoFacts] = Field(default_factory=dict)
    """Depths, patterns and orders of links to try, by the objectFIFO's symbol."""
    host: HostFacts = HostFacts()
    """How the program is dispatched."""

    def cycles(self, function: str) -> int | None:
        return self.functions[function].cycles if function in self.functions else None

    def writes(self, function: str) -> tuple[int, ...] | None:
        return self.functions[function].writes if function in self.functions else None

    @property
    def limits_time(self) -> bool:
        return self.host.max_time is not None or any(stated.min_mb_per_s for stated in self.expect)

    def with_fifos(self, changes: Mapping[str, Mapping[str, Any]]) -> Self:
        """`changes` is what a further overlay has under `objectfifos`."""
        fifos = dict(self.objectfifos)
        for name, change in changes.items():
            old = fifos[name].model_dump() if name in fifos else {}
            dimensions = old.get("dimensions", {}) | change.get("dimensions", {})
            fifos[name] = FifoFacts.model_validate({**old, **change, "dimensions": dimensions})
        return self.model_copy(update={"objectfifos": fifos})


def load_overlay(program: Path, overlays: Sequence[Overlay], settings: Settings) -> ProgramOverlay:
    documents = (*read_documents({}, overlays, _KEYS)[1:], *read_settings(settings, _KEYS))
    tree, allowance = Map(str(program)), Allowance()
    for document in documents:
        tree = merge(tree, document.tree, document.folder, allowance, ProgramOverlay)
    overlay = validate(ProgramOverlay, tree)
    given = (str(program), *(name for document in documents for name in document.given))
    overlay._written = Written(tree, (program.absolute(), *document_paths(documents)), given)
    for number, expectation in enumerate(overlay.expect):
        if others := [key for key in _NOT_EXPECTED if key in expectation.model_fields_set]:
            cause = f"expect[{number}].{others[0]} does not apply to an mlir-aie program."
            fix = "Expect an order or min_mb_per_s, or limit the time of a dispatch with host.max_time."
            raise InputError(cause, fix, overlay.where("expect", number, others[0]))
    if overlay.host.time_error is not None and not overlay.limits_time:
        fix = "Add host.max_time, or expect a min_mb_per_s."
        raise InputError("host.time_error applies only with a limit.", fix, overlay.where("host", "time_error"))
    if overlay.writes(INLINE) is not None:
        cause = f"functions.{INLINE}.writes has no effect, since the file shows what a core's own body stores."
        raise InputError(cause, "Remove it.", overlay.where("functions", INLINE, "writes"))
    check_stated(overlay)
    return overlay
