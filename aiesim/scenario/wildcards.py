"""Writes out the expectations that have a `*`: one for each node or port that it matches."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from aiesim.errors import InputError, suggest
from aiesim.formats.yaml.tree import Seq, shown
from aiesim.scenario.limits import MAX_CONNECTIONS
from aiesim.scenario.model import Expectation, Scenario
from aiesim.scenario.ports import Wiring

_MOST_STARS = 3
_Stating = TypeVar("_Stating", bound=Scenario)


def star_pattern(text: str) -> re.Pattern[str]:
    return re.compile(r"(\w*)".join(map(re.escape, text.split("*"))))


def expand_wildcards(scenario: _Stating, names: Callable[[str], list[str]] | None = None) -> _Stating:
    """`names` gives those that an `at` may match. The default is the scenario's own nodes or ports."""
    if not any(map(_starred_key, scenario.expect)):
        return scenario
    found: list[tuple[int, Expectation]] = []
    names = names or partial(_own_names, scenario, Wiring(scenario))
    for number, stated in enumerate(scenario.expect):
        key = _starred_key(stated)
        where = scenario.where("expect", number, key or "at")
        matches = _matches(stated, key, names(getattr(stated, key)), where) if key else [stated]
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
    nodes = list(scenario.nodes)
    if "." not in at:
        return nodes
    ports = (ref for name in nodes for ref in (*wiring.ports(name, "in"), *wiring.ports(name, "out")))
    spelt = (f"{ref.node}.{ref.direction}" + (f"[{ref.index}]" if "[" in at else "") for ref in ports)
    return list(dict.fromkeys(spelt))


def _starred_key(stated: Expectation) -> str | None:
    """The key whose stars are matched. In a join, one port is compared with many."""
    if "*" in stated.at:
        return "at"
    return "same_as" if "*" in (stated.same_as or "") and "*" in stated.select.values() else None


def _matches(stated: Expectation, lead: str, names: list[str], where: str) -> Iterator[Expectation]:
    at = getattr(stated, lead).strip()
    others = {key: str(value) for key in ("same_as", "latency_from", "file") if (value := getattr(stated, key))}
    stars = {key: text.count("*") for key, text in others.items()} | {"select": [*stated.select.values()].count("*")}
    if at.count("*") > _MOST_STARS:
        raise InputError(f"{shown(at)} has more than {_MOST_STARS} stars.", "Use fewer.", where)
    for key, count in stars.items():
        if count > at.count("*"):
            cause = f"{key} has more stars than {lead}, and each stands for what the same star of {lead} has matched."
            raise InputError(cause, "Remove the others.", where)
    pattern = star_pattern(at)
    matches = [match for name in names if (match := pattern.fullmatch(name))]
    if not matches:
        raise InputError(f"{shown(at)} matches nothing.", suggest("", names), where)
    # A star that gives an index stands for a number, unless it matches none.
    matches = [match for match in matches if all(map(str.isdecimal, match.groups()[: stars["select"]]))] or matches
    for match in matches:
        filled: dict[str, str | Path] = {key: _filled(text, match.groups()) for key, text in others.items()}
        if "file" in filled:
            filled["file"] = Path(filled["file"])
        yield stated.model_copy(update={**filled, lead: match[0], "select": _selected(stated, match, where)})


def _selected(stated: Expectation, match: re.Match[str], where: str) -> dict[str, int | str]:
    select: dict[str, int | str] = dict(stated.select)
    starred = [axis for axis, index in select.items() if index == "*"]
    for axis, text in zip(starred, match.groups(), strict=False):
        if not text.isdecimal():
            cause = f"select needs a number for {axis}, but in {match[0]} the * matches {shown(text)}."
            raise InputError(
                cause, "Write out all of the name but the number, or give each port an entry of its own.", where
            )
        select[axis] = int(text)
    return select


def _filled(text: str, matched: tuple[str, ...]) -> str:
    for each in matched:
        text = text.replace("*", each, 1)
    return text
