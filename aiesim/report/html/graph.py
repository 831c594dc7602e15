"""A design's nodes and links as the page draws them: marked with the findings, and with like nodes folded."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import rustworkx

from aiesim.checks.result import Blocked, Result
from aiesim.phrases import listed
from aiesim.report.alike import gathered, masked
from aiesim.report.findings import numbered_waits
from aiesim.report.html.nodes import Joint, Network, network
from aiesim.report.html.tables import SharedCore, shared_cores

MAX_BOXES = 200
_UNFOLDED = 12  # a graph of so few nodes is drawn as it is
_ROUNDS = 64  # nodes that differ only in what lies further away than this are folded
Tone = Literal["", "bad", "limit"]


@dataclass(frozen=True)
class Flag:
    text: str = ""
    tone: Tone = ""
    waits: tuple[int, ...] = ()  # its numbers in a deadlock's chain


@dataclass(frozen=True)
class Box:
    names: list[str]  # the first is shown
    kind: str
    lines: tuple[str, ...]
    busy: float | None  # of the busiest
    core: SharedCore | None
    mark: Flag
    findings: tuple[str, ...]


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


def diagram(result: Result) -> Diagram:
    design = network(result)
    marks, pairs = _marks(result, design), [(joint.tail, joint.head) for joint in design.joints]
    cores = {name: core for core in shared_cores(result) for name in core.kernels}
    fold = len(design.nodes) > _UNFOLDED
    labels = {n: (masked(n) if fold else n, node, n in cores, _fault(marks.get(n))) for n, node in design.nodes.items()}
    groups = [sorted(names, key=lambda name: name not in marks) for names in _alike(labels, pairs)]
    shown = _nearest(groups, pairs, marks)
    place = {name: number for number, names in enumerate(shown) for name in names}
    boxes = []
    for names in shown:
        node = design.nodes[names[0]]
        busy = max((result.kernels[name].busy for name in names if name in result.kernels), default=None)
        core = max((cores[name] for name in names if name in cores), key=lambda core: core.busy, default=None)
        waits = tuple(f"{n}. {wait.sentence}" for n, wait in numbered_waits(result) if _node(wait, design) == names[0])
        boxes.append(Box(names, node.kind, node.lines, busy, core, marks.get(names[0], Flag()), waits))
    faulty, arrows = _faulty_joints(result, design), []
    drawn = (joint for joint in design.joints if joint.tail in place and joint.head in place)
    for alike in gathered(drawn, lambda joint: (place[joint.tail], place[joint.head])):
        text = listed([" → ".join(joint.ports) for joint in sorted(alike, key=lambda joint: joint not in faulty)], 4)
        arrows.append(Arrow(place[alike[0].tail], place[alike[0].head], text, not faulty.isdisjoint(alike)))
    return Diagram(boxes, arrows, len(groups) - len(shown))


def _node(wait: Blocked, design: Network) -> str:
    return design.owners.get(wait.name) or design.owners.get(wait.actor, "")


def _marks(result: Result, design: Network) -> dict[str, Flag]:
    """Later marks win: what limits, what is undecided, what is blamed, what fails, and what waits for ever."""
    named: list[tuple[str, Flag]] = []
    failed = [check for check in reversed(result.checks) if not check.ok and not check.waits]
    for check in failed:
        if not check.decided:
            named += [(name, Flag("undecided", "limit")) for name in (check.at, *check.nodes)]
    if result.bottleneck:
        named.insert(0, (result.bottleneck, Flag("first to limit" if result.paced else "bottleneck", "limit")))
    failed = [check for check in failed if check.decided]
    for check in failed:
        blame = Flag("bottleneck", "limit") if check.kind in ("budget", "rate") else Flag("at fault", "bad")
        named += [(name, Flag("illegal", "bad") if result.verdict == "illegal" else blame) for name in check.nodes]
    for check in failed:
        named.append((check.at, Flag("illegal" if result.verdict == "illegal" else f"{check.kind} fails", "bad")))
    marks = {design.owners[name]: mark for name, mark in named if name in design.owners}
    for numbered in gathered(numbered_waits(result), lambda each: _node(each[1], design)):
        marks[_node(numbered[0][1], design)] = Flag("deadlock", "bad", tuple(sorted({n for n, _ in numbered})))
    return marks


def _faulty_joints(result: Result, design: Network) -> set[Joint]:
    """Those at a port that a failed check names, and those along which a deadlock's waits run."""
    failed = [check for check in result.checks if not check.ok and check.decided]
    ports = {name for check in failed if not check.waits for name in (check.at, *check.nodes)} - design.nodes.keys()
    streams = {wait.stream for _, wait in numbered_waits(result)}
    across: set[frozenset[str]] = set()
    for check in failed:
        nodes = {wait.actor: _node(wait, design) for wait in check.waits}
        across |= {frozenset((nodes[w.actor], nodes.get(w.waits_for, ""))) for w in check.waits if not w.stream}
    return {
        joint
        for joint in design.joints
        if not ports.isdisjoint(joint.ports) or joint.ports in streams or {joint.tail, joint.head} in across
    }


def _fault(mark: Flag | None) -> Flag | None:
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


def _nearest(groups: list[list[str]], pairs: list[tuple[str, str]], marks: dict[str, Flag]) -> list[list[str]]:
    """As many groups as are drawn, those that are marked first, and then their neighbours."""
    place = {name: number for number, names in enumerate(groups) for name in names}
    graph: rustworkx.PyGraph[list[str], None] = rustworkx.PyGraph()
    graph.add_nodes_from(groups)
    graph.add_edges_from_no_data([(place[tail], place[head]) for tail, head in pairs])

    def outwards(starts: list[int]) -> dict[int, None]:
        layers = rustworkx.bfs_layers(graph, starts)[1:]
        return dict.fromkeys([*starts, *(number for layer in layers for number in sorted(layer))])

    marked = [number for number, names in enumerate(groups) if names[0] in marks]
    reached = outwards(sorted(marked, key=lambda number: marks[groups[number][0]].tone != "bad"))
    for number in range(len(groups)):  # the parts that hold no mark
        if number not in reached:
            reached |= outwards([number])
    return [groups[number] for number in sorted(islice(reached, MAX_BOXES))]
