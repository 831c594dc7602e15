"""A scenario's kernel as steps and ports, and what it does to values and origins."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from aiesim.access.kept import PortBlock, kept_order
from aiesim.compile.netlist.cores import CoreChoice
from aiesim.compile.netlist.parts import NetKernel, NetPort, NetStep
from aiesim.device.dtypes import DTYPES, WORD_BYTES
from aiesim.errors import InputError, Problem
from aiesim.scenario.model import Kernel, KernelPort, Scenario

_MARGIN_BYTES = 16  # UG1079: a margin and its buffer are multiples of this


def _data_ports(kernel: Kernel) -> Iterator[tuple[str, int, KernelPort]]:
    for direction, listed in (("in", kernel.inputs), ("out", kernel.outputs)):
        yield from ((direction, index, port) for index, port in enumerate(listed) if port.kind != "parameter")


def build_kernel(name: str, core: CoreChoice, scenario: Scenario) -> NetKernel:
    stated, where = scenario.kernels[name], scenario.where("kernels", name)
    steps = _steps(name, scenario)
    ports: list[NetPort] = []
    for direction, index, port in _data_ports(stated):
        dtype = DTYPES[port.dtype]
        assert port.kind != "parameter"
        built = NetPort(
            name=f"{name}.{direction}[{index}]",
            node=name,
            output=direction == "out",
            kind=port.kind,
            dtype=dtype,
            words=-(-port.size * dtype.bytes // WORD_BYTES),
            every=port.every,
            at_call=port.at_call,
            hold=port.hold,
            window=port.window,
            steps=_steps_of(stated, f"{direction}[{index}]", port, len(steps)),
            margin_words=port.margin * dtype.bytes // WORD_BYTES,
            copies=1 if port.single_buffer else port.num_buffers,
            pin=port.tile,
            where=scenario.where("kernels", name, f"{direction}puts", index),
        )
        first_input = ports[0] if ports and not ports[0].output else None
        ports.append(_with_origins(built, port, first_input) if built.output and first_input else built)
    points = _fft_points(name, ports, stated.points, where) if stated.function == "fft" else 0
    return NetKernel(name, steps, tuple(ports), stated.function, points, core.name, core.pin, where)


def _steps(name: str, scenario: Scenario) -> tuple[NetStep, ...]:
    kernel = scenario.kernels[name]
    if kernel.steps:
        cycles = kernel.step_cycles
        return tuple(NetStep(each, scenario.where("kernels", name, "steps", n)) for n, each in enumerate(cycles))
    body = NetStep(kernel.cycles or 0, scenario.where("kernels", name))
    releases_early = any(not port.hold for _, _, port in _data_ports(kernel))
    return (replace(body, cycles=0), body) if releases_early else (body,)


def _steps_of(kernel: Kernel, name: str, port: KernelPort, steps: int) -> tuple[int, ...]:
    if naming := [number for number, step in enumerate(kernel.steps) if name in step.ports]:
        return tuple(naming)
    if port.kind != "buffer":
        return (steps - 1,)
    return tuple(range(steps if port.hold else 1))


def port_problems(name: str, scenario: Scenario) -> Iterator[Problem]:
    for direction, index, port in _data_ports(scenario.kernels[name]):
        at, dtype = f"{name}.{direction}[{index}]", DTYPES[port.dtype]
        size, margin = port.size * dtype.bytes, port.margin * dtype.bytes
        if size % WORD_BYTES:
            cause = f"{at} moves {port.size} {dtype.name} samples ({size} bytes), but streams carry 32-bit words."
            fix = f"Make its size a multiple of {WORD_BYTES // dtype.bytes}."
        elif margin and (margin % _MARGIN_BYTES or size % _MARGIN_BYTES):
            cause = f"{at} has {size} bytes and a margin of {margin}; both must be multiples of {_MARGIN_BYTES}."
            fix = f"Make size and margin multiples of {_MARGIN_BYTES // dtype.bytes} samples."
        else:
            continue
        yield Problem("resources", cause, fix, at, scenario.where("kernels", name, f"{direction}puts", index))


def _runs_ahead(output: NetPort, source: NetPort, in_order: bool) -> bool:
    """Whether some step writes samples that the call has yet to read. A reordering needs them all."""
    for done, step in enumerate(output.moving_steps, 1):
        read = Fraction(sum(each <= step for each in source.moving_steps), len(source.moving_steps))
        if read < (Fraction(done, len(output.moving_steps)) if in_order else 1):
            return True
    return False


def _with_origins(port: NetPort, stated: KernelPort, first: NetPort) -> NetPort:
    origins = stated.origins
    too_early = _runs_ahead(port, first, in_order=origins in (None, "keep"))
    if origins is None:
        return replace(port, keeps_origins=not too_early and (first.words, first.every) == (port.words, port.every))
    if origins == "new":
        return port
    if too_early:
        cause = f"{port.name} is written before {first.name} is read, so it cannot hold that port's samples."
        raise InputError(cause, "Change the order of the steps, or use origins: new.", port.where)
    source = PortBlock(first.name, first.samples, first.dtype)
    order = kept_order(origins, source, PortBlock(port.name, stated.size, port.dtype), port.where)
    return replace(port, keeps_origins=True, order=order)


def _fft_points(name: str, ports: list[NetPort], points: int | None, where: str) -> int:
    inputs, outputs = [port for port in ports if not port.output], [port for port in ports if port.output]
    used = [*inputs[:1], *outputs]
    sizes = {port.samples for port in used}
    if not (inputs and outputs) or len(sizes) > 1 or any(port.dtype.components < 2 for port in used):
        cause = f"{name} is an fft, which needs a complex input, and complex outputs of as many samples."
        raise InputError(cause, "Use cint16, cint32 or cfloat ports of one size, or function: copy.", where)
    size = sizes.pop()
    if points and size % points:
        cause = f"{name} takes {size} samples a call, which is not a whole number of {points}-point FFTs."
        raise InputError(cause, "Make points divide the port's size.", where)
    return points or size
