"""A `tiling({...})` or `buffer_descriptor(...)` pasted from C++ -> the tree that the same pattern gives in YAML."""

import re
from collections.abc import Mapping
from typing import Any

from aiesim.access.words import BufferDescriptor, descriptor_patterns
from aiesim.device.dtypes import DType
from aiesim.errors import InputError
from aiesim.formats.arithmetic import evaluate_c
from aiesim.formats.cpp.tokens import MAX_DEPTH, MAX_TOKENS, WHOLE_GRAPH, Token, tokenize
from aiesim.formats.yaml.tree import Map, Seq, shown
from aiesim.formats.yaml.validation import validate

# Releases differ in the order of the fields after these.
_TILING_FIELDS = ("buffer_dimension", "tiling_dimension", "offset", "tile_traversal", "packet_port_id")
_LOOP_FIELDS = ("dimension", "stride", "wrap")
_TILING_TYPES = ("tiling", "tiling_parameters")
_DESCRIPTOR_FIELDS = ("length", "offset", "stepsize", "wrap")
_WRAPPERS = (*_TILING_TYPES, "buffer_descriptor", "access_pattern", "traversing_parameters", "std::vector")
_ACCESS = {"read_access": "read", "write_access": "write"}
_UNRELATED = ("using", "connect", "dimensions", "location", "num_buffers", "repetition_count", "runtime", "source")
_QUALIFIERS = ("const", "constexpr", "static", "inline")
_INTEGER = r"(?:(?:std::)?(?:u?int(?:32|64)(?:_t)?|size_t)|unsigned|signed|int|long)"
_INTEGERS = rf"{_INTEGER}(?: {_INTEGER}){{0,3}}"
_CAST = re.compile(rf"static_cast < {_INTEGERS} >|\( {_INTEGERS} \)|\b{_INTEGER}(?= \()")
_NAME = re.compile(r"[^\W\d][\w:]*")


def parse_cpp(text: str, filename: str, defines: Mapping[str, str], dtype: DType) -> Map:
    """{tilings: [...]}, with the `direction` if the text names one. A descriptor's words hold samples of `dtype`."""
    parser = _Parser(tokenize(text, filename, defines), filename)
    while parser.peek():
        parser.statement()
    found = list(parser.unused.values())
    if not found:
        raise InputError(
            "there is no tiling here.", "Paste an initialiser: tiling({.buffer_dimension = ...}).", filename
        )
    if len(found) > 1:
        cause = f"this is a second tiling, outside the list of the first, which is at {found[0].where}."
        raise InputError(cause, WHOLE_GRAPH, found[1].where)
    tree, value = Map(found[0].where), found[0]
    items = value if isinstance(value, Seq) and all(isinstance(item, Map) for item in value) else [value]
    patterns = ((pattern, item.where) for item in items for pattern in _patterns(item, dtype))
    tree.put("tilings", Seq(value.where, patterns), value.where)
    if parser.direction:
        tree.put("direction", parser.direction, value.where)
    return tree


def _named(value: Any, fields: tuple[str, ...]) -> Any:
    """Positional braces, with the names of their fields."""
    if not isinstance(value, Seq):
        return value
    if len(value) > len(fields):
        cause = f"these braces hold {len(value)} values without names, but only {', '.join(fields)} have a fixed place."
        raise InputError(cause, f"Name the fields, as in .{fields[0]} = ...", value.where)
    entries = Map(value.where)
    for field, (item, place) in zip(fields, value.entries(), strict=False):
        entries.put(field, item, place)
    return entries


def _tiling(value: Any) -> Any:
    tiling = _named(value, _TILING_FIELDS)
    if isinstance(tiling, Map) and isinstance(loops := tiling.get("tile_traversal"), Seq):
        tiling["tile_traversal"] = Seq(loops.where, ((_named(loop, _LOOP_FIELDS), at) for loop, at in loops.entries()))
    return tiling


def _patterns(value: Map | Seq, dtype: DType) -> list[Any]:
    if isinstance(value, Map) and "length" in value:
        descriptor = validate(BufferDescriptor, value, value.where, ["buffer_descriptor"])
        return descriptor_patterns(descriptor, dtype, value.where)
    return [_tiling(value)]


