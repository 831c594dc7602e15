"""Gathers what differs only in the number of its lane, so that it is shown once."""

import math
import re
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T")

_CLOSE = 0.05
_FIGURE = re.compile(r"(?<![\w\[:.,])[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?")  # not in a name, an index or file:line


def gathered(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def masked(text: str) -> str:
    return re.sub(r"[0-9]+(?:[.,][0-9]+)*", "#", text)


def lane_numbers(name: str) -> list[int]:
    return [int(number) for number in re.findall("[0-9]+", name)]


def alike_messages(items: Iterable[T], text: Callable[[T], str] = str) -> list[list[T]]:
    """Messages with the same words, and with figures within 5% of the first one's. So none hides a much worse one."""
    groups: list[list[T]] = []
    known: dict[str, list[tuple[list[float], list[T]]]] = {}
    for item in items:
        figures = [float(figure.replace(",", "")) for figure in _FIGURE.findall(text(item))]
        kinds = known.setdefault(masked(text(item)), [])
        group = next((group for first, group in kinds if _close(first, figures)), None)
        if group is None:
            groups.append(group := [])
            kinds.append((figures, group))
        group.append(item)
    return groups


def _close(first: list[float], second: list[float]) -> bool:
    pairs = zip(first, second, strict=False)
    return len(first) == len(second) and all(math.isclose(a, b, rel_tol=_CLOSE) for a, b in pairs)
