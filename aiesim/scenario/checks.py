"""What a scenario alone shows to be wrong. Whether the hardware can run it is for the mapping to say."""

import dataclasses
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from aiesim.access.spellings import Record
from aiesim.device.catalog import load_device
from aiesim.device.dtypes import DTYPES, WORD_BYTES
from aiesim.device.model import Timing
from aiesim.errors import InputError, suggest
from aiesim.formats.yaml.tree import dotted, shown
from aiesim.formats.yaml.validation import Invalid
from aiesim.phrases import apart, duration
from aiesim.scenario import limits
from aiesim.scenario.model import (
    NODE_SECTIONS,
    Buffer,
    Expectation,
    Kernel,
    KernelPort,
    Scenario,
    Source,
    Terminal,
)
from aiesim.scenario.packets import check_packets
from aiesim.scenario.ports import Wiring, resolve_ports

Faults = Iterator[Invalid]
TIMING_NAMES = [constant.name for constant in dataclasses.fields(Timing)]
_DEVICE_FILES = re.compile(r"con|prn|aux|nul|(com|lpt)[1-9]", re.IGNORECASE)


def check(scenario: Scenario) -> None:
    """Raises an InputError for the first fault."""
    check_counts(dict(scenario), scenario.where())
    _refuse(scenario, _settings(scenario))
    _refuse(scenario, _names(scenario))
    for section in ("sources", "sinks"):
        for name, terminal in getattr(scenario, section).items():
            _refuse(scenario, _terminal(terminal), section, name)
    for name, buffer in scenario.buffers.items():
        _refuse(scenario, _buffer(buffer), "buffers", name)
    for name, kernel in scenario.kernels.items():
        _refuse(scenario, _kernel(kernel), "kernels", name)
        for side in ("inputs", "outputs"):
            for index, port in enumerate(getattr(kernel, side)):
                _refuse(scenario, _port(port, side), "kernels", name, side, index)
    wiring = resolve_ports(scenario)
    check_packets(scenario, wiring)
    for number, expectation in enumerate(scenario.expect):
        _refuse(scenario, _expectation(scenario, wiring, expectation, number), "expect", number)


def check_stated(scenario: Scenario) -> None:
    """Of an overlay whose graph is a program in another language: what can be checked without that graph."""
    _refuse(scenario, _timing(scenario))
    for number, expectation in enumerate(scenario.expect):
        _refuse(scenario, _demands(expectation), "expect", number)


def check_counts(sections: Mapping[str, Any], where: str) -> None:
    """Works on a tree too, so that too large a graph is refused before it is validated."""
    for noun, keys, limit in (
        ("nodes", NODE_SECTIONS, limits.MAX_NODES),
        ("connections", ["connections"], limits.MAX_CONNECTIONS),
    ):
        count = sum(len(sections[key]) for key in keys if isinstance(sections.get(key), dict | list | tuple))
        if count > limit:
            cause = f"the scenario has {count:,} {noun}, and the limit is {limit:,}."
            raise InputError(cause, "Simulate it in parts.", where)


def _refuse(scenario: Scenario, faults: Faults, *path: str | int) -> None:
    for fault in faults:
        full = (*path, *fault.path)
        raise InputError((f"{dotted(full)}: " if full else "") + fault.cause, fault.fix, scenario.where(*full))


def _idle(entry: Record, keys: str, needs: str, otherwise: str = "") -> Faults:
    """A key that would have no effect is refused, since its writer counts on one."""
    fields = type(entry).model_fields
    for key in keys.split():
        if getattr(entry, key) != fields[key].get_default(call_default_factory=True):
            yield Invalid(f"this applies only {needs}.", f"Remove it{otherwise and f', or {otherwise}'}.", key)


def _settings(scenario: Scenario) -> Faults:
    grades = load_device(scenario.device).speed_grades
    if scenario.speed_grade not in (None, *grades):
        cause = f"{scenario.device} has no speed grade {shown(scenario.speed_grade)}."
        yield Invalid(cause, suggest("", grades), "speed_grade")
    if scenario.pl_columns:
        device, (first, last) = load_device(scenario.device), scenario.pl_columns
        if not device.pl_columns:
            yield Invalid(f"{device.name} has no programmable logic.", "Remove it.", "pl_columns")
        if not first <= last < device.columns:
            fix = f"Give the first and the last, from 0 to {device.columns - 1}."
            yield Invalid(f"{device.name} has no columns from {first} to {last}.", fix, "pl_columns")
        if last - first >= device.max_pl_columns:
            cause = f"these are {last - first + 1} columns, and {device.max_pl_columns} of {device.name} reach the PL."
            yield Invalid(cause, "Give the first and the last of those.", "pl_columns")
    yield from _timing(scenario)


