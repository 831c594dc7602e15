"""`aiesim tiling`."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from aiesim.cli.options import AsJson, Force


def _source(file: Path) -> Path | str:
    from aiesim.formats.pattern_file import MAX_BYTES

    if str(file) != "-":
        return file
    return typer.get_text_stream("stdin", "utf-8-sig", errors="replace").read(MAX_BYTES + 1) + "\n"


def command(
    file: Annotated[Path, Argument(help="A pattern or an order, in YAML, JSON, C++, MLIR or Python; - is stdin.")],
    dtype: Annotated[str | None, Option(help="The element type.  [default: int32]", metavar="T")] = None,
    tile: Annotated[str | None, Option(help="[default: memory]", metavar="memory|compute|shim")] = None,
    write: Annotated[bool | None, Option("--write/--read", help="The port's direction.  [default: read]")] = None,
    device: Annotated[str | None, Option(help="[default: xcve2802]", metavar="NAME")] = None,
    shape: Annotated[str, Option(help="The buffer's own shape, dimension 0 first.", metavar="8,8")] = "",
    define: Annotated[list[str] | None, Option("-D", help="A value for a name.", metavar="NAME=V")] = None,
    equals: Annotated[Path | None, Option(help="Say whether this file gives the same order.", metavar="FILE")] = None,
    picture: Annotated[Path | None, Option(help="Draw the order of access.", metavar="F.svg")] = None,
    full: Annotated[bool, Option("--full", help="Print the whole order.")] = False,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Explain one port's access pattern: its order, its BDs, and whether the hardware can run it."""
    from aiesim.api.tiling import compare_tilings, draw_tiling, explain_tiling
    from aiesim.errors import InputError
    from aiesim.report.tiling.json import comparison_json, explanation_json
    from aiesim.report.tiling.text import comparison_text, explanation_text

    try:
        sizes = [int(size) for size in shape.strip("[]{}").replace("x", ",").split(",") if shape]
    except ValueError:
        raise InputError(f"--shape {shape!r} is not a list of sizes.", "Write it as 8,8.") from None
    if re.search(r"[0-9],0[0-9][0-9]\b", shape):
        raise InputError(f"a comma in --shape {shape} separates two sizes.", "Write numbers without commas, as 1024.")
    defines = {name: value if sign else "1" for name, sign, value in (each.partition("=") for each in define or ())}
    port: dict[str, Any] = {"dtype": dtype, "tile": tile, "write": write, "device": device}
    if equals:
        comparison = compare_tilings(_source(file), _source(equals), shape=sizes, defines=defines, **port)
        explanation, fine = comparison.first, comparison.equal
        report = json.dumps(comparison_json(comparison)) if as_json else comparison_text(comparison)
    else:
        explanation = explain_tiling(_source(file), shape=sizes, defines=defines, **port)
        fine = explanation.legal
        report = json.dumps(explanation_json(explanation)) if as_json else explanation_text(explanation, full)
    if picture:
        draw_tiling(explanation, picture, inputs=[equals] if equals else [], force=force)
    print(report)
    raise typer.Exit(0 if fine else 1)
