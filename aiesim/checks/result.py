"""What a run found. Field names are those of `aiesim run --json`."""

from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Literal

from numpy.typing import NDArray

from aiesim.checks.routes import RouteEntry
from aiesim.checks.tracks import Timeline
from aiesim.errors import Problem
from aiesim.machine.program import Machine
from aiesim.scenario.model import Scenario

Verdict = Literal["pass", "fail", "deadlock", "illegal", "unknown"]
_NOT_JSON = {"json": False}


@dataclass(frozen=True)
class Fix:
    """A change to the scenario. Those in `Result.fixes` were simulated, and the design passed with them."""

    why: str
    overlay: dict[str, Any]  # as JSON could hold it: a position in a list is a key such as "0"


@dataclass(frozen=True)
class Blocked:
    """One step in a deadlock's chain of waits."""

    name: str  # of a port or kernel
    node: str  # that it belongs to
    actor: str
    waits_for: str  # another actor; empty if none could let it go on
    sentence: str
    stream: tuple[str, str] | None = None  # the ends of the stream that is full or empty


@dataclass(frozen=True)
class Check:
    kind: str
    at: str
    ok: bool
    message: str
    decided: bool = field(default=True, metadata=_NOT_JSON)  # else it is not ok, and the verdict is at best unknown
    slack: float = field(default=0, metadata=_NOT_JSON)  # as a share of its limit, if it has one; below 0 if it fails
    nodes: tuple[str, ...] = field(default=(), metadata=_NOT_JSON)  # that are at fault, beside that of `at`
    waits: tuple[Blocked, ...] = field(default=(), metadata=_NOT_JSON)
    proposals: tuple[Fix, ...] = field(default=(), metadata=_NOT_JSON)  # not yet simulated; the best first

    @staticmethod
    def failed(problem: Problem, nodes: tuple[str, ...] = (), proposals: tuple[Fix, ...] = ()) -> "Check":
        nodes += problem.nodes
        return Check(problem.kind, problem.at, False, str(problem), nodes=nodes, proposals=proposals)

    @staticmethod
    def undecided(problem: Problem) -> "Check":
        """The problem's fix says what would decide it."""
        return Check(problem.kind, problem.at, False, str(problem), decided=False)


@dataclass(frozen=True)
class Bottleneck:
    name: str
    reason: str
    fix: str
    too_few_copies: bool = False  # `name` is a buffer, rather than the channel of the same name

    @property
    def explained(self) -> str:
        return f"{self.reason}. {self.fix}"


@dataclass(frozen=True)
class Latency:
    first: float
    last: float


@dataclass(frozen=True)
class PortFigures:
    direction: Literal["in", "out"]
    samples: int
    mb_per_s: float
    average_mb_per_s: float
    latency_ns: Latency | None = None


@dataclass(frozen=True)
class Instances:
    """The rates are those of the source that does worst. Without a real-time source, there is nothing to meet."""

    count: int
    required_msps: float | None
    slowest_msps: float | None
    met: int | None
    margin: float | None
    total_msps: float | None = None


@dataclass(frozen=True)
class Budget:
    """One real-time source or sink."""

    required_msps: float
    msps: tuple[float, ...]  # what each instance gets
    met: int
    margin: float
    fifo_depth_needed: int | None  # in beats; None when no depth is enough
    first_loss_ns: float | None
    plio_margin: float | None = None  # how much faster the samples could come without a faster or wider PLIO
    fullest_plio: str | None = None  # of its graph, which sets that


@dataclass(frozen=True)
class KernelFigures:
    calls: int
    busy: float


@dataclass(frozen=True)
class ChannelFigures:
    """Where a DMA channel's time goes, as fractions of the steady state."""

    tile: str
    direction: Literal["S2MM", "MM2S"]
    number: int | None
    bds: int
    transferring: float
    lock_stall: float
    starvation: float
    backpressure: float
    memory_stall: float


