"""Options that several commands share."""

from typing import Annotated

import typer

Force = Annotated[
    bool, typer.Option("--force", help="Let an output replace a file that aiesim did not write. Never an input.")
]
