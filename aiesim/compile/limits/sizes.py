"""Input that the simulator refuses at once: what it could only misjudge, and what is past its limits."""

from aiesim.compile.design import BalancedDesign, NetGraph
from aiesim.compile.netlist.parts import DmaPort, NetTerminal
from aiesim.connectivity import descendants
from aiesim.errors import InputError
from aiesim.machine.delays import route_fifo
from aiesim.machine.program import Machine
from aiesim.phrases import natural
from aiesim.scenario.limits import MAX_FIFO_WORDS
from aiesim.scenario.model import Scenario
from aiesim.scenario.ports import Wiring

MAX_ITERATION_WORDS = 1 << 28  # through one port, or in one buffer
MAX_ITERATION_CALLS = 1 << 23
MAX_ITERATION_CYCLES = 1 << 36  # most of a minute; the stepper's products of times and clock ratios must fit 64 bits


def require_cycles(scenario: Scenario) -> None:
    """A budget that counted a kernel as free would pass designs that fail."""
    untimed = sorted((name for name, kernel in scenario.kernels.items() if kernel.call_cycles is None), key=natural)
    sources = [name for name, source in scenario.sources.items() if source.sample_rate]
    if untimed and sources:
        downstream = descendants([(start.node, end.node) for start, end in Wiring(scenario).ends], sources)
        for source in reversed(sources):
            if name := next((name for name in untimed if name in downstream[source]), None):
                cause = f"{name} has no cycles, but it lies downstream of the real-time source {source}."
                fix = "Give the cycles of one call, such as cycles: 1200."
                raise InputError(cause, fix, scenario.where("kernels", name))


def require_small_iterations(design: BalancedDesign) -> None:
    for graph in design.graphs:
        _require_small(graph, design)


def _require_small(graph: NetGraph, design: BalancedDesign) -> None:
    def require(name: str, size: int, unit: str, limit: int) -> None:
        if size > limit:
            cause = f"one iteration is {size:,} {unit} at {name}, past the limit of {limit:,}."
            fix = "Lower repetition_count, or choose sizes with a smaller common multiple."
            fix = "Check its rate, clock or cycles, or use smaller blocks." if unit == "cycles" else fix
            raise InputError(cause, fix, design.netlist.where(name))

    movers: list[NetTerminal | DmaPort] = [*graph.terminals, *graph.dma_ports]
    for end in (*movers, *(port for kernel in graph.kernels for port in kernel.ports)):
        require(end.name, design.words(end), "words", MAX_ITERATION_WORDS)
    for buffer in graph.buffers:
        if buffer.tile == "shim":
            require(buffer.name, buffer.words, "words", MAX_ITERATION_WORDS)
    for kernel in graph.kernels:
        require(kernel.name, design.counts[kernel.name], "calls", MAX_ITERATION_CALLS)
    for kernel in graph.kernels:
        require(kernel.name, design.counts[kernel.name] * kernel.cycles, "cycles", MAX_ITERATION_CYCLES)
    for port in movers:
        if port.pace:
            words = design.words(port)
            cycles = max(port.pace.cycles(words), port.pace.due_cycles(words) or 0)
            require(port.name, int(cycles), "cycles", MAX_ITERATION_CYCLES)


def require_small_streams(machine: Machine) -> None:
    for route in machine.routes:
        if (words := route_fifo(route, machine, machine.device.timing).capacity) > MAX_FIFO_WORDS:
            cause = f"the stream into {route.target} holds {words:,} words, past the limit of {MAX_FIFO_WORDS:,}."
            raise InputError(cause, "Lower its fifo_depth or latency.", route.where)
