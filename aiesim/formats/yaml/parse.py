"""YAML 1.2 text -> a tree that knows its lines. It is built from the parser's events, so that limits act at once."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from aiesim.errors import InputError
from aiesim.formats.files import read_text
from aiesim.formats.yaml.tree import Map, Seq, printable, shown

MAX_BYTES = 8 << 20
MAX_DEPTH = 32
MAX_VALUES = 1_000_000  # with every alias written out

_WORDS = {"": None, "~": None} | {
    spelling: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
}
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]+(_[0-9]+)*)|(?P<based>0x[0-9a-fA-F]+|0o[0-7]+)"
    r"|(?P<real>[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?)"
)
_MAX_DIGITS = 100
_LEADING_GROUP = re.compile(r"[-+]?[1-9][0-9]{0,2}")
_LATER_GROUP = re.compile(r"[0-9]{3}(?![0-9])")
_BARE_PORT = re.compile(r"[{\[,:]\s*([\w$][\w$.()+*/% -]*(?<! )\[[^\][]*\])")
_IDLE_TABS = re.compile(r"^ *+\t[ \t]*+(?=#|$)", re.MULTILINE)  # on lines without content, which the parser refuses


def read_yaml(path: Path, where: str = "") -> Any:
    return parse_yaml(read_text(path, MAX_BYTES, where), str(path))


def parse_yaml(text: str, filename: str) -> Any:
    """The one document in `text`: Map, Seq, str, int, float, bool or None (also when there is no document)."""
    if len(text) > MAX_BYTES:
        raise InputError(f"the text is larger than the limit of {MAX_BYTES:,} bytes.", "Make it smaller.", filename)
    try:
        return _TreeBuilder(YAML(typ="safe").parse(_IDLE_TABS.sub("", text)), filename).document()
    except MarkedYAMLError as error:
        raise _syntax_error(error, text, filename) from None
    except (ReaderError, UnicodeError):
        start = next((at for at, char in enumerate(text) if not char.isprintable() and not char.isspace()), 0)
        line = text.count("\n", 0, start) + 1
        raise InputError("YAML does not allow a control character here.", "Remove it.", f"{filename}:{line}") from None


def scalar(text: str) -> Any:
    """What unquoted text means in YAML 1.2's core schema."""
    if text in _WORDS:
        return _WORDS[text]
    if len(text) > _MAX_DIGITS or not (number := _NUMBER.fullmatch(text)):
        return text
    return float(text) if number["real"] else int(text, 0 if number["based"] else 10)


class _Anchored(NamedTuple):
    value: Any
    values: int  # that it holds
    height: int  # its levels of nesting


