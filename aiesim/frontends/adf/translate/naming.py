"""Names each node after the variable that holds it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from aiesim.formats.cpp.names import CPP_KEYWORDS
from aiesim.frontends.adf.capture.survey import TOP

PathPart = str | int  # a member or an index; a path begins with the global graph

_MAX_LENGTH = 100
_ASSIGNED = re.compile(r"(\w+)\s*(?:\[[^=]*\]\s*)*(?:=|\.\s*(?:push|emplace)_back\s*\()[^;=]*\bcreate")


def identifier(text: str) -> str:
    name = "_".join(re.findall(r"\w+", text, flags=re.ASCII))[-_MAX_LENGTH:]
    return f"n_{name}" if name[:1].isdigit() or name in CPP_KEYWORDS else name


class NameClues(NamedTuple):
    path: Sequence[PathPart]  # empty for a node in a local variable, or behind a pointer
    kind: str
    label: str  # its name in ADF
    line: str  # of the source that creates it

    @property
    def rank(self) -> tuple[bool, int]:
        """Real nodes go before graphs' ports, members before other nodes, and outer ports before inner ones."""
        return (True, len(self.path)) if self.kind == "port" else (False, 0 if self.path else 1)


def node_names(nodes: Sequence[NameClues]) -> list[str]:
    """Names include the sub-graphs, and then the global graph, only if they would otherwise clash."""
    real = [node.path for node in nodes if node.path and node.kind != "port"]
    for keep in (_leaf, _within_top, _whole):
        if len({_joined(keep(path)) for path in real}) == len(real):
            break
    wanted = [_joined(keep(node.path)) if node.path else _without_path(node) for node in nodes]
    return _unique(wanted, [node.rank for node in nodes])


def _leaf(path: Sequence[PathPart]) -> Sequence[PathPart]:
    return path[max(index for index, step in enumerate(path) if isinstance(step, str)) :]


def _within_top(path: Sequence[PathPart]) -> Sequence[PathPart]:
    return path[1:] if len(path) > 1 and isinstance(path[1], str) else path


def _whole(path: Sequence[PathPart]) -> Sequence[PathPart]:
    return path[1:] if path[0] == TOP else path


def _joined(path: Sequence[PathPart]) -> str:
    return identifier("_".join(map(str, path))) or "node"


def _without_path(node: NameClues) -> str:
    assigned = _ASSIGNED.search(node.line[:1000])
    return identifier(node.label) or identifier(assigned[1] if assigned else "") or node.kind


def _unique(wanted: list[str], ranks: list[tuple[bool, int]]) -> list[str]:
    """Where names clash, the lowest rank keeps it, and equals are numbered."""
    rivals = Counter(zip(wanted, ranks, strict=True))
    names, taken, numbers = list(wanted), set(), Counter[str]()
    for index in sorted(range(len(wanted)), key=ranks.__getitem__):
        name = wish = wanted[index]
        while name in taken or (name == wish and rivals[wish, ranks[index]] > 1):
            name = f"{wish}_{numbers[wish]}"
            numbers[wish] += 1
        names[index] = name
        taken.add(name)
    return names
