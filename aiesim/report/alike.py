"""Gathers what differs only in the number of its lane, so that it is shown once."""

import re
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T")


def gathered(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def masked(text: str) -> str:
    return re.sub(r"[0-9]+(?:[.,][0-9]+)*", "#", text)
