"""Parts of a result that the terminal and the page give in the same way."""

import shlex

from aiesim.checks.result import Blocked, Result


def witness_options(result: Result) -> str:
    """With which a nominal run shows the worst case; empty if this one does."""
    return shlex.join(word for setting in result.conditions.witness or () for word in ("--set", setting))


def numbered_waits(result: Result) -> list[tuple[int, Blocked]]:
    """Each with the number that its message gives it."""
    return [numbered for check in result.checks for numbered in enumerate(check.waits, 1)]
