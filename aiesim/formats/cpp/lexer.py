"""Cuts C++ into lexemes, for pasted text and for preprocessed sources alike."""

import re
from collections.abc import Iterator

Lexeme = re.Match[str]

# `>>` is two lexemes, since it may close two templates.
_LEXEME = re.compile(
    r"""(?P<skipped> //.* | /\*(?s:.*?)\*/ | \\\n )
    | (?P<unclosed> /\* )
    | (?:u8|[uUL])?R"(?P<fence>[^\s(]{0,16})\((?s:.*?)(?:\)(?P=fence)"|\Z)
    | "(?:[^"\\\n]|\\.)*"? | '(?:[^'\\\n]|\\.)*'?
    | \d(?:[\w.]|'\w)* | \w+
    | :: | -> | << | [<>=!]= | \S | \n""",
    re.VERBOSE,
)


def logical_lines(text: str, start: int = 0, end: int | None = None) -> Iterator[list[Lexeme]]:
    """The lexemes of each line that has any. A comment or a backslash may carry a line over a line break.

    A comment that is never closed gives the lexeme `/*`, which is the last.
    """
    line: list[Lexeme] = []
    for lexeme in _LEXEME.finditer(text, start, len(text) if end is None else end):
        if lexeme[0] == "\n":
            if line:
                yield line
            line = []
        elif not lexeme["skipped"]:
            line.append(lexeme)
            if lexeme["unclosed"]:
                break
    if line:
        yield line
