"""A scenario's kernel as ports with their buffers, and what it does to values and origins."""

from aiesim.access.nest import element_order
from aiesim.device.dtypes import DTYPES, WORD_BYTES
from aiesim.errors import InputError, Problem
from aiesim.mapping.program import Kernel, KernelPort, Memory, Program
from aiesim.scenario import model
from aiesim.scenario.ports import PortRef

_MARGIN_BYTES = 16  # UG1079: a margin and its buffer are multiples of this


def build_kernel(name: str, scenario: model.Scenario, program: Program) -> tuple[Kernel, dict[PortRef, KernelPort]]:
    stated = scenario.kernels[name]
    ports: dict[PortRef, KernelPort] = {}
    for key, listed in (("inputs", stated.inputs), ("outputs", stated.outputs)):
        for index, port in enumerate(listed):
            if port.kind == "parameter":
                continue
            ref = PortRef(name, "out" if key == "outputs" else "in", index)
            where = scenario.where("kernels", name, key, index)
            built = _port(ref, port, where, program)
            if built.output:
                _set_origins(built, port, next((first for first in ports.values() if not first.output), None), where)
            ports[ref] = built
    where = scenario.where("kernels", name)
    kernel = Kernel(name, stated.cycles or 0, list(ports.values()), stated.function, where=where)
    if stated.function == "fft":
        kernel.points = _fft_points(kernel, stated.points)
    return kernel, ports


def _port(ref: PortRef, port: model.KernelPort, where: str, program: Program) -> KernelPort:
    assert port.kind != "parameter"
    name, dtype = f"{ref.node}.{ref.direction}[{ref.index}]", DTYPES[port.dtype]
    size, margin = port.size * dtype.bytes, port.margin * dtype.bytes
    if size % WORD_BYTES:
        cause = f"{name} moves {port.size} {dtype.name} samples ({size} bytes), but streams carry 32-bit words."
        fix = f"Make its size a multiple of {WORD_BYTES // dtype.bytes}."
        program.problems.append(Problem("resources", cause, fix, name, where))
    elif margin and (margin % _MARGIN_BYTES or size % _MARGIN_BYTES):
        cause = f"{name} has {size} bytes and a margin of {margin}; both must be multiples of {_MARGIN_BYTES}."
        fix = f"Make size and margin multiples of {_MARGIN_BYTES // dtype.bytes} samples."
        program.problems.append(Problem("resources", cause, fix, name, where))
    words, output = -(-size // WORD_BYTES), ref.direction == "out"
    built = KernelPort(name, output, port.kind, dtype, words, port.every, port.at_call, port.hold)
    if port.kind == "buffer":
        copies = 1 if port.single_buffer else 2
        built.memory = Memory(name, "compute", dtype, words, copies, margin // WORD_BYTES, where=where)
        (built.memory.writers if output else built.memory.readers).append(built)
    return built


def _set_origins(port: KernelPort, stated: model.KernelPort, first: KernelPort | None, where: str) -> None:
    origins = stated.origins
    if origins is None:
        port.keeps_origins = first is not None and (first.words, first.every) == (port.words, port.every)
        return
    if origins == "new":
        return
    assert first
    samples = size = first.words * WORD_BYTES // first.dtype.bytes
    if origins != "keep":
        try:
            port.order = element_order((origins,), (samples,))
        except InputError as error:
            raise InputError(error.cause, error.fix, where) from None
        if port.order.max(initial=0) >= samples:
            cause = f"the origins of {port.name} reach sample {port.order.max()}, but {first.name} has {samples}."
            raise InputError(cause, "Keep the pattern within the first input.", where)
        size = len(port.order)
    if size * first.dtype.bytes != port.words * WORD_BYTES:
        cause = (
            f"the origins of {port.name} cover {size * first.dtype.bytes} bytes of {first.name}, "
            f"but the port has {port.words * WORD_BYTES}."
        )
        raise InputError(cause, "Give a pattern of the output's size, or use origins: new.", where)
    port.keeps_origins = True


def _fft_points(kernel: Kernel, points: int | None) -> int:
    ports = [*kernel.inputs[:1], *kernel.outputs]
    sizes = {port.words * WORD_BYTES // port.dtype.bytes for port in ports}
    if not (kernel.inputs and kernel.outputs) or len(sizes) > 1 or any(port.dtype.components < 2 for port in ports):
        cause = f"{kernel.name} is an fft, which needs a complex input, and complex outputs of as many samples."
        raise InputError(cause, "Use cint16, cint32 or cfloat ports of one size, or function: copy.", kernel.where)
    size = sizes.pop()
    if points and size % points:
        cause = f"{kernel.name} takes {size} samples a call, which is not a whole number of {points}-point FFTs."
        raise InputError(cause, "Make points divide the port's size.", kernel.where)
    return points or size
