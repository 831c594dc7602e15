"""The few figures by which whole designs are compared."""

from dataclasses import dataclass

from aiesim.checks.result import Result


@dataclass(frozen=True)
class Figures:
    """A figure that the design does not have is None."""

    margin: float | None = None  # of the tightest budget
    slowest_msps: float | None = None
    mb_per_s: float | None = None  # of all sinks together
    latency_ns: float | None = None  # the longest
    fifo_depth_needed: int | None = None  # the deepest, in beats
    kernels: int | None = None
    memory_tiles: int | None = None
    plio_in: int | None = None
    plio_out: int | None = None
    bottleneck: str | None = None
    steady_state: str | None = None


def figures_of(result: Result) -> Figures:
    if result.machine is None:
        return Figures()
    sinks = [port for port in result.ports.values() if port.direction == "out"]
    latencies = [max(port.latency_ns.first, port.latency_ns.last) for port in sinks if port.latency_ns]
    depths = [budget.fifo_depth_needed for budget in result.budgets.values()]
    return Figures(
        margin=min((budget.margin for budget in result.budgets.values()), default=None),
        slowest_msps=result.instances.slowest_msps,
        mb_per_s=sum(port.mb_per_s for port in sinks) if sinks else None,
        latency_ns=max(latencies, default=None),
        fifo_depth_needed=None if None in depths else max((depth or 0 for depth in depths), default=None),
        **vars(result.resources),
        bottleneck=result.bottleneck,
        steady_state=result.steady_state,
    )


def first_failure(result: Result) -> str:
    """Why a design does not pass; empty if it does."""
    return next((check.message for check in result.checks if not check.ok), "")
