"""The ways in which aiesim says no: input it cannot understand, a design the hardware cannot run, its own failure."""

import difflib
import errno
import re
from collections.abc import Iterable
from dataclasses import dataclass

from aiesim.phrases import listed


def _message(where: str, cause: str, fix: str) -> str:
    return (f"{where}: " if where else "") + cause + (f"\n{fix}" if fix else "")


class InputError(Exception):
    """Input that cannot be understood (exit status 2). `where` is `file:line`, or empty when there is no file."""

    def __init__(self, cause: str, fix: str = "", where: str = "") -> None:
        super().__init__(cause, fix, where)
        self.cause, self.fix, self.where = cause, fix, where

    def at(self, where: str) -> "InputError":
        """The same, from a caller that knows the place."""
        return InputError(self.cause, self.fix, where)

    def __str__(self) -> str:
        return _message(self.where, self.cause, self.fix)


class SystemFailure(Exception):
    """A failure of aiesim or its surroundings, such as a full disk (exit status 3). It says nothing of the design."""

    ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EMFILE, errno.ENFILE, errno.ENOMEM)  # no fault of a path


@dataclass(frozen=True)
class Problem:
    """Something understood that the hardware cannot run, or that earns a warning. `at` is a node or port."""

    kind: str
    cause: str
    fix: str = ""
    at: str = ""
    where: str = ""
    nodes: tuple[str, ...] = ()  # others that share the fault

    def __str__(self) -> str:
        return _message(self.where, self.cause, self.fix)


def looks_like_arithmetic(text: str) -> bool:
    """Whether the fix for this text, where a number belongs, is to have it worked out."""
    return len(text) < 200 and bool(re.fullmatch(r"[\w. ()]+([-+*/%<>]+[\w. ()]+)+", text))


def suggest(word: str, known: Iterable[str]) -> str:
    """The fix for a misspelt name: the nearest known one, or else the choices."""
    names = list(known)
    if nearest := difflib.get_close_matches(word, names, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {listed(names, 24)}." if names else ""
