"""Pasted C++ -> tokens with their lines, comments dropped and macros replaced."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from aiesim.errors import InputError
from aiesim.formats.cpp.lexer import Lexeme, logical_lines
from aiesim.formats.yaml.tree import shown

MAX_TOKENS = 100_000  # with every macro replaced
MAX_DEPTH = 32
WHOLE_GRAPH = "Paste one port's tiling and the constants that it uses; `aiesim import` reads a whole graph."


class Token(NamedTuple):
    text: str
    where: str


def _continues(last: Lexeme, this: Lexeme) -> bool:
    """Whether two lexemes are one token here: parts of a qualified name, or `>>`."""
    if last.end() != this.start():
        return False
    return last[0] == "::" or (this[0] == "::" and last[0].isidentifier()) or last[0] == this[0] == ">"


def _lines(text: str, filename: str) -> Iterator[list[Token]]:
    number, counted = 1, 0
    for lexemes in logical_lines(text):
        parts: list[tuple[list[str], str]] = []
        for index, lexeme in enumerate(lexemes):
            number, counted = number + text.count("\n", counted, lexeme.start()), lexeme.start()
            if lexeme["unclosed"]:
                raise InputError("this comment is never closed.", "End it with */.", f"{filename}:{number}")
            if index and _continues(lexemes[index - 1], lexeme):
                parts[-1][0].append(lexeme[0])
            else:
                parts.append(([lexeme[0]], f"{filename}:{number}"))
        yield [Token("".join(texts).removeprefix("::").removeprefix("adf::"), where) for texts, where in parts]


def tokenize(text: str, filename: str, defines: Mapping[str, str]) -> list[Token]:
    """`defines` are macros that win over the text's own."""
    macros = {name: [token for line in _lines(value, "-D") for token in line] for name, value in defines.items()}

    def replaced(tokens: list[Token], where: str, inside: tuple[str, ...]) -> Iterator[Token]:
        for token in tokens:
            if token.text not in macros or token.text in inside:
                yield Token(token.text, where or token.where)
            elif len(inside) == MAX_DEPTH:
                raise InputError(f"macros are nested deeper than the limit of {MAX_DEPTH}.", "Use fewer.", where)
            else:
                yield Token("", token.where)  # so that macros which give nothing also count towards the limit
                yield from replaced(macros[token.text], where or token.where, (*inside, token.text))

    def active() -> Iterator[Token]:
        taken: list[bool] = []
        for line in _lines(text, filename):
            directive, name = (token.text for token in (*line, Token("", ""), Token("", ""))[1:3])
            if line[0].text != "#":
                yield from replaced(line, "", ()) if all(taken) else ()
            elif directive in ("ifdef", "ifndef") and len(taken) < MAX_DEPTH:
                taken.append((name in macros) == (directive == "ifdef"))
            elif directive in ("else", "endif") and taken:
                taken[-1:] = [not taken[-1]] if directive == "else" else []
            elif directive == "define":
                if all(taken) and name not in defines:
                    macros[name] = line[3:]
            elif directive not in ("include", "pragma"):
                raise InputError(f"{shown('#' + directive)} is not read here.", WHOLE_GRAPH, line[0].where)

    tokens = list(islice(active(), MAX_TOKENS + 1))
    if len(tokens) > MAX_TOKENS:
        raise InputError(f"the text has more than the limit of {MAX_TOKENS:,} tokens.", WHOLE_GRAPH, filename)
    return [token for token in tokens if token.text]
