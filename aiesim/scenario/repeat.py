"""`repeat`: nodes, connections and expectations written once for every value of an index."""

from collections import ChainMap
from collections.abc import Iterator
from typing import Any

from aiesim.errors import InputError
from aiesim.formats.yaml.tree import Map, Seq, shown
from aiesim.formats.yaml.validation import unknown_key
from aiesim.scenario.limits import Allowance
from aiesim.scenario.model import GRAPH_SECTIONS
from aiesim.scenario.params import Scope, check_name, substitute

_KEYS = ("for", *GRAPH_SECTIONS, "repeat")
_EXAMPLE = "Write a list of blocks, each starting as in `- for: {i: 16}`."
_MAX_INDICES = 8


def expand_repeats(tree: Map, scope: Scope, allowance: Allowance) -> Map:
    """A document without `params` and `repeat`: its own entries first, then those of each block in turn."""
    flat = Map(tree.where)
    _gather(tree, scope, flat, allowance)
    return flat


def _gather(body: Map, scope: Scope, flat: Map, allowance: Allowance) -> None:
    for key, value in body.items():
        if key not in ("for", "params", "repeat"):
            _add(flat, key, substitute(value, scope, body.places[key], allowance), body.places[key])
    if (blocks := body.get("repeat")) is None:
        return
    if not isinstance(blocks, Seq):
        raise InputError(f"repeat must be a list, not {shown(blocks)}.", _EXAMPLE, body.places["repeat"])
    for block, place in blocks.entries():
        _check_block(block, place)
        for inner in _scopes(block["for"], list(block["for"]), scope, _size(block), allowance):
            _gather(block, inner, flat, allowance)


def _check_block(block: Any, place: str) -> None:
    for key in block if isinstance(block, Map) else ():
        if key not in _KEYS:
            raise InputError(*unknown_key(key, _KEYS, "a repeat block"), block.places[key])
    if not isinstance(block, Map) or not isinstance(block.get("for"), Map) or not block["for"]:
        raise InputError("a repeat block needs `for`, with an index and its count.", _EXAMPLE, place)
    if len(block["for"]) > _MAX_INDICES:
        raise InputError(f"`for` has more than the limit of {_MAX_INDICES} indices.", "Use fewer.", place)


def _size(block: Map) -> int:
    """No more than the values that one repetition of a block makes."""
    return 1 + sum(len(block[key]) for key in GRAPH_SECTIONS if isinstance(block.get(key), Map | Seq))


def _scopes(counts: Map, indices: list[str], scope: Scope, size: int, allowance: Allowance) -> Iterator[Scope]:
    """Every combination of the indices, the last one fastest. A count may use the indices before it."""
    if not indices:
        yield scope
        return
    index, place = indices[0], counts.places[indices[0]]
    check_name(index, place)
    if index in scope:
        raise InputError(f"the index {index} is already a parameter or an outer index.", "Rename it.", place)
    count = substitute(counts[index], scope, place, allowance)
    if type(count) is not int or count < 0:
        fix = f"Write a count, such as {index}: 16 or {index}: $lanes. The index runs from 0."
        raise InputError(f"the count of {index} must be a whole number, 0 or more, not {shown(count)}.", fix, place)
    allowance.require(count * size * 4, place)
    allowance.spend(count * 4, place)  # a repetition costs time even when it makes nothing
    inner = ChainMap({}, *getattr(scope, "maps", [scope]))
    for inner[index] in range(count):
        yield from _scopes(counts, indices[1:], inner, size, allowance)


def _add(flat: Map, key: str, value: Any, place: str) -> None:
    section = flat.get(key)
    if section is None:  # copied, because it will grow and may be a parameter's value
        flat.put(key, value.copy() if isinstance(value, Map | Seq) else value, flat.places.get(key, place))
    elif isinstance(section, Seq) and isinstance(value, Seq):
        for entry in value.entries():
            section.add(*entry)
    elif isinstance(section, Map) and isinstance(value, Map):
        for name, entry in value.items():
            if name in section:
                fix = "Put every index in the name, as in lane$i or k$(i)_$j."
                raise InputError(f"{shown(name)} is defined more than once in {key}.", fix, value.places[name])
            section.put(name, entry, value.places[name])
    elif value is not None:
        cause = f"{key} is {shown(value)} here, but {shown(section)} at {flat.places[key]}."
        raise InputError(cause, "Write nodes as a mapping, and connections and expect as lists.", place)