def _timing(scenario: Scenario) -> Faults:
    for name, value in scenario.timing.items():
        if name not in TIMING_NAMES:
            yield Invalid("there is no such timing constant.", suggest(name[:100], TIMING_NAMES), "timing", name)
        low, high = (0, limits.MAX_TIMING_CYCLES) if name.endswith("cycles") else (1, limits.MAX_TIMING_WORDS)
        if not low <= value <= high:
            yield Invalid(f"{value:,} is out of range.", f"Use {low} to {high:,}.", "timing", name)


def _names(scenario: Scenario) -> Faults:
    nodes = [(section, name) for section in NODE_SECTIONS for name in getattr(scenario, section)]
    if not nodes:
        yield Invalid(
            "the scenario has no nodes.", "Describe a graph, or an interleave block. `aiesim examples` lists some."
        )
    sections: dict[str, str] = {}
    for section, name in nodes:
        if (first := sections.setdefault(name, section)) != section:
            yield Invalid(f"the name is also used in {first}.", "Give each node a name of its own.", section, name)
    files: dict[str, str] = {}
    for name in scenario.sinks:
        if (first := files.setdefault(name.lower(), name)) != name:
            cause = f"the name differs from {first} only in case, so on some systems their output files would be one."
            yield Invalid(cause, "Rename one of them.", "sinks", name)
        if _DEVICE_FILES.fullmatch(name):
            yield Invalid("on Windows, an output file of this name is a device.", "Rename the sink.", "sinks", name)
    numbers: dict[str, int] = {}
    for number, connection in enumerate(scenario.connections):
        if connection.name and numbers.setdefault(connection.name, number) != number:
            cause = f"another connection is also named '{connection.name}'."
            yield Invalid(cause, "Rename one of them.", "connections", number, "name")


def _terminal(terminal: Terminal) -> Faults:
    if terminal.interface == "plio":
        yield from _idle(terminal, "bandwidth latency", "to a GMIO", "add interface: gmio")
    else:
        yield from _idle(terminal, "width clock", "to a PLIO")
    if isinstance(terminal, Source):
        if terminal.file is None:
            yield from _idle(terminal, "hex", "to a source with a file")
        yield from _bursts(terminal)
        if terminal.unused >= terminal.instances:
            yield Invalid(f"it leaves none of the {terminal.instances} instances in use.", "Make it smaller.", "unused")


