"""`aiesim testbench`."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer

from aiesim.cli.options import Force, OverlayFiles, ScenarioName, SetValues


def command(
    scenario: ScenarioName,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The folder to write to.")],
    overlays: OverlayFiles = None,
    settings: SetValues = None,
    iterations: Annotated[int | None, typer.Option(help="Iterations that the files cover.")] = None,
    force: Force = False,
) -> None:
    """Write stimulus and expected output for the PL side, and which instance rides in which slot of which beat.

    Each source and sink gets NAME.txt, in AMD's format, and NAME.hex, for $readmemh. A design that does not pass gets
    no files.
    """
    from aiesim.api.testbench import write_testbench
    from aiesim.cli.progress import showing_progress
    from aiesim.phrases import listed, plural

    with showing_progress() as progress:
        bench = write_testbench(
            scenario, output, overlays or (), set=settings or (), iterations=iterations, force=force, progress=progress
        )
    lines = [bench.result.headline, "", *(f"warning: {warning}\n" for warning in bench.result.warnings[:1])]
    if not bench.files:
        lines += [check.message for check in bench.result.checks if not check.ok][:1]
        print("\n".join([*lines, "Wrote nothing, since the design does not pass. aiesim run says more."]))
        raise typer.Exit(1)
    alike = defaultdict(list)
    for port in bench.ports:
        kind = "Stimulus" if port.sends else "Expected"
        alike[f"{kind}, {plural(port.beats, 'beat')} of {port.width} bits"].append(port.name)
    lines.append(f"Wrote {plural(len(bench.files), 'file')} to {output}.")
    lines += (f"  {kind}: {listed(names)}" for kind, names in alike.items())
    if bench.result.resources.kernels:
        lines.append("The expected values are those of each kernel's function in the scenario, not of its C++.")
    print("\n".join(lines))
