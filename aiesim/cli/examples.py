"""`aiesim examples`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    names: Annotated[list[str] | None, typer.Argument(help="Scenarios to copy, with their data files.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Copy all of them.")] = False,
    folder: Annotated[Path | None, typer.Option("--to", help="The folder to copy to. Default: this one.")] = None,
) -> None:
    """List the bundled scenarios, or copy some to edit. Nothing is overwritten."""
    from rich.console import Console
    from rich.table import Table

    from aiesim.api.examples import copy_examples, examples

    if names or everything or folder:
        for path in copy_examples(() if everything else names or (), folder or "."):
            typer.echo(path)
        return
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", overflow="fold")
    for row in examples().items():
        table.add_row(*row)
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(table, "\nRun one with `aiesim run NAME`, or copy it here with `aiesim examples NAME`.")
