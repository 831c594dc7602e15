"""`params`, and their substitution as $name and $(expression)."""

import re
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import Any

from aiesim.errors import InputError, suggest
from aiesim.formats.arithmetic import evaluate
from aiesim.formats.yaml.tree import Map, Seq, shown
from aiesim.scenario.fields import IDENTIFIER
from aiesim.scenario.limits import MAX_TEXT, Allowance

Scope = Mapping[str, Any]
_NAME = re.compile(IDENTIFIER)
_PARENTHESIS = re.compile("[()]")


def check_name(name: Any, where: str) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        cause = f"{shown(name)} cannot name a parameter or an index."
        raise InputError(cause, "Use ASCII letters, digits and _, and no digit first.", where)


def resolve_params(params: Map, allowance: Allowance) -> Scope:
    """The value of each parameter. They may use each other, in any order."""
    needs = {}
    for name, value in params.items():
        check_name(name, params.places[name])
        needs[name] = sorted(mentions(value) & params.keys())
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        circle = error.args[1][::-1]
        cause = f"{circle[0]} is defined by itself: {' uses '.join(circle[:12])}."
        raise InputError(cause, "Give one of them a plain value.", params.places[circle[0]]) from None
    scope: dict[str, Any] = {}
    sizes: dict[int, int] = {}
    for name in order:
        fill = _text if isinstance(params[name], str) else substitute  # a fraction stays exact for later arithmetic
        scope[name] = fill(params[name], scope, params.places[name], allowance)
        allowance.require(_size(scope[name], sizes), params.places[name])
    return scope


def _size(tree: Any, known: dict[int, int]) -> int:
    """The values in a tree once its shared parts are written out, found without writing them out."""
    if not isinstance(tree, Map | Seq):
        return 1
    if id(tree) not in known:
        known[id(tree)] = 1 + sum(_size(item, known) for item in (tree.values() if isinstance(tree, Map) else tree))
    return known[id(tree)]


def mentions(tree: Any) -> set[str]:
    """The names that a tree's substitutions use."""
    texts = (text for text in _strings(tree) if "$" in text and len(text) <= MAX_TEXT)
    return {name for text in texts for part in (_parts(text) or ())[1::2] for name in _NAME.findall(part)}


def _strings(tree: Any) -> Iterator[str]:
    if isinstance(tree, str):
        yield tree
    elif isinstance(tree, Map | Seq):
        for item in [*tree, *tree.values()] if isinstance(tree, Map) else tree:
            yield from _strings(item)


def substitute(tree: Any, scope: Scope, place: str, allowance: Allowance) -> Any:
    """The tree with every $ in its keys and values worked out."""
    if isinstance(tree, str):
        value = _text(tree, scope, place, allowance)
        # To the model, a Fraction is a quantity that already has its unit.
        return float(value) if "$" in tree and isinstance(value, Fraction) else value
    if isinstance(tree, Seq):
        allowance.spend(len(tree), place)
        return Seq(tree.where, ((substitute(item, scope, at, allowance), at) for item, at in tree.entries()))
    if not isinstance(tree, Map):
        return tree
    allowance.spend(len(tree), place)
    entries = Map(tree.where)
    for written, value in tree.items():
        at = tree.places[written]
        key = substitute(written, scope, at, allowance)
        if type(key) not in (str, int):
            cause = f"a key must be a name, but {shown(written)} gives {shown(key)}."
            raise InputError(cause, "Use a parameter that is a name or a whole number.", at)
        if key in entries:
            raise InputError(f"the key {shown(key)} is given twice.", "Remove or rename one of them.", at)
        entries.put(key, substitute(value, scope, at, allowance), at)
    return entries


@lru_cache(maxsize=4096)
def _parts(text: str) -> tuple[str, ...] | None:
    """Plain text and expressions in turn, starting and ending with plain text; None if a dollar starts nothing."""
    parts, at = [""], 0
    while (dollar := text.find("$", at)) >= 0:
        parts[-1] += text[at:dollar]
        if text.startswith("$$", dollar):
            parts[-1] += "$"
            at = dollar + 2
        elif name := _NAME.match(text, dollar + 1):
            parts += [name[0], ""]
            at = name.end()
        elif text.startswith("$(", dollar) and (at := _after_parentheses(text, dollar + 1)):
            parts += [text[dollar + 2 : at - 1].replace("$", "").strip(), ""]
        else:
            return None
    return *parts[:-1], parts[-1] + text[at:]


def _after_parentheses(text: str, start: int) -> int:
    depth = 0
    for parenthesis in _PARENTHESIS.finditer(text, start):
        depth += 1 if parenthesis[0] == "(" else -1
        if depth == 0:
            return parenthesis.end()
    return 0


def _text(text: str, scope: Scope, place: str, allowance: Allowance) -> Any:
    if "$" not in text:
        return text
    _check_length(len(text), place)
    allowance.spend(len(text) // 8, place)
    if (parts := _parts(text)) is None:
        fix = "Write $name or $(expression), or $$ for a dollar."
        raise InputError(f"a $ in {shown(text)} starts neither a name nor a closed parenthesis.", fix, place)
    if len(parts) == 3 and not parts[0] and not parts[2]:
        return _value(parts[1], scope, place)
    pieces = [_piece(part, scope, place) if at % 2 else part for at, part in enumerate(parts)]
    _check_length(sum(map(len, pieces)), place)
    return "".join(pieces)


def _check_length(length: int, place: str) -> None:
    if length > MAX_TEXT:
        raise InputError(f"text with a $ is longer than the limit of {MAX_TEXT:,} characters.", "Shorten it.", place)


def _piece(expression: str, scope: Scope, place: str) -> str:
    value = _value(expression, scope, place)
    if value is None or isinstance(value, Map | Seq):
        raise InputError(
            f"${expression} is {shown(value)}, which cannot be part of a text.", "Let it stand alone.", place
        )
    return shown(value) if isinstance(value, int) else str(value)


def _value(expression: str, scope: Scope, place: str) -> Any:
    if expression in scope:
        return scope[expression]
    if not _NAME.fullmatch(expression):
        return evaluate(expression, scope, place)
    head = expression.partition("_")[0]
    if head in scope:
        fix = f"To join text to ${head}, write $({head}){expression.removeprefix(head)}."
    else:
        fix = suggest(expression[:100], scope) or "Define it under params, or write $$ for a dollar."
    raise InputError(f"unknown parameter {shown(expression)}.", fix, place)
