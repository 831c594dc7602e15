"""A preprocessed source as one text, which remembers where each of its lines came from."""

import bisect
import codecs
import os
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from aiesim.phrases import one_line

HEADERS = Path(__file__).parent / "include"
UNIT = "aiesim-unit"  # the file that the compiler takes every line to be in

_MARKER = re.compile(r'# (\d+) "(.*)"([ \d]*)$')
_ENTERS, _SYSTEM = "1", "3"


def place(file: str, line: int | str) -> str:
    """`file:line`, relative to the current folder if the file is in it."""
    return f"{one_line(os.path.normpath(file).removeprefix(os.getcwd() + os.sep))}:{line}"


@dataclass(frozen=True)
class Stretch:
    """From line `start` of the unit on, the text is that of `file` from `line` on."""

    start: int
    file: str
    line: int
    users: bool


@dataclass(frozen=True)
class Unit:
    """Its line markers are rewritten, so that the compiler's messages and the record both count the lines of `text`."""

    text: str
    stretches: tuple[Stretch, ...]

    @classmethod
    def parse(cls, preprocessed: str) -> "Unit":
        lines, stretches, system = preprocessed.split("\n"), [Stretch(1, "", 1, False)], set()
        for index, line in enumerate(lines):
            if line.startswith("# ") and (marker := _MARKER.match(line)):
                file = os.fsdecode(codecs.escape_decode(os.fsencode(marker[2]))[0])
                if {_ENTERS, _SYSTEM} <= set(marker[3].split()):
                    system.add(file)
                users = file not in system and not file.startswith((str(HEADERS), "<"))
                stretches.append(Stretch(index + 2, file, int(marker[1]), users))
                lines[index] = f'# {index + 2} "{UNIT}"' + ("" if users else f" {_SYSTEM}")
        stretches.append(Stretch(len(lines) + 1, "", 1, False))  # whatever is appended
        return cls("\n".join(lines) + "\n", tuple(stretches))

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def offset(self, line: int, column: int = 1) -> int:
        starts = self._line_starts
        return min(starts[line - 1] + column, starts[line]) - 1 if line < len(starts) else len(self.text)

    def line(self, offset: int) -> int:
        return bisect.bisect(self._line_starts, offset)

    def line_text(self, line: int) -> str:
        return self.text[self.offset(line) : self.offset(line + 1)]

    def stretch(self, line: int) -> Stretch:
        return self.stretches[max(0, bisect.bisect(self.stretches, line, key=lambda stretch: stretch.start) - 1)]

    def where(self, line: int) -> str:
        """The user's `file:line`, or nothing for a line that is not theirs."""
        stretch = self.stretch(line)
        return place(stretch.file, stretch.line + line - stretch.start) if stretch.users else ""

    def users_spans(self) -> list[tuple[int, int]]:
        pairs = zip(self.stretches, self.stretches[1:], strict=False)
        return [(self.offset(this.start), self.offset(following.start)) for this, following in pairs if this.users]

    def edited(self, edits: dict[tuple[int, int], str]) -> "Unit":
        """With spans replaced, and every line still at its number. A span inside another is passed over."""
        pieces, done = [], 0
        for (start, end), new in sorted(edits.items(), key=lambda edit: (edit[0][0], -edit[0][1])):
            if start >= done:
                pieces += [self.text[done:start], new, "\n" * self.text.count("\n", start, end)]
                done = end
        return replace(self, text="".join(pieces) + self.text[done:])