@dataclass(frozen=True)
class Collision:
    loser: str
    winner: str
    per_kilocycle: float


@dataclass(frozen=True)
class TileFigures:
    name: str  # its column and row, as the user's own file counts them
    column: int
    row: int  # among the memory rows
    buffers: dict[str, int]  # the byte address of each, negative or past the end if it spills in from a neighbour
    bytes: int
    s2mm: int
    mm2s: int
    bds: tuple[int, ...]  # of the even and the odd channels
    locks: int
    conflicts: tuple[float, ...]  # by bank, in a thousand steady cycles
    collisions: tuple[Collision, ...]


@dataclass(frozen=True)
class Resources:
    memory_tiles: int
    kernels: int
    plio_in: int
    plio_out: int


@dataclass(frozen=True)
class Period:
    """One graph's steady state. When it is proved, everything repeats after `repeats_after` iterations."""

    ports: tuple[str, ...]
    iterations: int  # that the figures cover
    cycles: float  # an iteration
    repeats_after: int | None


@dataclass(frozen=True)
class DispatchTime:
    """From the first operation of an mlir-aie program's runtime sequence to its last."""

    cycles: int
    ns: float


@dataclass(frozen=True)
class Effort:
    """What was simulated cycle by cycle, as opposed to being known to repeat."""

    cycles: int = 0
    stream_words: int = 0


@dataclass(frozen=True)
class ConditionsTried:
    tried: int = 0
    failed: int = 0
    witness: list[str] | None = None  # the --set strings with which --nominal fails; empty if it fails without any
    searched: bool = field(default=False, metadata=_NOT_JSON)  # else a bound covers them all, or nothing is timed


@dataclass
class Result:
    verdict: Verdict
    headline: str = ""
    checks: list[Check] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    bottleneck: str | None = None
    bottleneck_reason: str | None = None
    steady_state: Literal["proved", "measured"] | None = None
    ports: dict[str, PortFigures] = field(default_factory=dict)
    instances: Instances = Instances(0, None, None, None, None)
    budgets: dict[str, Budget] = field(default_factory=dict)
    kernels: dict[str, KernelFigures] = field(default_factory=dict)
    channels: dict[str, ChannelFigures] = field(default_factory=dict)
    resources: Resources = Resources(0, 0, 0, 0)
    tiles: list[TileFigures] = field(default_factory=list)
    routes: list[RouteEntry] = field(default_factory=list, repr=False)
    periods: list[Period] = field(default_factory=list)
    dispatch: DispatchTime | None = None
    deadlock: list[str] = field(default_factory=list)  # the ports and kernels that wait for each other
    conditions: ConditionsTried = ConditionsTried()
    fixes: list[Fix] = field(default_factory=list)
    device: str = ""
    aie_clock_mhz: float = 0
    scenario: Scenario | None = field(default=None, metadata=_NOT_JSON, repr=False)
    machine: Machine | None = field(default=None, metadata=_NOT_JSON, repr=False, compare=False)
    data: dict[str, NDArray[Any]] = field(default_factory=dict, metadata=_NOT_JSON, repr=False, compare=False)
    timeline: Timeline | None = field(default=None, metadata=_NOT_JSON, repr=False, compare=False)
    effort: Effort = field(default=Effort(), metadata=_NOT_JSON, compare=False)

    @property
    def ok(self) -> bool:
        return self.verdict == "pass"

    @property
    def paced(self) -> bool:
        """Whether real-time ports set the rate, so that the bottleneck is only what would limit first."""
        return bool(self.budgets) and all(budget.fifo_depth_needed is not None for budget in self.budgets.values())

    def to_dict(self) -> dict[str, Any]:
        """The object that `aiesim run --json` prints."""
        plain: dict[str, Any] = _plain(self)
        for port in plain["ports"].values():
            if port["direction"] == "in":
                del port["latency_ns"]
        return plain


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {f.name: _plain(getattr(value, f.name)) for f in fields(value) if f.metadata.get("json", True)}
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
