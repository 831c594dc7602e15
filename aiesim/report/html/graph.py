"""A scenario's nodes and connections as the page draws them: marked with the findings, and with like nodes folded."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from aiesim.checks.result import Result
from aiesim.mapping.netlist import natural
from aiesim.phrases import listed, plural, rate
from aiesim.report.alike import gathered, masked
from aiesim.scenario.model import NODE_SECTIONS, Buffer, Kernel, Scenario, Sink, Source, Terminal
from aiesim.scenario.ports import Wiring, node_of

MAX_BOXES = 200
_UNFOLDED = 12  # a graph of so few nodes is drawn as it is
_ROUNDS = 64  # nodes that differ only in what lies further away than this are folded
Tone = Literal["", "bad", "limit"]


@dataclass(frozen=True)
class Mark:
    text: str = ""
    tone: Tone = ""


@dataclass(frozen=True)
class Box:
    names: list[str]  # the first is shown
    kind: str
    lines: tuple[str, ...]
    busy: float | None
    mark: Mark


@dataclass(frozen=True)
class Arrow:
    tail: int
    head: int
    connections: str
    bad: bool


@dataclass(frozen=True)
class Diagram:
    boxes: list[Box]
    arrows: list[Arrow]
    left_out: int  # boxes


def diagram(result: Result, scenario: Scenario, wiring: Wiring) -> Diagram:
    kinds = {name: section[:-1] for section in NODE_SECTIONS for name in getattr(scenario, section)}
    lines = {name: _lines(getattr(scenario, f"{kinds[name]}s")[name]) for name in sorted(kinds, key=natural)}
    marks, pairs = _marks(result), [(tail.node, head.node) for tail, head in wiring.ends]
    fold = len(lines) > _UNFOLDED
    labels = {n: (masked(n) if fold else n, kinds[n], lines[n], _fault(marks.get(n))) for n in lines}
    groups = [sorted(names, key=lambda name: name not in marks) for names in _alike(labels, pairs)]
    shown = _nearest(groups, pairs, marks)
    place = {name: number for number, names in enumerate(shown) for name in names}
    boxes = []
    for names in shown:
        first = names[0]
        busy = result.kernels[first].busy if first in result.kernels else None
        boxes.append(Box(names, kinds[first], lines[first], busy, marks.get(first, Mark())))
    stuck = {node_of(name) for name in result.deadlock}
    failing = {check.at for check in result.checks if not check.ok and check.kind != "deadlock"} - kinds.keys()
    arrows = []
    drawn = (ends for ends in wiring.ends if ends[0].node in place and ends[1].node in place)
    for alike in gathered(drawn, lambda ends: (place[ends[0].node], place[ends[1].node])):
        ports = [(wiring.name(tail), wiring.name(head)) for tail, head in alike]
        bad = any(failing & set(pair) or set(map(node_of, pair)) <= stuck for pair in ports)
        text = listed([" → ".join(pair) for pair in ports], 4)
        arrows.append(Arrow(place[alike[0][0].node], place[alike[0][1].node], text, bad))
    return Diagram(boxes, arrows, len(groups) - len(shown))


def _lines(node: Terminal | Buffer | Kernel) -> tuple[str, ...]:
    if isinstance(node, Kernel):
        cycles = "no cycles given" if node.cycles is None else plural(node.cycles, "cycle")
        return (f"fft, {cycles}" if node.function == "fft" else cycles,)
    if isinstance(node, Buffer):
        copies = {1: "one copy", 2: "ping-pong"}.get(node.num_buffers, f"{node.num_buffers} copies")
        return " × ".join(map(str, node.shape)), f"{node.dtype}, {'external' if node.external else copies}"
    port = "GMIO" if node.interface == "gmio" else f"{node.width} bits"
    first = f"{node.dtype}, {port}"
    instances = node.instances - node.unused if isinstance(node, Source) else 1
    if isinstance(node, Source | Sink) and node.sample_rate:
        return first, f"{instances} × " * (instances > 1) + rate(node.sample_rate)
    if instances > 1:
        return first, f"{instances} instances"
    return (first, f"{float(node.clock) / 1e6:.5g} MHz") if node.clock else (first,)


def _marks(result: Result) -> dict[str, Mark]:
    marks = {node_of(c.at): Mark(f"{c.kind} fails", "bad") for c in reversed(result.checks) if c.at and not c.ok}
    if result.verdict == "illegal":
        return dict.fromkeys(marks, Mark("illegal", "bad"))
    if result.bottleneck:
        name, text = node_of(result.bottleneck), "first to limit" if result.paced else "bottleneck"
        marks.setdefault(name, Mark(text, "limit"))
    return marks | {node_of(name): Mark("deadlock", "bad") for name in result.deadlock}


def _fault(mark: Mark | None) -> Mark | None:
    """Only one of several like lanes is named as the bottleneck, so that mark must not keep them apart."""
    return mark if mark and mark.tone == "bad" else None


def _numbered(labels: Iterable[tuple[str, Hashable]]) -> dict[str, int]:
    numbers: dict[Hashable, int] = {}
    return {name: numbers.setdefault(label, len(numbers)) for name, label in labels}


def _alike(labels: Mapping[str, Hashable], pairs: list[tuple[str, str]]) -> list[list[str]]:
    """Colour refinement: nodes are alike if their labels are, and their neighbours are alike in turn."""
    colours = _numbered(labels.items())
    for _ in range(_ROUNDS):
        around: dict[str, Counter[int]] = {name: Counter() for name in colours}
        for tail, head in pairs:
            around[tail][colours[head]] += 1
            around[head][~colours[tail]] += 1
        refined = _numbered((name, (colours[name], frozenset(around[name].items()))) for name in colours)
        if refined == colours:
            break
        colours = refined
    return gathered(colours, colours.__getitem__)


def _nearest(groups: list[list[str]], pairs: list[tuple[str, str]], marks: dict[str, Mark]) -> list[list[str]]:
    """As many groups as are drawn, spreading from those that are marked."""
    place = {name: number for number, names in enumerate(groups) for name in names}
    neighbours: list[dict[int, None]] = [{} for _ in groups]
    for tail, head in pairs:
        neighbours[place[tail]][place[head]] = neighbours[place[head]][place[tail]] = None
    kept: set[int] = set()
    for seed in sorted(range(len(groups)), key=lambda number: groups[number][0] not in marks):
        queue = [seed]
        for number in queue:
            if number not in kept and len(kept) < MAX_BOXES:
                kept.add(number)
                queue += neighbours[number]
    return [groups[number] for number in sorted(kept)]
