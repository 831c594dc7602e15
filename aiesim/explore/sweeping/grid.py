"""`--vary` texts -> the points of a grid."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import islice, product
from math import prod
from typing import Any

from aiesim.errors import InputError
from aiesim.formats.yaml.parse import parse_yaml
from aiesim.formats.yaml.tree import printable, shown
from aiesim.scenario.python_values import as_tree

Vary = Mapping[str, Iterable[object] | str] | Sequence[str]
Axes = dict[str, list[Any]]
Point = dict[str, Any]

MAX_POINTS = 100_000
_AMOUNT = r"\s*(-?[0-9]{1,15}(?:\.[0-9]{1,9})?)\s*([^\W\d][\w/]{0,11})?\s*"
_RANGE = re.compile(rf"{_AMOUNT}\.\.{_AMOUNT}(?::\s*(x)?{_AMOUNT})?")
_MEANT_AS_RANGE = re.compile(r"-?[0-9][0-9.]*\s*([^\W\d][\w/]*\s*)?(\.\.|:|-\s*[0-9][^.]*$)")
_WITH_COLON = re.compile(r"(?<![^,]) *(-?[0-9][\w./ -]*:(?! )[\w./ :-]*)(?![^,])")  # which YAML wants quoted
_RANGE_FIX = "Write a range as 1000..1400:100, 400..600:50 MHz or 1..16:x2."
_FIX = "Write key=v1,v2 or key=first..last:step, as in kernels.fft.cycles=2000..2600:100."


def read_axes(vary: Vary) -> Axes:
    if isinstance(vary, Mapping):
        given: list[tuple[str, Any]] = [(str(key), values) for key, values in vary.items()]
    else:
        texts = [vary] if isinstance(vary, str) else vary
        given = [(key.strip(), values) for key, _, values in (text.partition("=") for text in texts)]
    if not given:
        raise InputError("there is nothing to vary.", _FIX, "--vary")
    axes: Axes = {}
    for key, values in given:
        place = f"--vary {printable(key)}"
        if key in axes:
            raise InputError("it is varied twice.", "Give all its values in one list.", place)
        listed = _parsed(values, place) if isinstance(values, str) else values
        if not isinstance(listed, Iterable):
            raise InputError(f"{shown(values)} is not a list of values.", "Put it in a list.", place)
        axes[key] = [as_tree(value, place) for value in islice(listed, MAX_POINTS + 1)]
        if not axes[key]:
            raise InputError("there are no values.", _FIX, place)
        if prod(map(len, axes.values())) > MAX_POINTS:
            raise InputError(f"the grid has more than the limit of {MAX_POINTS:,} points.", "Take larger steps.", place)
    return axes


def points(axes: Axes) -> list[Point]:
    """In grid order: the last axis changes fastest."""
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def _parsed(text: str, place: str) -> Iterator[Any]:
    if grouped := re.search(r"[0-9],0[0-9][0-9]\b", text):
        raise InputError(f"the comma in {grouped[0]} separates two values.", "Write numbers without commas.", place)
    try:
        values = parse_yaml("[" + _WITH_COLON.sub(r'"\1"', text) + "]", place)
    except InputError as error:
        raise InputError(error.cause, _FIX, place) from None
    if not isinstance(values, list):
        raise InputError(f"{shown(text)} is not a list of values.", _FIX, place)
    for value in values:
        if isinstance(value, str) and (found := _RANGE.fullmatch(value)):
            yield from _range(found, place)
        elif isinstance(value, str) and _MEANT_AS_RANGE.match(value):
            raise InputError(f"{shown(value)} is not a range.", _RANGE_FIX, place)
        else:
            yield value


def _range(found: re.Match[str], place: str) -> Iterator[Any]:
    """Both ends are included. Decimals keep 0.1..0.3:0.1 exact."""
    first, last, step = (Decimal(found[group] or 1) for group in (1, 3, 6))
    units, times = {found[group] for group in (2, 4, 7)} - {None}, bool(found[5])
    if len(units) > 1:
        raise InputError(f"{shown(found[0])} mixes units.", "Use one unit for both ends and the step.", place)
    rises = (step > 1 and first > 0) if times else step > 0
    if first > last or not rises:
        raise InputError(f"{shown(found[0])} does not rise from its first value to its last.", _RANGE_FIX, place)
    value = first
    while value <= last:
        number = int(value) if value == int(value) else float(value)
        yield f"{number} {next(iter(units))}" if units else number
        value = value * step if times else value + step
