"""The `aiesim` command: each subcommand is the function `command` in the module of its name."""

import gc
import importlib
import io
import os
import sys
from typing import Annotated

import typer

from aiesim.cli.failures import exit_on_failure

COMMANDS = (
    *("run", "expand", "machine", "tiling", "show", "import_", "export", "testbench"),
    *("plan", "margins", "sweep", "regress", "validate", "examples", "schema"),
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"aiesim {version('aiesim')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A cycle-approximate simulator of the AMD AIE-ML memory-tile DMA. Try: aiesim run fft128_4d

    Exit status 0: the design is fine. 1: it is not. 2: the input cannot be understood.
    3: aiesim or its surroundings failed.
    """


def build_app() -> typer.Typer:
    app = typer.Typer(
        name="aiesim",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    for name in COMMANDS:
        app.command(name.rstrip("_"))(importlib.import_module(f"aiesim.cli.{name}").command)
    return app


def main() -> None:
    with exit_on_failure():
        build_app()(prog_name="aiesim")


def script() -> None:
    """`main` as a process of its own. Collecting garbage among the libraries' objects would take a sixth of a run."""
    gc.set_threshold(400_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing here needs NumPy's threads, which are slow to start
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # its encoding may lack a letter, such as θ
    try:
        main()
    finally:
        gc.freeze()
