"""Numbers and names as messages give them."""

from collections.abc import Sequence
from fractions import Fraction


def duration(seconds: float | Fraction) -> str:
    scale, unit = next(((s, u) for s, u in ((1, "s"), (1e-3, "ms"), (1e-6, "us")) if seconds >= s), (1e-9, "ns"))
    return f"{float(seconds) / scale:.4g} {unit}"


def rate(samples_per_second: float | Fraction, digits: int = 5) -> str:
    scale, unit = next(((s, u) for s, u in ((1e10, "G"), (1e6, "M"), (1e3, "k")) if samples_per_second >= s), (1, ""))
    return f"{float(samples_per_second) / min(scale, 1e9):.{digits}g} {unit}Sa/s"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[object], most: int = 8) -> str:
    shown = ", ".join(map(str, items[:most]))
    return f"{shown} and {len(items) - most} more" if len(items) > most else shown
