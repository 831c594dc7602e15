"""Numbers and names as messages give them."""

import re
from collections.abc import Callable, Sequence
from fractions import Fraction

Number = float | Fraction


def duration(seconds: Number, digits: int = 4) -> str:
    scale, unit = next(((s, u) for s, u in ((1, "s"), (1e-3, "ms"), (1e-6, "us")) if seconds >= s), (1e-9, "ns"))
    return f"{float(seconds) / scale:.{digits}g} {unit}"


def rate(samples_per_second: Number, digits: int = 5) -> str:
    scale, unit = next(((s, u) for s, u in ((1e10, "G"), (1e6, "M"), (1e3, "k")) if samples_per_second >= s), (1, ""))
    return f"{float(samples_per_second) / min(scale, 1e9):.{digits}g} {unit}Sa/s"


def apart(first: Number, second: Number, show: Callable[[Number, int], str], digits: int) -> tuple[str, str]:
    """Two figures with at least so many digits, and with enough to tell them apart."""
    digits = next((n for n in range(digits, 15) if show(first, n) != show(second, n)), digits)
    return show(first, digits), show(second, digits)


def rates_apart(first: Number, second: Number) -> tuple[str, str]:
    return apart(first, second, rate, 5)


def one_line(text: str) -> str:
    """Users' text of any length, safe in a terminal or a comment."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[object], most: int = 8) -> str:
    shown = ", ".join(map(str, items[:most]))
    return f"{shown} and {len(items) - most} more" if len(items) > most else shown


def natural(name: str) -> tuple[list[str | int], str]:
    """Sorts lane2 before lane10."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"([0-9]+)", name))], name
