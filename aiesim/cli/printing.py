"""Prints a result, as JSON or for people."""

import json
import os
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import Console

_UNLIMITED = 1000  # columns


def open_console() -> "Console":
    """A file or a pipe has no edge at which to fold a table, unless COLUMNS gives it one."""
    from rich.console import Console

    unlimited = not sys.stdout.isatty() and "COLUMNS" not in os.environ
    return Console(width=_UNLIMITED if unlimited else None, highlight=False)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def show(result: Any, as_json: bool) -> None:
    """For a result that Rich can render."""
    if as_json:
        print_json(result.to_dict())
    else:
        open_console().print(result)