class _TreeBuilder:
    def __init__(self, stream: Iterator[Any], filename: str) -> None:
        self.stream, self.filename = stream, filename
        self.anchors: dict[str, _Anchored] = {}
        self.values = self.deepest = 0
        self.line, self.line_place = -1, ""
        self.scalar: Any = None  # the event of the last unquoted one

    def place(self, event: Any) -> str:
        if event.start_mark.line != self.line:
            self.line = event.start_mark.line
            self.line_place = f"{self.filename}:{self.line + 1}"
        return self.line_place

    def document(self) -> Any:
        found = None
        for event in self.stream:
            if isinstance(event, events.DocumentStartEvent):
                value = self.value(next(self.stream), 0)
                if found is not None and value is not None:
                    fix = "Remove the '---', or put what follows it in a file of its own."
                    raise InputError("a second YAML document starts here.", fix, self.place(event))
                found = found if value is None else value
        return found

    def count(self, values: int, depth: int, event: Any) -> None:
        self.values += values
        self.deepest = max(self.deepest, depth)
        if self.values > MAX_VALUES:
            cause = f"the file holds more than the limit of {MAX_VALUES:,} values, with its aliases written out."
            raise InputError(cause, "Make it smaller.", self.place(event))
        if depth > MAX_DEPTH:
            cause = f"values are nested deeper than the limit of {MAX_DEPTH} levels."
            raise InputError(cause, "Check the brackets and the indentation.", self.place(event))

    def value(self, event: Any, depth: int) -> Any:
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self.anchors:
                fix = "Put the anchor on an earlier, finished value. Quote text that starts with *."
                raise InputError(f"the alias *{event.anchor} has no anchor.", fix, self.place(event))
            value, values, height = self.anchors[event.anchor]
            self.count(values, depth + height, event)
            return value
        if event.anchor is None:
            return self.content(event, depth)
        before, deepest, self.deepest = self.values, self.deepest, depth
        value = self.content(event, depth)
        self.anchors[event.anchor] = _Anchored(value, self.values - before, self.deepest - depth)
        self.deepest = max(self.deepest, deepest)
        return value

    def content(self, event: Any, depth: int) -> Any:
        self.count(1, depth, event)
        if event.ctag is not None and str(event.ctag) != "tag:yaml.org,2002:str":
            cause = f"YAML tags such as {shown(str(event.ctag))} are not read."
            raise InputError(cause, "Remove the tag, or quote text that starts with !.", self.place(event))
        if isinstance(event, events.ScalarEvent):
            if event.style or event.ctag is not None:
                return event.value
            if event.value.startswith("0"):
                self.refuse_thousands(self.scalar, event)
            self.scalar = event
            return scalar(event.value)
        if isinstance(event, events.MappingStartEvent):
            return self.mapping(Map(self.place(event)), depth + 1)
        items = Seq(self.place(event))
        while not isinstance(event := next(self.stream), events.SequenceEndEvent):
            place = self.place(event)
            items.add(self.value(event, depth + 1), place)
        return items

    def refuse_thousands(self, before: Any, event: Any) -> None:
        """Inside brackets, YAML reads 1,024 as two values. `event` makes no sense as a value of its own."""
        start = event.start_mark
        glued = before and (before.end_mark.line, before.end_mark.column + 1) == (start.line, start.column)
        if glued and _LEADING_GROUP.fullmatch(before.value) and _LATER_GROUP.match(event.value):
            cause = f"YAML reads {before.value},{printable(event.value)} as two values, since a comma separates them."
            fix = f"Write {before.value}{printable(event.value)}. If you mean two, put a space after the comma."
            raise InputError(cause, fix, self.place(event))

    def mapping(self, entries: Map, depth: int) -> Map:
        while not isinstance(event := next(self.stream), events.MappingEndEvent):
            before, place, key = self.scalar, self.place(event), self.value(event, depth)
            if type(key) not in (str, int):
                if not isinstance(event, events.ScalarEvent):
                    raise InputError(f"a key must be a name, not {shown(key)}.", "Check the braces and colons.", place)
                key = event.value
            if key in entries:
                cause = f"the key {shown(key)} is given twice; the first is at {entries.places[key]}."
                raise InputError(cause, "Remove or rename one of them.", place)
            entries.put(key, self.value(next(self.stream), depth), place)
            if entries[key] is None and isinstance(event, events.ScalarEvent):
                self.refuse_thousands(before, event)
        if "<<" in entries:
            _merge_keys(entries)
        return entries


def _merge_keys(entries: Map) -> None:
    merged, place = entries.pop("<<"), entries.places.pop("<<")
    for other in merged if isinstance(merged, Seq) else [merged]:
        if not isinstance(other, Map):
            raise InputError(f"<< merges mappings, not {shown(other)}.", "Write <<: *anchor.", place)
        for key, value in other.items():
            if key not in entries:
                entries.put(key, value, other.places[key])


def _syntax_error(error: MarkedYAMLError, text: str, filename: str) -> InputError:
    lines = text.split("\n")
    mark = error.problem_mark or error.context_mark
    number = min(mark.line, len(lines) - 1)
    line, where = lines[number], f"{filename}:{number + 1}"
    if "\t" in line[: len(line) - len(line.lstrip(" \t-"))]:
        return InputError("YAML does not allow tabs as indentation.", "Indent with spaces.", where)
    for near in (number, max(number - 1, 0)):
        if re.match(r"[ -]*\u00a0|[^#]*:\u00a0", lines[near]):
            cause = "YAML does not take a no-break space for a space."
            return InputError(cause, "Type the spaces of this line again.", f"{filename}:{near + 1}")
    start = max(mark.column - 200, 0)
    lead = "" if start else " ,"  # a line may go on with the braces of the one before
    for port in _BARE_PORT.finditer(lead + line[start : mark.column + 200]):
        if "flow" in (error.context or "") and port.end() >= mark.column - start:
            cause = f"YAML reads the [ in {port[1]} as the start of a list, because it stands inside braces."
            return InputError(cause, f'Put it in quotes: "{port[1]}".', where)
    cause, fix = f"this is not valid YAML: {error.problem}", "Check the indentation, brackets, colons and quotes."
    if "${" in line:
        fix = "Write $name or $(expression), without braces."
    elif line.startswith("```"):
        fix = "Remove the ``` lines, which belong to Markdown."
    elif "unexpected ':'" in cause:
        fix = "Inside braces or brackets, put a space after each key's colon, and quote text that holds a colon."
    if error.context and error.context_mark and error.context_mark.line != mark.line:
        cause += f" ({error.context} that starts on line {error.context_mark.line + 1})"
    return InputError(f"{cause}.", fix, where)
