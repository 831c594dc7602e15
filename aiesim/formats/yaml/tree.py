"""Dicts and lists that know where each entry was written. Trees share parts, so only fresh copies are changed."""

from collections.abc import Iterable
from typing import Any


class Map(dict[Any, Any]):
    """`where` is the `file:line` at which the mapping starts, and `places` has that of each key."""

    __slots__ = ("places", "where")

    def __init__(self, where: str = "") -> None:
        self.where = where
        self.places: dict[Any, str] = {}

    def put(self, key: Any, value: Any, place: str) -> None:
        self[key] = value
        self.places[key] = place

    def copy(self) -> "Map":
        twin = Map(self.where)
        twin.update(self)
        twin.places = self.places.copy()
        return twin


class Seq(list[Any]):
    """`where` is the `file:line` at which the list starts, and `places` has that of each item."""

    __slots__ = ("places", "where")

    def __init__(self, where: str = "", entries: Iterable[tuple[Any, str]] = ()) -> None:
        self.where = where
        self.places: list[str] = []
        for value, place in entries:
            self.add(value, place)

    def add(self, value: Any, place: str) -> None:
        self.append(value)
        self.places.append(place)

    def entries(self) -> Iterable[tuple[Any, str]]:
        return zip(self, self.places, strict=True)

    def copy(self) -> "Seq":
        return Seq(self.where, self.entries())


def holds(tree: Any, key: Any) -> bool:
    """Whether `tree[key]` exists."""
    if isinstance(tree, list | tuple):
        return isinstance(key, int) and 0 <= key < len(tree)
    return isinstance(tree, dict) and key in tree


def locate(tree: Any, *path: Any) -> str:
    """`file:line` of the entry at `path`, or of the nearest one around it. Steps that lead nowhere are passed over."""
    place: str = getattr(tree, "where", "")
    for key in path:
        if holds(tree, key):
            if isinstance(tree, Map | Seq):
                place = tree.places[key]
            tree = tree[key]
    return place


def dotted(path: Iterable[Any]) -> str:
    """A path as --set takes it: kernels.fft.inputs[0].size."""
    steps = (f"[{shown(key)}]" if isinstance(key, int) else f".{printable(str(key))}" for key in path)
    return "".join(steps).removeprefix(".")


def printable(text: str) -> str:
    """A user's text for a message: as it is, unless it is empty, long or has control characters."""
    return text if 0 < len(text) <= 130 and text.isprintable() else shown(text)


def shown(value: Any) -> str:
    """A user's value for a message: short, on one line, and without control characters."""
    if isinstance(value, dict | list | tuple):
        return "a mapping" if isinstance(value, dict) else "a list"
    if value is None or isinstance(value, bool):
        return {None: "nothing", True: "true", False: "false"}[value]
    if isinstance(value, int) and value.bit_length() > 190:
        return "a huge number"
    text = repr(value) if isinstance(value, str) else str(value)
    return text if len(text) <= 70 else f"{text[:60]}...{text[-4:]}"
