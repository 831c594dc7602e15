"""Prints a result that can render itself."""

import json
from typing import Any


def show(result: Any, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result.to_dict(), indent=2))
    else:
        from rich.console import Console

        console = Console(highlight=False)
        if not console.is_terminal:  # a file or a pipe has no edge at which to fold a table
            console.width = 200
        console.print(result)
