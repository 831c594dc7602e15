"""`aiesim import`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from aiesim.cli.options import Force
from aiesim.phrases import plural


def command(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="graph.cpp, or a header with the graph's class.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The scenario to write.")],
    top: Annotated[str | None, typer.Option(metavar="CLASS", help="The graph to construct, as 'Class<args>'.")] = None,
    includes: Annotated[list[Path] | None, typer.Option("-I", metavar="DIR", help="A folder of headers.")] = None,
    defines: Annotated[list[str] | None, typer.Option("-D", metavar="NAME=VALUE", help="A macro.")] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="The limit for compiling, and for running.")] = 60,
    force: Force = False,
) -> None:
    """Turn an ADF C++ graph into a scenario.

    This compiles and RUNS the C++, with your rights, so import only code that you trust. It needs g++ or clang++
    (or $CXX), and not Vitis. What C++ cannot tell goes in an overlay beside the scenario, which is never overwritten.
    """
    from aiesim.frontends.adf.importing import import_graph

    imported = import_graph(
        source, output, top=top, includes=includes or (), defines=defines or (), timeout=timeout, force=force
    )
    design = imported.scenario
    sizes = {noun: len(getattr(design, f"{noun}s")) for noun in ("source", "buffer", "kernel", "sink")}
    counts = [plural(size, noun) for noun, size in sizes.items() if size]
    print(f"Wrote {output}: {', '.join(counts)}.")
    for heading, notes in (("Assumed", imported.assumed), ("Not modelled", imported.left_out)):
        if notes:
            print(f"\n{heading}:", *notes, sep="\n  ")
    verb = "Wrote a starter overlay," if imported.overlay_is_new else "Kept your overlay,"
    print(f"\n{verb} {imported.overlay}, for what C++ cannot tell. Simulate with:")
    print(f"  {shlex.join(['aiesim', 'run', str(output), str(imported.overlay)])}")
