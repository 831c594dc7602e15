"""Writes out the expectations whose `at` has a `*`: one for each node or port that it matches."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from aiesim.errors import InputError, suggest
from aiesim.formats.yaml.tree import Seq, shown
from aiesim.scenario.limits import MAX_CONNECTIONS
from aiesim.scenario.model import NODE_SECTIONS, Expectation, Scenario
from aiesim.scenario.ports import Wiring

_MOST_STARS = 3
_Stating = TypeVar("_Stating", bound=Scenario)


def star_pattern(text: str) -> re.Pattern[str]:
    return re.compile(r"(\w*)".join(map(re.escape, text.split("*"))))


def expand_wildcards(scenario: _Stating, names: Callable[[str], list[str]] | None = None) -> _Stating:
    """`names` gives those that an `at` may match. The default is the scenario's own nodes or ports."""
    if not any("*" in stated.at for stated in scenario.expect):
        return scenario
    found: list[tuple[int, Expectation]] = []
    names = names or partial(_own_names, scenario, Wiring(scenario))
    for number, stated in enumerate(scenario.expect):
        where = scenario.where("expect", number, "at")
        matches = _matches(stated, names(stated.at), where) if "*" in stated.at else [stated]
        found += [(number, each) for each in matches]
        if len(found) > MAX_CONNECTIONS:
            raise InputError(f"there are more than {MAX_CONNECTIONS:,} expectations.", "Match fewer ports.", where)
    expanded = scenario.model_copy(update={"expect": tuple(each for _, each in found)})
    if tree := scenario._written.tree:  # each keeps the line of the entry that it comes from
        entries, tree = list(tree["expect"].entries()), tree.copy()
        tree["expect"] = Seq(tree["expect"].where, (entries[number] for number, _ in found))
        expanded._written = replace(scenario._written, tree=tree)
    return expanded


def _own_names(scenario: Scenario, wiring: Wiring, at: str) -> list[str]:
    nodes = [name for section in NODE_SECTIONS for name in getattr(scenario, section)]
    if "." not in at:
        return nodes
    ports = (ref for name in nodes for ref in (*wiring.ports(name, "in"), *wiring.ports(name, "out")))
    spelt = (f"{ref.node}.{ref.direction}" + (f"[{ref.index}]" if "[" in at else "") for ref in ports)
    return list(dict.fromkeys(spelt))


def _matches(stated: Expectation, names: list[str], where: str) -> Iterator[Expectation]:
    at = stated.at.strip()
    others = {key: str(value) for key in ("same_as", "latency_from", "file") if (value := getattr(stated, key))}
    if at.count("*") > _MOST_STARS:
        raise InputError(f"{shown(at)} has more than {_MOST_STARS} stars.", "Use fewer.", where)
    for key, text in others.items():
        if text.count("*") > at.count("*"):
            cause = f"{key} has more stars than at, and each stands for what the same star of at has matched."
            raise InputError(cause, "Remove the others.", where)
    pattern = star_pattern(at)
    matches = [match for name in names if (match := pattern.fullmatch(name))]
    if not matches:
        raise InputError(f"{shown(at)} matches nothing.", suggest("", names), where)
    for match in matches:
        filled: dict[str, str | Path] = {key: _filled(text, match.groups()) for key, text in others.items()}
        if "file" in filled:
            filled["file"] = Path(filled["file"])
        yield stated.model_copy(update={"at": match[0], **filled})


def _filled(text: str, matched: tuple[str, ...]) -> str:
    for each in matched:
        text = text.replace("*", each, 1)
    return text
