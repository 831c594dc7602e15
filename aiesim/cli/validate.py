"""`aiesim validate`."""

import typer

from aiesim.cli.options import AsJson
from aiesim.cli.printing import print_json


def command(as_json: AsJson = False) -> None:
    """Compare the timing model with figures published from AMD's simulator and from silicon."""
    from aiesim.api.validate import validate
    from aiesim.cli.progress import showing_progress

    with showing_progress() as progress:
        validation = validate(progress)
    if as_json:
        print_json(validation.to_dict())
    else:
        print(validation)
    raise typer.Exit(0 if validation.ok else 1)
