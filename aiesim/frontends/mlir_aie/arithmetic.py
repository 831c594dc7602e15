"""The `arith` and `index` dialects, over whole numbers that may be known only by their bounds, or not at all."""

import operator
import re
from collections.abc import Callable
from typing import NamedTuple

from aiesim.formats.mlir.syntax import Op, unquoted

ENDLESS = 2**32 - 2  # a loop's bound from here on stands for "for ever"


class Bounds(NamedTuple):
    """A number from `low` to `high`: the index of a loop that is not unrolled, or what is made of one."""

    low: int
    high: int


def bounds_of(value: object) -> Bounds | None:
    return Bounds(value, value) if isinstance(value, int) else value if isinstance(value, Bounds) else None


def _quotient(first: int, second: int) -> int:
    return abs(first) // abs(second) * (1 if (first < 0) == (second < 0) else -1)


_Binary = Callable[[int, int], int]
_MONOTONE: dict[str, _Binary] = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "max": max, "min": min}
_DIVISIONS: dict[str, _Binary] = {
    "div": _quotient,
    "floordiv": operator.floordiv,
    "ceildiv": lambda first, second: -(-first // second),
    "rem": lambda first, second: first - second * _quotient(first, second),
}
_BITWISE: dict[str, _Binary] = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_SHIFTS: dict[str, _Binary] = {"shl": operator.lshift, "shr": operator.rshift}
_COMPARISONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
_NAME = re.compile(r"(?:arith|index)\.(add|sub|mul|max|min|(?:floor|ceil)?div|rem|and|or|xor|shl|shr)([su]?)i?")
_CASTS = ("arith.index_cast", "arith.index_castui", "arith.extsi", "arith.extui", "arith.trunci", "index.casts")


def evaluate(op: Op, operands: list[object]) -> object:
    """None if the result is not known."""
    if op.name in ("arith.constant", "index.constant", "index.bool.constant"):
        literal = op.items[0] if op.items else ""
        return literal if isinstance(literal, int) and _width(op) else {"true": 1, "false": 0}.get(str(literal))
    if op.name in _CASTS and len(operands) == 1:
        negative = isinstance(operands[0], int) and operands[0] < 0
        return None if negative and op.name.endswith("ui") else _wrapped(op, operands[0])
    if op.name == "arith.select" and len(operands) == 3 and isinstance(operands[0], int):
        return operands[1] if operands[0] else operands[2]
    if len(operands) != 2:
        return None
    first, second = operands
    if op.name in ("arith.cmpi", "index.cmp"):
        return _compared(unquoted(op.items[0]), first, second)
    if not (match := _NAME.fullmatch(op.name)):
        return None
    name, unsigned = match[1], match[2] == "u"
    if isinstance(first, int) and isinstance(second, int):
        undefined = (name in _DIVISIONS and not second) or (name in _SHIFTS and not 0 <= second < 64)
        if undefined or (unsigned and min(first, second) < 0):
            return None
        return _wrapped(op, (_MONOTONE | _DIVISIONS | _BITWISE | _SHIFTS)[name](first, second))
    left, right = bounds_of(first), bounds_of(second)
    if name in _MONOTONE and left and right:
        corners = [_MONOTONE[name](a, b) for a in left for b in right]
        return Bounds(min(corners), max(corners)) if max(map(abs, corners)) < ENDLESS else None
    return None


def _compared(predicate: str, first: object, second: object) -> int | None:
    compare = _COMPARISONS.get(predicate[-2:])
    if compare is None or not isinstance(first, int) or not isinstance(second, int):
        return None
    if predicate[0] == "u":
        first, second = first % 2**64, second % 2**64
    return int(compare(first, second))


def _width(op: Op) -> int:
    """Of its result, in bits; 0 if that is not a whole number."""
    last = str(op.items[-3] if op.items[-2:-1] == ("loc",) and op.items[2:] else op.items[-1])
    if whole := re.fullmatch(r"[su]?i([0-9]{1,2})", last):
        return int(whole[1])
    return 0 if re.fullmatch(r"b?f[0-9]+", last) else 64


def _wrapped(op: Op, value: object) -> object:
    if not isinstance(value, int):
        return value
    width = _width(op) or 64
    half = 0 if width == 1 else 2 ** (width - 1)
    return (value + half) % 2**width - half
