"""Options that several commands share."""

from typing import Annotated

import typer

Force = Annotated[
    bool, typer.Option("--force", help="Let an output replace a file that aiesim did not write. Never an input.")
]
ScenarioName = Annotated[str, typer.Argument(help="A YAML file, or a bundled name such as fft128_4d.")]
DesignName = Annotated[str, typer.Argument(help="A YAML file, a bundled name such as fft128_4d, or an .mlir program.")]
OverlayFiles = Annotated[list[str] | None, typer.Argument(help="Files that change the scenario, in order.")]
SetValues = Annotated[
    list[str] | None, typer.Option("--set", metavar="A.B=V", help="Change one value, after the overlays.")
]
Strict = Annotated[bool, typer.Option("--strict", help="Make warnings fail.")]
Jobs = Annotated[int | None, typer.Option(metavar="N", help="Processes. The default is as many as pay.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else.")]
