"""The values that a scenario's keys take, each read in the spellings that people use."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, WithJsonSchema
from pydantic.json_schema import SkipJsonSchema

from aiesim.access.spellings import Index, Pattern
from aiesim.device.catalog import device_names
from aiesim.device.dtypes import DTYPES
from aiesim.errors import suggest
from aiesim.formats.cpp.names import CPP_KEYWORDS
from aiesim.formats.yaml.tree import shown
from aiesim.formats.yaml.validation import Invalid
from aiesim.scenario.limits import MAX_NAME, MAX_PATTERNS

IDENTIFIER = r"[A-Za-z_][A-Za-z0-9_]*"
_DTYPE_ALIASES = {
    "float32": "float",
    "cfloat32": "cfloat",
    "complex64": "cfloat",
    "bf16": "bfloat16",
    "half": "float16",
}
_FIRST_GENERATION = re.compile(r"(x[acq]r?)?(vc1[0-9]{3}|ve1752|vp2[58]02)|vck(190|5000)")  # parts, and boards
_NAME = re.compile(IDENTIFIER)
_WIDTH = re.compile(r"(?:adf::)?(?:plio_)?(32|64|128)[ _-]?(?:bits?)?", re.IGNORECASE)


def _name(value: str) -> str:
    if len(value) > MAX_NAME:
        raise Invalid(f"the name is longer than the limit of {MAX_NAME} characters.", "Shorten it.")
    if not _NAME.fullmatch(value):
        fix = "Use ASCII letters, digits and _, and no digit first: names become file names and C++ names."
        raise Invalid(f"{shown(value)} is not a name.", fix)
    if value in CPP_KEYWORDS:
        raise Invalid(f"'{value}' is a C++ keyword, so no graph can use it as a name.", f"Rename it, say to {value}0.")
    return value


def _dtype(value: str) -> str:
    name = value.strip().lower().removeprefix("std::").removesuffix("_t")
    name = _DTYPE_ALIASES.get(name, name)
    if name not in DTYPES:
        raise Invalid(f"unknown type {shown(value)}.", suggest(name[:MAX_NAME], DTYPES))
    return name


def _width(value: Any) -> Any:
    return int(bits[1]) if isinstance(value, str) and (bits := _WIDTH.fullmatch(value)) else value


def _device(value: str) -> str:
    if _FIRST_GENERATION.match(value.lower()):
        cause = f"{shown(value)} has the first AI Engine, which has no memory tiles and is not modelled."
        raise Invalid(cause, f"Choose a device with AIE-ML: {', '.join(device_names())}.")
    if value.lower() not in device_names():
        raise Invalid(f"unknown device {shown(value)}.", suggest(value.lower()[:MAX_NAME], device_names()))
    return value.lower()


def _speed_grade(value: Any) -> Any:
    """-2M, 2m, and a grade such as -2 that YAML takes for a number."""
    grade = re.fullmatch(r"-?([0-9][A-Za-z]*)", shown(value).strip("'"))
    return f"-{grade[1].upper()}" if grade else value


def _slice_index(value: Any) -> Any:
    if value == "*" or (type(value) is int and value >= 0):
        return value
    raise Invalid(f"{shown(value)} is not an index.", 'Give a whole number from 0 up, or "*".')


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else () if value is None else (value,)


def _function_name(value: Any) -> str:
    return value if isinstance(value, str) else f"python:{getattr(value, '__qualname__', type(value).__name__)}"


def _one_of(choices: list[Any], pattern: str) -> WithJsonSchema:
    """Editors offer the choices, and accept the other spellings."""
    return WithJsonSchema({"anyOf": [{"enum": choices}, {"type": "string", "pattern": pattern}]})


def _in_any_case(words: list[str]) -> str:
    return re.sub("[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", "|".join(words))


Name = Annotated[str, AfterValidator(_name)]
PortName = str
DTypeName = Annotated[
    str, AfterValidator(_dtype), _one_of([*DTYPES], f"^(std::)?({_in_any_case([*DTYPES, *_DTYPE_ALIASES])})(_t)?$")
]
DeviceName = Annotated[str, AfterValidator(_device), _one_of(device_names(), f"^({_in_any_case(device_names())})$")]
SpeedGrade = Annotated[str, BeforeValidator(_speed_grade), WithJsonSchema({"type": ["string", "integer"]})]
PlioWidth = Annotated[Literal[32, 64, 128], BeforeValidator(_width), _one_of([32, 64, 128], "32|64|128")]
Patterns = Annotated[tuple[Pattern, ...], Field(max_length=MAX_PATTERNS), BeforeValidator(_listed)]
SliceIndex = Annotated[int | Literal["*"], BeforeValidator(_slice_index)]
Tile = tuple[Index, Index]
Function = Annotated[
    Literal["copy", "fft"] | SkipJsonSchema[Callable[..., Any]], PlainSerializer(_function_name, when_used="json")
]