class _Parser:
    def __init__(self, tokens: list[Token], filename: str) -> None:
        self.tokens, self.at = tokens, 0
        self.end = Token("", tokens[-1].where if tokens else filename)
        self.names: dict[str, Any] = {}
        self.unused: dict[str, Map | Seq] = {}  # tilings that no later statement has taken in
        self.direction = ""
        self.sizes: dict[str, int] = {}  # of each variable, in tokens, with the variables in it written out
        self.copied = 0

    def token(self, ahead: int = 0) -> Token:
        return self.tokens[self.at + ahead] if self.at + ahead < len(self.tokens) else self.end

    def peek(self, ahead: int = 0) -> str:
        return self.token(ahead).text

    def accept(self, text: str) -> bool:
        found = self.peek() == text
        self.at += found
        return found

    def unexpected(self, wanted: str) -> InputError:
        found = shown(self.peek()) if self.peek() else "the end of the text"
        return InputError(f"expected {wanted}, but found {found}.", "Check the braces and commas.", self.token().where)

    def until(self, *stops: str) -> list[str]:
        """The tokens before the first of `stops` that is outside parentheses."""
        texts, depth = [], 0
        while (text := self.peek()) not in ("", ";") and (depth or text not in stops):
            depth += (text == "(") - (text == ")")
            texts.append(text)
            self.at += 1
        return texts

    def statement(self) -> None:
        while self.peek() in (*_QUALIFIERS, ";"):
            self.at += 1
        start, first, copied = self.at, self.token(), self.copied
        if first.text in ("", *_UNRELATED):
            self.until()
            return
        head = self.until("=", "{", ".")
        name = f"#{start}"
        if first.text in _ACCESS:
            self.direction = _ACCESS[first.text]
        elif len(head) > 1 and _NAME.fullmatch(head[-1]) and "(" not in head and first.text not in ("class", "struct"):
            name = head[-1]
            if self.peek() in (";", "."):
                raise InputError(f"{shown(name)} is declared without a value.", WHOLE_GRAPH, first.where)
        elif first.text in ("{", ".", *_WRAPPERS):
            self.at = start
        elif self.peek() == "=" and re.fullmatch(rf"{_INTEGERS} .+", " ".join(head)):
            cause = f"{shown(' '.join(head))} declares no plain name, or one that is already a macro."
            raise InputError(cause, "Remove the declaration, or the -D or #define of that name.", first.where)
        else:
            raise InputError(f"a statement that starts with {shown(first.text)} is not read.", WHOLE_GRAPH, first.where)
        self.accept("=")
        value = self.entries(first.where, 0, ("", ";")) if self.peek() == "." else self.value(0)
        if self.peek() not in ("", ";"):
            raise self.unexpected("';'")
        if self.names.get(name, value) != value:
            cause = f"{shown(name)} is defined a second time, with another value."
            raise InputError(cause, "Remove one of the two definitions.", first.where)
        self.names[name], self.sizes[name] = value, self.at - start + self.copied - copied
        is_part = "traversing_parameters" in head or not isinstance(value, Map | Seq)
        if not is_part and not all(isinstance(item, int) for item in value):
            self.unused[name] = value

    def value(self, depth: int) -> Any:
        first = self.token()
        if depth > MAX_DEPTH:
            raise InputError(f"braces are nested deeper than the limit of {MAX_DEPTH}.", "Check them.", first.where)
        if self.accept("{"):
            value = self.entries(first.where, depth, ("}",))
            self.at += 1
            return value
        if first.text == "buffer_descriptor" and self.peek(1) == "(":
            self.at += 2
            arguments = self.entries(first.where, depth, (")",))
            self.at += 1
            given = arguments[0] if len(arguments) == 1 and isinstance(arguments, Seq) else arguments
            return _named(given if isinstance(given, Map | Seq) else arguments, _DESCRIPTOR_FIELDS)
        if first.text in _WRAPPERS:
            while self.peek() not in ("(", "{", ""):
                self.at += 1
            called = self.accept("(")
            value = self.value(depth + 1)
            if called and not self.accept(")"):
                raise self.unexpected("')'")
            return _tiling(value) if first.text in _TILING_TYPES else value
        if not (texts := self.until(",", "}", ")", ".", "{")):
            raise self.unexpected("a value")
        if len(texts) == 1 and isinstance(named := self.names.get(texts[0]), Map | Seq):
            self.unused.pop(texts[0], None)
            self.copied += self.sizes[texts[0]]
            if self.copied > MAX_TOKENS:
                cause = f"the variables, written out, pass the limit of {MAX_TOKENS:,} tokens."
                raise InputError(cause, WHOLE_GRAPH, first.where)
            return named
        for text in texts:
            if _NAME.fullmatch(text) and text not in self.names and not re.fullmatch(f"{_INTEGER}|static_cast", text):
                fix = f"Give its value with -D {text[:100]}=VALUE, or paste its definition above."
                raise InputError(f"unknown name {shown(text)}.", fix, first.where)
        return evaluate_c(_CAST.sub("", " ".join(texts)), self.names, first.where)

    def entries(self, where: str, depth: int, ends: tuple[str, ...]) -> Map | Seq:
        """The inside of braces: all `.name = value`, or all plain values."""
        named, plain = Map(where), Seq(where)
        while self.peek() not in ends:
            place = self.token().where
            if self.accept("."):
                key = self.peek()
                self.at += 1
                if key in named:
                    raise InputError(f"the field {shown(key)} is given twice.", "Remove one of them.", place)
                if not self.accept("=") and self.peek() != "{":
                    raise self.unexpected("'='")
                named.put(key, self.value(depth + 1), place)
            else:
                plain.add(self.value(depth + 1), place)
            if named and plain:
                raise InputError("these braces mix named and unnamed values.", "Name every field.", place)
            # One of AMD's own snippets lacks the comma before a field.
            if not self.accept(",") and self.peek() not in (*ends, "."):
                raise self.unexpected(f"',' or '{ends[0] or '}'}'")
        return named or plain
