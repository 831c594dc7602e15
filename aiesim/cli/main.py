"""The `aiesim` command: each subcommand is the function `command` in the module of its name."""

import importlib
import importlib.util
import sys

import typer

from aiesim.errors import InputError

COMMANDS = ("run", "expand", "tiling", "show", "import_", "export", "plan", "margins", "sweep", "regress", "validate",
            "examples", "schema")  # fmt: skip


def build_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(lambda: None)
    for name in COMMANDS:
        if importlib.util.find_spec(f"aiesim.cli.{name}"):
            app.command(name.rstrip("_"))(importlib.import_module(f"aiesim.cli.{name}").command)
    return app


def main() -> None:
    try:
        build_app()()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
