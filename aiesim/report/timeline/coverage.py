"""What the page and both trace formats say about a timeline."""

from aiesim.checks.result import Result
from aiesim.checks.tracks import Timeline
from aiesim.errors import InputError
from aiesim.phrases import duration


def timeline_of(result: Result) -> Timeline:
    """Empty for a design that never ran, such as an illegal one."""
    if result.timeline is None and result.ports:
        raise InputError("this result has no timeline.", "Run the scenario with trace=True.")
    return result.timeline or Timeline()


def coverage(result: Result) -> str:
    """How much of the run a trace covers."""
    graphs = timeline_of(result).coverage.values()
    if not graphs:
        return (
            f"The trace is empty, since {'an illegal' if result.verdict == 'illegal' else 'this'} design does not run."
        )
    cycles = max(graph.cycles for graph in graphs)
    extent = f"{'up to ' if any(graph.cycles < cycles for graph in graphs) else ''}the first {cycles:,} cycles"
    iterations = [graph.iterations for graph in graphs if graph.iterations is not None]
    text = f"The trace covers {extent} ({duration(cycles / result.aie_clock_mhz / 1e6)})"
    text += f" and {_range(iterations)}." if iterations else "."
    if any(graph.cut for graph in graphs):
        return f"{text} It ends at the limit on its size; the verdict rests on a longer run."
    if any(graph.deadlock_at for graph in graphs):
        return f"{text} The deadlock at its end lasts for ever."
    if result.steady_state == "proved":
        return f"{text} After that the timing is known to repeat."
    return f"{text} That is all that was simulated."


def _range(iterations: list[int]) -> str:
    low, high = min(iterations), max(iterations)
    if low != high:
        return f"{low:,} to {high:,} whole iterations, depending on the lane"
    return f"{low:,} whole iterations" if low > 1 else f"{'one' if low else 'no'} whole iteration"