def _bursts(source: Source) -> Faults:
    if source.sample_rate is None:
        yield from _idle(source, "bursts", "to a real-time source", "add its sample_rate")
    elif bursts := source.bursts:
        if (length := bursts.samples / source.sample_rate) > bursts.period:
            takes, period = apart(length, bursts.period, duration, 4)
            cause = f"{bursts.samples:,} samples take {takes}, which is longer than the period of {period}."
            yield Invalid(cause, "Lengthen the period, or send fewer samples.", "bursts")
        bits = source.instances * DTYPES[source.dtype].bytes * 8
        if bursts.samples % (least := math.lcm(source.group, source.width // math.gcd(bits, source.width))):
            cause = f"a burst of {bursts.samples:,} samples ends within a beat or a group."
            yield Invalid(cause, f"Use a multiple of {least}.", "bursts", "samples")


def _buffer(buffer: Buffer) -> Faults:
    if buffer.external:
        yield from _idle(buffer, "tile address banks", "to a buffer in a memory tile")
        size = math.prod(buffer.shape) * DTYPES[buffer.dtype].bytes * buffer.num_buffers
        if size > limits.MAX_EXTERNAL_BYTES:
            cause = f"the buffer has {size:,} bytes, and the limit is {limits.MAX_EXTERNAL_BYTES:,}."
            yield Invalid(cause, "Simulate a part of it.", "shape")
    else:
        yield from _idle(buffer, "bandwidth latency file column", "to an external buffer", "add external: true")
    if buffer.tile is None:
        yield from _idle(buffer, "address", "to a buffer with a pinned tile", "add tile: [column, row]")
    if buffer.file is not None:
        yield from _idle(buffer, "initial_value", "to a buffer without a file")
    if buffer.initial_value is not None:
        yield from _initial_value(buffer, buffer.initial_value)
    else:
        yield from _idle(buffer, "initial_fills", "to a buffer with an initial_value", "add initial_value: 0")
    if buffer.initial_fills > buffer.num_buffers:
        cause = f"{buffer.initial_fills} copies cannot start full, since the buffer has {buffer.num_buffers}."
        yield Invalid(cause, f"Set num_buffers: {buffer.initial_fills} or more.", "initial_fills")


def _initial_value(buffer: Buffer, given: int | float | tuple[int | float, ...]) -> Faults:
    dtype = DTYPES[buffer.dtype]
    needed = math.prod(buffer.shape) * dtype.components
    if isinstance(given, tuple) and len(given) != needed:
        fix = f"Give one number for all, or {needed:,}{': real and imaginary in turn' if dtype.components > 1 else ''}."
        yield Invalid(f"it has {len(given):,} numbers, but the buffer holds {needed:,}.", fix, "initial_value")
    if dtype.is_float:
        import ml_dtypes

        high: float = float(ml_dtypes.finfo(dtype.component).max)  # type: ignore[no-untyped-call]
        low, fix = -high, f"Use numbers from {-high:g} to {high:g}."
    else:
        low, high = np.iinfo(dtype.component).min, np.iinfo(dtype.component).max
        fix = f"Use whole numbers from {low} to {high}."
    for index, value in enumerate(given if isinstance(given, tuple) else [given]):
        if not low <= value <= high or (value % 1 and not dtype.is_float):
            item = [index] if isinstance(given, tuple) else []
            yield Invalid(f"{buffer.dtype} cannot hold {shown(value)}.", fix, "initial_value", *item)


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
        multiple = shares * max(1, WORD_BYTES // DTYPES[port.dtype].bytes)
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


def _kernel(kernel: Kernel) -> Faults:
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


def _port(port: KernelPort, side: str) -> Faults:
    if side == "inputs":
        yield from _idle(port, "origins", "to an output")
    else:
        yield from _idle(port, "margin window skips_unwritten", "to an input")
    if port.kind != "buffer":
        keys = "margin hold single_buffer num_buffers window tile skips_unwritten"
        yield from _idle(port, keys, f"to a buffer port, and this is a {port.kind}")
    if port.single_buffer:
        yield from _idle(port, "num_buffers window", "without single_buffer", "remove single_buffer")
    if port.window > 1:
        yield from _idle(port, "margin", "to a port without a window", "widen the window")
    if port.num_buffers and port.num_buffers < port.window:
        cause = f"a window of {port.window} blocks does not fit {port.num_buffers} copies."
        yield Invalid(
            cause, f"Use at least {port.window}; one more lets the next block arrive meanwhile.", "num_buffers"
        )
    if port.kind == "parameter":
        yield from _idle(port, "every at_call assumed origins", "to a port that carries data")
    if port.at_call >= port.every:
        cause = f"calls count from 0, so with every: {port.every} there is no call {port.at_call}."
        yield Invalid(cause, "Make at_call less than every.", "at_call")
    if port.hold > port.every:
        cause = f"the buffer would be held for {port.hold} calls, but is acquired again after {port.every}."
        yield Invalid(cause, "Make hold at most every.", "hold")


def _place(scenario: Scenario, wiring: Wiring, text: str, where: str) -> tuple[str, bool]:
    """What an expectation names, and whether it is a sink. An external buffer's bare name is the host's side."""
    if (buffer := scenario.buffers.get(text)) and buffer.external:
        emptied = not wiring.ports(text, "out")
        if emptied or not (wiring.ports(text, "in") or buffer.initial_value is not None):
            return text, emptied
    port = wiring.port(text, where)
    return wiring.name(port), port.node in scenario.sinks


def _overlap(expectation: Expectation) -> Faults:
    run, hop, frame = expectation.contiguous, expectation.hop, expectation.frame
    if run is None:
        yield from _idle(expectation, "hop frame", "with contiguous")
    elif hop is None:
        yield from _idle(expectation, "frame", "with hop")
    elif hop > run:
        cause = f"runs of {run} that begin every {hop} samples would leave samples out."
        yield Invalid(cause, f"Use a hop of at most {run}.", "hop")
    elif frame and (frame < run or (frame - run) % hop):
        shorter = max(0, frame - run) // hop * hop + run
        cause = f"runs of {run} that begin every {hop} samples do not end with a frame of {frame}."
        yield Invalid(cause, f"Use a frame of {shorter} or {shorter + hop} samples.", "frame")


def _expectation(scenario: Scenario, wiring: Wiring, expectation: Expectation, number: int) -> Faults:
    at, is_sink = _place(scenario, wiring, expectation.at, scenario.where("expect", number, "at"))
    same_as = expectation.same_as
    if same_as is not None and _place(scenario, wiring, same_as, scenario.where("expect", number, "same_as"))[0] == at:
        yield Invalid(f"{at} is compared with itself.", "Name a port upstream of it.", "same_as")
    yield from _demands(expectation)
    if not is_sink:
        yield from _idle(expectation, "max_latency file", f"at a sink, which {at} is not")


def _demands(expectation: Expectation) -> Faults:
    if expectation.same_as is None:
        yield from _idle(expectation, "transposed rearrange", "with same_as", "name the upstream port in same_as")
        if expectation.contiguous is None:
            yield from _idle(expectation, "ignore_padding", "with contiguous or same_as")
    if expectation.rearrange is None:
        yield from _idle(expectation, "axes", "with rearrange")
    else:
        yield from _idle(expectation, "transposed", "without rearrange", "put the transpose into rearrange")
    yield from _overlap(expectation)
    if expectation.max_latency is None:
        yield from _idle(expectation, "latency_from latency_error", "with max_latency")
    if expectation.file is None:
        yield from _idle(expectation, "tolerance", "with a file of expected values")
    demands = ("contiguous", "same_as", "min_mb_per_s", "max_latency", "file")
    if all(getattr(expectation, key) is None for key in demands):
        yield Invalid("this expects nothing.", f"Add one of: {', '.join(demands)}.")
