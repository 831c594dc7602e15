"""The faults of kernels, their steps and their ports."""

from aiesim.device.dtypes import DTYPES
from aiesim.errors import suggest
from aiesim.formats.yaml.tree import shown
from aiesim.formats.yaml.validation import Invalid
from aiesim.scenario.checks.faults import Faults, idle_keys
from aiesim.scenario.model import Kernel, KernelPort


def kernel_faults(kernel: Kernel) -> Faults:
    if kernel.steps:
        yield from _steps(kernel)
    if next((port.kind for port in kernel.inputs if port.kind != "parameter"), "buffer") != "buffer":
        for index, port in enumerate(kernel.outputs):
            if port.kind == "buffer" and not port.hold:
                cause = "the buffer would be released before the kernel has read its first input."
                yield Invalid(cause, "Use hold: 1, or list a buffer input first.", "outputs", index, "hold")
    if all(port.kind == "parameter" for port in kernel.inputs + kernel.outputs):
        yield Invalid("the kernel has no port that carries data.", "Give it inputs or outputs.")
    if all(port.kind == "parameter" for port in kernel.inputs):
        for index, port in enumerate(kernel.outputs):
            if port.origins not in (None, "new"):
                yield Invalid(
                    "the kernel has no input whose origins to keep.", "Remove it.", "outputs", index, "origins"
                )


def _steps(kernel: Kernel) -> Faults:
    sides = ("in", kernel.inputs), ("out", kernel.outputs)
    ports = {f"{side}[{n}]": p for side, listed in sides for n, p in enumerate(listed) if p.kind != "parameter"}
    for number, step in enumerate(kernel.steps):
        if not step.ports and step.cycles is None and kernel.cycles is None:
            yield Invalid("the step does nothing.", "Give it ports or cycles, or remove it.", "steps", number)
        for name in step.ports:
            if name not in ports:
                cause = f"the kernel has no port {shown(name)} that carries data."
                yield Invalid(cause, suggest("", ports), "steps", number, "ports")
    for name, port in ports.items():
        shares = sum(name in step.ports for step in kernel.steps)
        if port.kind != "buffer" and not shares:
            yield Invalid(f"no step names the {port.kind} {name}.", "Add it to the step in which it moves.", "steps")
        multiple = shares * DTYPES[port.dtype].per_word
        if port.kind != "buffer" and shares > 1 and port.size % multiple:
            cause = f"{shares} steps cannot share the {port.size} samples of {name} equally, in whole words."
            yield Invalid(cause, f"Make its size, which is that of the whole call, a multiple of {multiple}.", "steps")
        if not port.hold:
            cause = f"{name} has hold: 0, but the steps say when it is released."
            yield Invalid(cause, "Remove hold, and name the port in the first step only.", "steps")
    stated = [step.cycles for step in kernel.steps if step.cycles is not None]
    left = 0 if kernel.cycles is None else kernel.cycles - sum(stated)
    if left < 0 or (left and len(stated) == len(kernel.steps)):
        cause = f"it is {kernel.cycles:,}, but the cycles of the steps add up to {sum(stated):,}."
        yield Invalid(cause, "Remove it, or leave out the cycles of the steps that are to share it.", "cycles")


def port_faults(port: KernelPort, side: str) -> Faults:
    if side == "inputs":
        yield from idle_keys(port, "origins", "to an output")
    else:
        yield from idle_keys(port, "margin window skips_unwritten", "to an input")
    if port.kind != "buffer":
        keys = "margin hold single_buffer num_buffers window tile skips_unwritten"
        yield from idle_keys(port, keys, f"to a buffer port, and this is a {port.kind}")
    if port.single_buffer:
        yield from idle_keys(port, "num_buffers window", "without single_buffer", "remove single_buffer")
    if port.window > 1:
        yield from idle_keys(port, "margin", "to a port without a window", "widen the window")
    if port.num_buffers and port.num_buffers < port.window:
        cause = f"a window of {port.window} blocks does not fit {port.num_buffers} copies."
        yield Invalid(
            cause, f"Use at least {port.window}; one more lets the next block arrive meanwhile.", "num_buffers"
        )
    if port.kind == "parameter":
        yield from idle_keys(port, "every at_call assumed origins", "to a port that carries data")
    if port.at_call >= port.every:
        cause = f"calls count from 0, so with every: {port.every} there is no call {port.at_call}."
        yield Invalid(cause, "Make at_call less than every.", "at_call")
    if port.hold > port.every:
        cause = f"the buffer would be held for {port.hold} calls, but is acquired again after {port.every}."
        yield Invalid(cause, "Make hold at most every.", "hold")
