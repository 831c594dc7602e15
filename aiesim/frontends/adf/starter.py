"""The commented overlay that an import leaves beside its scenario, for the user to fill in."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from aiesim.formats.yaml.write import flow
from aiesim.scenario.model import Kernel, KernelPort, Scenario

_INTRODUCTION = """\
## What C++ cannot tell. An import never changes this file.
## Remove the '# ' before the lines that you need, and before their headings. The numbers are examples.
## Ports show the rates that the import assumed. Check each: once it is given here, the verdict takes it as known.

# device: xcve2802
# aie_clock: 1.25 GHz
# iterations: 8
"""


def _families(names: Iterable[str]) -> dict[str, list[str]]:
    """A key that reaches each array of nodes, with the array's nodes."""
    every, arrays = list(names), defaultdict(list)
    for name in every:
        arrays[re.sub(r"(_[0-9]+)+$", "", name)].append(name)
    keys = {}
    for start, members in arrays.items():
        if len(members) > 1 and [name for name in every if fnmatchcase(name, f"{start}_*")] == members:
            keys[f'"{start}_*"'] = members
        else:
            keys |= {f'"{name}"': [name] for name in members}
    return keys


def starter_overlay(scenario: Scenario) -> str:
    paragraphs = [_kernels(scenario), _sources(scenario), _expectations(scenario)]
    return _INTRODUCTION + "".join(
        "\n" + "".join(f"# {line}\n" for line in lines) for lines in map(list, paragraphs) if len(lines) > 1
    )


def _kernels(scenario: Scenario) -> Iterator[str]:
    yield "kernels:"
    for key, names in _families(scenario.kernels).items():
        yield f"  {key}:"
        yield "    cycles: 1000  # one call, from aiesimulator's profile"
        ports = {name: tuple(_ports(scenario.kernels[name])) for name in names}
        if len(set(ports.values())) == 1:
            yield from ports[names[0]]
        else:  # one kernel's rates must not be given to the others
            yield from (line for name, lines in ports.items() if lines for line in (f'  "{name}":', *lines))


def _ports(kernel: Kernel) -> Iterator[str]:
    if kernel.assumed_order:
        yield f"    steps: {flow(kernel.steps)}  # one call, in order; a step may have its own cycles"
    for side, ports in (("in", kernel.inputs), ("out", kernel.outputs)):
        lines = [f"      {index}: {_rate(port, side, kernel)}" for index, port in enumerate(ports) if port.assumed]
        yield from [f"    {side}puts:", *lines] if lines else []


def _rate(port: KernelPort, side: str, kernel: Kernel) -> str:
    if port.kind != "buffer":
        return f"{{size: {port.size}}}  # samples that a call moves"
    early = side == "out" and not kernel.steps
    remark = "when the kernel takes the buffer" + ("; hold: 0 if it releases it first thing" if early else "")
    return f"{{every: {port.every}, at_call: {port.at_call}, hold: {port.hold}}}  # {remark}"


def _sources(scenario: Scenario) -> Iterator[str]:
    yield "sources:"
    for key in _families(scenario.sources):
        yield f"  {key}: {{instances: 1, sample_rate: 100 MSa/s}}  # interleaved signals, and the rate of each"


def _expectations(scenario: Scenario) -> Iterator[str]:
    yield "expect:"
    for sink in list(scenario.sinks)[:1]:
        yield f'  - {{at: "{sink}", min_mb_per_s: 100}}  # for order: same_as, rearrange, contiguous'
