"""A tree -> a pydantic model, or one message with the file, line, cause and fix."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, overload

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from aiesim.errors import InputError, looks_like_arithmetic, suggest
from aiesim.formats.yaml.tree import dotted, holds, locate, shown

T = TypeVar("T")

_PACKETS = re.compile(r"(pkt|packet)_?(split|merge|order|switch|stream|flow)|packets?$|(split|merge)s?$", re.I)
_NEEDED = {
    "int": "a whole number",
    "float": "a number",
    "finite": "a finite number",
    "bool": "true or false",
    "string": "text",
    "path": "a file name",
    "tuple": "a list",
    "list": "a list",
    "dict": "a mapping",
    "model": "a mapping",
}
_EXAMPLES = {
    "a whole number": "Write it in digits alone, such as 1024.",
    "a number": "Write it in digits, with a point if it needs one, such as 2.5.",
    "a finite number": "Write it in digits, with a point if it needs one, such as 2.5.",
    "true or false": "Write true or false, without quotes.",
    "text": "Write one word, or put the text in quotes.",
    "a file name": "Write its path, such as data/input.txt.",
    "a list": "Write it as [a, b].",
    "a mapping": "Write it as {key: value}, with a space after each colon.",
}
_BOUNDS = {"ge": "at least", "gt": "more than", "le": "at most", "lt": "less than"}


class Invalid(ValueError):
    """Raised by a model's validators. `path` leads from the value being validated to the entry at fault."""

    def __init__(self, cause: str, fix: str, *path: str | int) -> None:
        super().__init__(cause)
        self.cause, self.fix, self.path = cause, fix, path


@overload
def validate(kind: type[T], tree: Any, where: str = "", prefix: Sequence[str | int] = ()) -> T: ...
@overload
def validate(kind: Any, tree: Any, where: str = "", prefix: Sequence[str | int] = ()) -> Any: ...
def validate(kind: Any, tree: Any, where: str = "", prefix: Sequence[str | int] = ()) -> Any:
    """`tree` as a `kind`. For messages, `where` serves when the tree has no lines, and `prefix` is the tree's path."""
    try:
        return _adapter(kind).validate_python(tree)
    except ValidationError as failure:
        error = _most_telling(failure.errors(include_url=False), tree)
    path = _path(error, tree)
    if error["type"] in ("extra_forbidden", "invalid_key"):
        cause, fix = _stray_key(kind, error["loc"], path, dotted([*prefix, *path[:-1]]))
    else:
        cause, fix = _explain(error, kind, dotted([*prefix, *path]))
    raise InputError(cause, fix, locate(tree, *path) or where)


def unknown_key(key: Any, known: Sequence[str], inside: str = "") -> tuple[str, str]:
    """The cause and the fix for a key that is not among `known`."""
    if _PACKETS.match(str(key)):
        return f"a scenario has no {shown(key)}.", "Packets take no node or kind of port: give connections a packet_id."
    glued = re.match(r"(\w+)[:=](.+)", str(key))
    fix = f"Write '{glued[1]}: {glued[2]}', with a colon and a space." if glued and glued[1] in known else ""
    fix = fix or suggest(str(key)[:100].lower(), known) or "Remove it: no keys belong there."
    return f"unknown key {shown(key)}{f' in {inside}' if inside else ''}.", fix


def known_keys(kind: Any, path: Sequence[str | int] = ()) -> list[str]:
    """The keys that a `kind` may have at `path`."""
    return list({key: None for each in _kinds_at(kind, path) for key in _fields(each)})


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _path(error: ErrorDetails, tree: Any) -> list[str | int]:
    """The error's path in the tree, without the steps that pydantic adds for unions."""
    path = []
    for key in (*error["loc"], *getattr(error.get("ctx", {}).get("error"), "path", ())):
        if holds(tree, key):
            path.append(key)
            tree = tree[key]
    return path


def _most_telling(errors: list[ErrorDetails], tree: Any) -> ErrorDetails:
    """A misspelt key explains a missing one; and of a union's branches, the one that got furthest was meant."""
    if unknown := next((error for error in errors if error["type"] in ("extra_forbidden", "invalid_key")), None):
        return unknown
    first = _path(errors[0], tree)
    if errors[0]["type"] == "missing":
        return errors[0]
    rivals = [error for error in errors[:50] if _path(error, tree)[: len(first)] == first]
    return max(rivals, key=lambda error: (len(_path(error, tree)), error["type"] in ("value_error", "missing")))


def _branches(kind: Any) -> Iterator[Any]:
    if get_origin(kind) is Annotated:
        yield from _branches(get_args(kind)[0])
    elif get_origin(kind) in (Union, UnionType, tuple, list):  # a list stands for its items, which may be given alone
        for branch in get_args(kind):
            yield from _branches(branch)
    else:
        yield kind


