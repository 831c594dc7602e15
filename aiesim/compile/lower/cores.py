"""A core's routines, and the program that calls them."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from aiesim.compile.design import BalancedDesign
from aiesim.compile.lower.loops import rolled
from aiesim.compile.netlist.parts import NetKernel, NetPort
from aiesim.compile.placement import Placement
from aiesim.machine.core import Core, CorePort, Move, Routine, Step, StepLoop
from aiesim.machine.memory import LockOp


class _Call(NamedTuple):
    """Calls that agree in these have the same steps."""

    kernel: NetKernel
    used: tuple[NetPort, ...]
    released: tuple[NetPort, ...]
    opened: tuple[NetPort, ...]  # windows in their first use


def lower_core(name: str, order: tuple[NetKernel, ...], design: BalancedDesign, placement: Placement) -> Core:
    kernels = design.netlist.cores[name]
    kinds: dict[_Call, int] = {}
    calls = {kernel: iter(_number_calls(kernel, 2 * count, kinds)) for kernel, count in Counter(order).items()}
    # The first lap differs where a window fills, or where a buffer is held from one lap into the next.
    first, later = ([next(calls[kernel]) for kernel in order] for _ in range(2))
    bodies = [_steps(call, design, placement) for call in kinds]
    program = StepLoop(rolled(later, bodies), None)
    if first != later:
        program = StepLoop((*rolled(first, bodies), program))
    laps = sum(design.counts[kernel.name] for kernel in kernels) // len(order)
    steps = laps * sum(len(bodies[number]) for number in later)
    routines = tuple(_routine(kernel, design) for kernel in kernels)
    return Core(name, routines, program, steps, placement.cores.get(name))


def _number_calls(kernel: NetKernel, calls: int, kinds: dict[_Call, int]) -> list[int]:
    """The number in `kinds` of each of the first calls. Those that no asynchronous port has a part in are all alike."""

    def number(call: int) -> int:
        used = tuple(port for port in kernel.ports if port.used_in(call))
        released = tuple(port for port in kernel.ports if port.released_in(call))
        opened = tuple(port for port in used if port.window > 1 and call == port.at_call)
        return kinds.setdefault(_Call(kernel, used, released, opened), len(kinds))

    special = {0}
    for port in kernel.ports:
        if port.every > 1:
            special.update(range(port.at_call, calls, port.every))
            special.update(range(port.at_call + max(port.hold - 1, 0), calls, port.every))
    numbers = [number(next((call for call in range(calls) if call not in special), 0))] * calls
    for call in sorted(special):
        numbers[call] = number(call)
    return numbers


def _routine(kernel: NetKernel, design: BalancedDesign) -> Routine:
    calls, ports = design.counts[kernel.name], []
    for port in kernel.ports:
        buffer = design.netlist.buffer_of.get(port)
        ports.append(
            CorePort(
                name=port.name,
                output=port.output,
                kind=port.kind,
                words=port.words,
                buffers=buffer.copy_names if buffer else (),
                window=port.window,
                uses=port.uses(calls),
                dtype=port.dtype,
                margin_words=port.margin_words,
                keeps_origins=port.keeps_origins,
                order=port.order,
                where=port.where,
            )
        )
    return Routine(kernel.name, tuple(ports), calls, kernel.function, kernel.points, kernel.where)


def _steps(call: _Call, design: BalancedDesign, placement: Placement) -> tuple[Step, ...]:
    kernel = call.kernel
    acquires: dict[NetPort, LockOp] = {}
    releases: dict[NetPort, LockOp] = {}
    for port in kernel.ports:
        if buffer := design.netlist.buffer_of.get(port):
            # A kernel's buffer has one writer and one reader, so all its copies have the same locks.
            locks = placement.programs[buffer.name].locking.passes[port][0]
            if locks.acquire:
                blocks = port.window if port in call.opened else 1
                acquires[port] = LockOp(locks.acquire.lock, -blocks, port.name, port.where)
                releases[port] = replace(locks.releases[0], port=port.name, where=port.where)

    def step(numbers: range) -> Step:
        moving = [port for port in call.used if any(number in numbers for number in port.moving_steps)]
        return Step(
            routine=kernel.name,
            enters=0 in numbers,
            acquires=tuple(acquires[p] for p in call.used if p in acquires and p.steps[0] in numbers),
            cycles=sum(kernel.steps[number].cycles for number in numbers),
            moves=tuple(Move(port.name, port.words // len(port.moving_steps)) for port in moving),
            releases=tuple(releases[p] for p in call.released if p in releases and p.steps[-1] in numbers),
            where=kernel.steps[numbers[-1]].where,
        )

    count = len(kernel.steps)
    # A step takes at least a cycle, so one that is there only for an early release is left out where none is due.
    early = any(not port.hold for port in call.used)
    has_body = kernel.cycles > 0 or any(port.kind != "buffer" for port in call.used)
    if not design.netlist.scenario.kernels[kernel.name].steps and not (early and has_body):
        return (step(range(count)),)
    return tuple(step(range(number, number + 1)) for number in range(count))
