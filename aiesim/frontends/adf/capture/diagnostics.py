"""Reads the errors of GCC and Clang."""

import re
from dataclasses import dataclass

from aiesim.errors import InputError
from aiesim.frontends.adf.capture.toolchain import Finished
from aiesim.frontends.adf.capture.unit import UNIT, Unit, place
from aiesim.phrases import one_line

_LINE = re.compile(r"^(.*?):(\d+):(?:(\d+):)? +(?:(?:fatal )?(error): )?(.*)$", re.M)
_UNKNOWN = re.compile(r"'(\w+)' (?:is not a member of|in namespace) 'adf'|named '(\w+)' in namespace 'adf'")
_UNDECLARED = re.compile(
    r"'(\w+)' (?:was not declared|has not been declared|does not name a)|(?:undeclared identifier|type name) '(\w+)'"
)
_UNSET = re.compile(r"""warning: ["'](?!_)(\w+)["'] is not defined, evaluates to""")  # _NAME is the tools' own
_GIVE_OPTIONS = "Correct it, and give the -I and -D options of your aiecompiler command."
_MAX_MESSAGE = 300


@dataclass
class CompileError:
    message: str
    line: int  # in the unit: the user's line that led to it, if there is one
    column: int

    def for_user(self, unit: Unit, source: str) -> InputError:
        where = unit.where(self.line) or source
        if unknown := _UNKNOWN.search(self.message):
            cause = f"adf::{unknown[1] or unknown[2]} is not a call that aiesim models."
            return InputError(cause, "Check the spelling, or leave it out with #ifndef AIESIM_IMPORT.", where)
        fix = _GIVE_OPTIONS
        if undeclared := _UNDECLARED.search(self.message):
            name = undeclared[1] or undeclared[2]
            fix = f"If your build defines it, add -D {name}=VALUE. If it is part of ADF, aiesim does not model it."
        return InputError(f"the graph does not compile: {shortened(self.message)}", fix, where)


def shortened(message: str) -> str:
    text = one_line(message[:_MAX_MESSAGE]).strip()
    if len(message) > _MAX_MESSAGE:
        return f"{text}..."
    return text if text.endswith((".", "?")) else f"{text}."


def compile_errors(output: str, unit: Unit) -> list[CompileError]:
    """GCC prints what led to an error inside a template before it, and Clang after it."""
    errors: list[CompileError] = []
    context: tuple[int, int] | None = None
    fresh = True
    for path, number, column, is_error, message in _LINE.findall(output):
        if path != UNIT:
            continue
        spot, users = (int(number), int(column or 1)), bool(unit.where(int(number)))
        if is_error:
            errors.append(CompileError(message, *(spot if users else context or spot)))
            fresh = True
        elif message.startswith("required ") and users and fresh:
            context, fresh = spot, False
        elif "requested here" in message and users and errors and not unit.where(errors[-1].line):
            errors[-1].line, errors[-1].column = spot
    return errors


def unset_macros(output: str) -> dict[str, str]:
    """The macros that -Wundef found, each with the first place that tests it."""
    places: dict[str, str] = {}
    for path, number, _, _, message in _LINE.findall(output):
        if unset := _UNSET.match(message):
            places.setdefault(unset[1], place(path, number))
    return places


def first_error(finished: Finished, source: str) -> InputError:
    """For a failure of the preprocessor or linker, or of the compiler itself."""
    for path, number, _, is_error, message in _LINE.findall(finished.errors):
        if is_error:
            return InputError(f"the graph does not compile: {shortened(message)}", _GIVE_OPTIONS, place(path, number))
    lines = finished.errors.strip().splitlines() or [f"it ended with status {finished.status}"]
    telling = next((line for line in lines if "error" in line), lines[0])
    fix = "Check the -D options, and that CXX is a GCC or Clang with C++17."
    return InputError(f"the compiler failed: {shortened(telling)}", fix, source)
