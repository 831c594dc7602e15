"""Bounded arithmetic on numbers and names: exact for scenarios, and with C's integer rules for C++ sources."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any

from simpleeval import InvalidExpression, SimpleEval

from aiesim.errors import InputError, looks_like_arithmetic, suggest
from aiesim.formats.yaml.tree import shown

Exact = int | Fraction

MAX_LENGTH = 1000
MAX_TOKENS = 200
MAX_BITS = 128

_TOKEN = re.compile(
    r"\s*(?:(?P<name>[^\W\d]\w*(?:::\w+)*)|(?P<number>\.?[0-9](?:[eE][-+]|[\w.'])*)|(?P<sign>[-+*/%<>&|^~()]+))"
)
_C_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]+|0[bB][01]+|[0-9]+)[uUlLzZ]{0,3}")
_DECIMAL = re.compile(r"[0-9_.]+([eE][-+]?[0-9]{1,2})?")


def _bounded(value: Exact) -> Exact:
    if max(value.numerator.bit_length(), value.denominator.bit_length()) > MAX_BITS:
        raise OverflowError
    return value.numerator if value.denominator == 1 else value


def _small(count: Exact) -> int:
    if not isinstance(count, int):
        raise TypeError
    if abs(count) > MAX_BITS:
        raise OverflowError
    return count


def _truncated(a: int, b: int) -> int:
    return int(Fraction(a, b))


def _evaluator(operators: dict[type, Callable[..., Any]]) -> Callable[[ast.expr, dict[str, Exact]], Any]:
    def checked(function: Callable[..., Any]) -> Callable[..., Exact]:
        return lambda *operands: _bounded(function(*operands))

    table = {node: checked(function) for node, function in operators.items()}
    return lambda tree, names: SimpleEval(table, {}, names).eval("", tree)


_COMMON: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.LShift: lambda a, b: a << _small(b),
    ast.RShift: lambda a, b: a >> _small(b),
}
_EXACT = _evaluator(
    _COMMON
    | {
        ast.Div: Fraction,
        ast.FloorDiv: operator.floordiv,
        ast.Mod: operator.mod,
        ast.Pow: lambda a, b: Fraction(a) ** _small(b),
    }
)
_BITS: dict[type, Callable[..., Any]] = {
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.Invert: operator.invert,
}
_C = _evaluator(_COMMON | _BITS | {ast.Div: _truncated, ast.Mod: lambda a, b: a - b * _truncated(a, b)})


def evaluate(text: str, names: Mapping[str, object], where: str = "") -> Exact:
    """The exact value of an expression: 7 / 2 is the fraction 7/2, and 7 // 2 is 3."""
    return _evaluate(text, names, where, in_c=False)


def evaluate_c(text: str, names: Mapping[str, object], where: str = "") -> int:
    """The value of a C integer expression: division rounds towards zero, 010 is octal, and 4u is 4."""
    return int(_evaluate(text, names, where, in_c=True))


def _literal(text: str, in_c: bool) -> Exact:
    if not in_c:
        return _bounded(Fraction(text) if _DECIMAL.fullmatch(text) else int(text, 0))
    if not (integer := _C_INTEGER.fullmatch(text.replace("'", ""))):
        raise SyntaxError
    return _bounded(int(integer[1], 8 if re.fullmatch("0[0-9]+", integer[1]) else 0))


@lru_cache(maxsize=4096)
def _parse(text: str, in_c: bool) -> tuple[ast.expr, dict[str, str | Exact]]:
    """The syntax tree, with a placeholder for each operand so that Python's keywords and literals play no part."""
    operands: dict[str, str | Exact] = {}
    parts, at = [], 0
    while at < len(text):
        if not (token := _TOKEN.match(text, at)):
            raise SyntaxError
        at = token.end()
        parts.append(token["sign"] or f"_{len(operands)}")
        if not token["sign"]:
            operands[parts[-1]] = token["name"] or _literal(token["number"], in_c)
    tree = ast.parse(" ".join(parts), mode="eval").body
    if not all(
        isinstance(node, ast.BinOp | ast.UnaryOp | ast.Name) for node in ast.walk(tree) if isinstance(node, ast.expr)
    ):
        raise SyntaxError
    return tree, operands


def _named(name: str, names: Mapping[str, object], where: str, in_c: bool) -> Exact:
    if name not in names:
        raise InputError(f"unknown name {shown(name)}.", suggest(name, names) or "Define it first.", where)
    value = names[name]
    if isinstance(value, bool) or not isinstance(value, int | float | Fraction):
        fix = "Arithmetic takes only numbers."
        if isinstance(value, str) and looks_like_arithmetic(value):
            fix = f"Where {name} is defined, write $({value})."
        raise InputError(f"{name} is {shown(value)}, which is not a number.", fix, where)
    if in_c and not isinstance(value, int):
        raise InputError(f"{name} is {shown(value)}, which is not a whole number.", "Use an integer.", where)
    return _bounded(Fraction(repr(value)) if isinstance(value, float) else value)


def _evaluate(text: str, names: Mapping[str, object], where: str, in_c: bool) -> Exact:
    if len(text) > MAX_LENGTH or len(re.findall(r"\w+|\S", text)) > MAX_TOKENS:
        cause = (
            f"the expression is longer than the limit of {MAX_TOKENS} terms and signs, or {MAX_LENGTH:,} characters."
        )
        raise InputError(cause, "Give names to its parts.", where)
    try:
        tree, operands = _parse(text.strip(), in_c)
        values = {
            key: _named(each, names, where, in_c) if isinstance(each, str) else each for key, each in operands.items()
        }
        result: Exact = (_C if in_c else _EXACT)(tree, values)
        return result
    except ZeroDivisionError:
        cause, fix = "it divides by zero", "Check the divisor."
    except OverflowError:
        cause, fix = f"a number in it passes the limit of {MAX_BITS} bits", "Use smaller numbers."
    except TypeError:
        cause, fix = "powers and shifts need whole numbers", "Check the divisions."
    except (SyntaxError, ValueError, InvalidExpression):
        signs = "+ - * / % << >> & | ^ ~" if in_c else "+ - * / // % << >>. For a power, write **"
        cause, fix = "it is not plain arithmetic", f"Use numbers, names, parentheses and {signs}."
    raise InputError(f"cannot work out {shown(text)}: {cause}.", fix, where)
