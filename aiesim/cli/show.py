"""`aiesim show`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def command(
    file: Annotated[Path, Argument(help="A PLIO data file, text or CSV, with or without time stamps.")],
    mode: Annotated[str, Argument(help="1D, 2D, 3D or 4D. A final o or O shortens long rows.")],
    numbers: Annotated[
        list[str], Argument(help="Each dimension's size, columns first; then one tile, a first and a last, or '*'.")
    ],
    dtype: Annotated[
        str | None, Option(help="Read the numbers as this type, complex ones in pairs.", metavar="T")
    ] = None,
    hex: Annotated[bool, Option("--hex", help="The values are hexadecimal.")] = False,
) -> None:
    """Print a data file as tiles, with the arguments of AMD's GetTiles.py."""
    from aiesim.api.show import show_tiles

    sys.stdout.writelines(f"{line}\n" for line in show_tiles(file, mode, numbers, dtype, hex))