@cache
def _fields(kind: Any) -> dict[Any, FieldInfo]:
    if get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, BaseModel):
        return {field.alias or name: field for name, field in kind.model_fields.items()}
    return {}


def _kinds_at(kind: Any, location: Sequence[str | int]) -> list[Any]:
    kinds = list(_branches(kind))
    for key in location:
        inner = [each for each in kinds if _fields(each) and each.__name__ == key]
        for each in kinds:
            if key in _fields(each):
                inner += _branches(_fields(each)[key].annotation)
            elif get_origin(each) is dict:
                inner += _branches(get_args(each)[1])
        kinds = inner or kinds
    return kinds


def _stray_key(kind: Any, location: Sequence[str | int], path: list[str | int], inside: str) -> tuple[str, str]:
    """`location` goes through the one branch of a union that the other keys chose, and `path` through all."""
    key, known = location[-1], known_keys(kind, path[:-1])
    if key not in known:
        return unknown_key(key, known, inside)
    cause = f"{shown(key)} belongs to another spelling than the other keys{f' of {inside}' if inside else ''}."
    return cause, f"With them, choose from: {', '.join(known_keys(kind, location[:-1]))}."


def _field_at(kind: Any, location: Sequence[str | int]) -> FieldInfo | None:
    """That of the key, or of the list that holds the item."""
    while location and isinstance(location[-1], int):
        location = location[:-1]
    fields = {key: field for each in _kinds_at(kind, location[:-1]) for key, field in _fields(each).items()}
    return fields.get(location[-1]) if location else None


def _explain(error: ErrorDetails, kind: Any, name: str) -> tuple[str, str]:
    code, value, context, location = error["type"], error["input"], error.get("ctx", {}), error["loc"]
    subject = name or "the document"
    field = _field_at(kind, location)
    meaning = " ".join((field.description or "").split()) if field else ""
    if isinstance(invalid := context.get("error"), Invalid):
        return (f"{name}: " if name else "") + invalid.cause, invalid.fix
    if code == "value_error":  # a plain ValueError: its first sentence is the cause, and the rest the fix
        cause, _, fix = str(invalid).removesuffix(".").partition(". ")
        return (f"{name}: " if name else "") + f"{cause}.", fix and f"{fix}."
    if location[-1:] == ("[key]",):
        return f"{name}: {shown(value)} is not a name.", "Start it with a letter."
    if code == "missing" and isinstance(location[-1], str):
        return f"{subject} needs the key '{location[-1]}'.", f"Add it. {meaning}".strip()
    if code == "missing" or code == "too_short":
        return f"{subject} has too few items.", f"Add the rest. {meaning}".strip()
    if code == "too_long":
        cause = f"{subject} has more than the limit of {context['max_length']:,} items."
        return cause, f"Shorten it. {meaning}".strip()
    if code == "literal_error":
        choices = [arg for each in _kinds_at(kind, location) if get_origin(each) is Literal for arg in get_args(each)]
        if isinstance(value, str) and _PACKETS.match(value):
            return unknown_key(value, ())
        cause = f"{subject} cannot be {shown(value)}."
        if choices and isinstance(choices[0], str):
            return cause, suggest(str(value)[:100].lower(), choices)
        return cause, f"Use {context['expected']}."
    if bound := next((key for key in _BOUNDS if key in context), None):
        cause = f"{subject} must be {_BOUNDS[bound]} {context[bound]:,}, not {shown(value)}."
        advice = f"Give a {'larger' if bound in ('ge', 'gt') else 'smaller'} number"
        if field and isinstance(location[-1], str) and not field.is_required():
            advice += ", or leave the key out"
        return cause, f"{advice}. {meaning}".strip()
    if needed := _NEEDED.get(code.partition("_")[0]):
        fix = _EXAMPLES[needed] if needed in ("a list", "a mapping") else f"{_EXAMPLES[needed]} {meaning}".strip()
        if "number" in needed and isinstance(value, str) and len(value) < 200:
            if value.strip().isdecimal():
                fix = "Remove the quotes."
            elif re.fullmatch(r"[0-9]+([, ][0-9]+)+", value):
                fix = "Write it without commas or spaces. A fraction has a point."
            elif looks_like_arithmetic(value):
                fix = f"For arithmetic in a scenario, write $({value})."
            elif value.isidentifier():
                fix = f"For a scenario's parameter, write ${value}. For `aiesim tiling`, give -D {value}=VALUE."
        elif code == "int_type" and isinstance(value, float):
            fix = "Write it without a point. In $(...), / must divide exactly; // rounds down."
        return f"{subject} must be {needed}, not {shown(value)}.", fix
    return f"{subject} cannot be {shown(value)}.", f"{error['msg']}."
