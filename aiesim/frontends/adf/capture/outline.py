"""Cuts preprocessed C++ into declarations. It finds where they begin and end; the compiler gives them meaning."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from aiesim.formats.cpp.lexer import Lexeme, logical_lines
from aiesim.formats.cpp.names import CPP_KEYWORDS

_CLOSES = {"(": ")", "[": "]", "{": "}"}
_DECORATIONS = {"alignas", "__attribute__", "__declspec", "decltype"}
_MAX_DEPTH = 100


def is_name(token: str) -> bool:
    return token.isascii() and token.isidentifier() and token not in CPP_KEYWORDS and not token.startswith("__")


@dataclass(eq=False)
class Declaration:
    start: int
    scope: tuple[str, ...]
    owner: "Declaration | None"  # the class around it
    end: int = 0
    kind: Literal["class", "function", "other"] = "other"
    template: bool = False
    specialisation: bool = False
    head: list[str] = field(default_factory=list)  # its tokens, with each bracketed group as one, such as "()"
    words: set[str] = field(default_factory=set)  # every name in it
    body: tuple[int, int] | None = None  # a function's
    signature_words: set[str] = field(default_factory=set)  # the names before that body

    @property
    def name(self) -> str:
        """Of a class or a function."""
        stops = ("()",) if "()" in self.head and self.kind != "class" else (":", "{}", "final")
        end = next((index for index, token in enumerate(self.head) if token in stops), len(self.head))
        return next((token for token in reversed(self.head[:end]) if is_name(token)), "")

    @property
    def declared(self) -> list[str]:
        """The names that it introduces."""
        names = [self.name] if self.kind != "other" and self.name else []
        rest = {"class": self.head[self.head.index("{}") :] if "{}" in self.head else [], "other": self.head}
        tokens, initialising = rest.get(self.kind, []), False
        for token, following in pairwise(tokens):
            initialising = token == "=" or (initialising and token != ",")
            if not initialising and is_name(token) and following in (";", ",", "=", "[]", "{}", "()"):
                names.append(token)
        return names


def outline(text: str, spans: Iterable[tuple[int, int]]) -> list[Declaration]:
    """The declarations at namespace and class scope within these spans, each class before its members."""
    lines = (line for start, end in spans for line in logical_lines(text, start, end))
    parser = _OutlineParser([lexeme for line in lines if line[0][0] != "#" for lexeme in line])
    while parser.next < len(parser.tokens):
        parser.scope((), None)
    return parser.found


class _OutlineParser:
    def __init__(self, matches: list[Lexeme]) -> None:
        self.matches, self.tokens = matches, [match[0] for match in matches]
        self.next, self.depth = 0, 0
        self.found: list[Declaration] = []

    def _rest(self) -> Iterator[str]:
        while self.next < len(self.tokens):
            self.next += 1
            yield self.tokens[self.next - 1]

    def _skip_group(self) -> None:
        depth = 1
        for token in self._rest():
            depth += (token in _CLOSES) - (token in _CLOSES.values())
            if not depth:
                return

    def _skip_arguments(self) -> None:
        depth = 1
        for token in self._rest():
            if token in _CLOSES:
                self._skip_group()
            depth += (token == "<") - (token == ">")
            if token == ";":  # that was a comparison
                self.next -= 1
            if not depth or token == ";":
                return

    def _names(self, first: int) -> set[str]:
        return set(filter(is_name, set(self.tokens[first : self.next])))

    def scope(self, scope: tuple[str, ...], owner: Declaration | None) -> None:
        """Reads up to and past the closing brace."""
        if self.depth == _MAX_DEPTH:
            self._skip_group()
            return
        self.depth += 1
        for token in self._rest():
            if token == "}":
                break
            if token not in ("public", "private", "protected", ":", ";"):
                self.next -= 1
                self._declaration(scope, owner)
        self.depth -= 1

    def _declaration(self, scope: tuple[str, ...], owner: Declaration | None) -> None:
        first, this = self.next, Declaration(self.matches[self.next].start(), scope, owner)
        head, place = this.head, len(self.found)
        plain = True  # no initialiser has begun
        for token in self._rest():
            last = head[-1] if head else ""
            if "operator" in head[-3:] and "()" not in head[-2:] and token not in ("(", "[", "{", ";"):
                head.append("@")
            elif token == "<" and last == "template":
                this.template = True
                this.specialisation |= self.tokens[self.next : self.next + 1] == [">"]
                self._skip_arguments()
                head.pop()
            elif token == "<" and is_name(last) and (plain or head[0] == "using"):
                self._skip_arguments()
                head.append("<>")
            elif token in ("(", "["):
                self._skip_group()
                if last in _DECORATIONS:
                    head.pop()
                else:
                    head.append(token + _CLOSES[token])
            elif token == "{" and ("namespace" in head[:2] or (len(head) == 2 and head[1] == '"C"')):
                self.scope((*scope, *filter(is_name, head)), None)
                return
            elif token == "{" and plain and _is_function(head):
                this.kind, this.signature_words, opening = "function", self._names(first), self.next - 1
                self._skip_group()
                this.body = self.matches[opening].start(), self.matches[self.next - 1].end()
                break
            elif token == "{":
                head.append("{}")
                if plain and this.kind == "other" and _is_class(head):
                    this.kind = "class"
                    this.specialisation |= "<>" in head[: head.index(":") if ":" in head else None]
                    self.scope((*scope, this.name), this)
                else:
                    self._skip_group()
            else:
                plain &= token != "="
                head.append(token)
                if token in (";", "}"):
                    self.next -= 1 if token == "}" else 0  # the brace is that of the scope
                    break
        this.end, this.words = self.matches[self.next - 1].end(), self._names(first)
        self.found.insert(place, this)


def _is_class(head: list[str]) -> bool:
    return "enum" not in head[:3] and not {"class", "struct", "union"}.isdisjoint(head[:3])


def _is_function(head: list[str]) -> bool:
    """Whether a brace after these tokens opens a body. In `A() : x{1} {`, the first does not."""
    if "()" not in head:
        return False
    return ":" not in head[head.index("()") :] or head[-1] in ("()", "{}", ".")
