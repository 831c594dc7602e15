"""Where the overlay of an import or an export lives, and that no output takes its place."""

import os
from pathlib import Path

from aiesim.errors import InputError
from aiesim.formats.outputs import OutputFile, OutputGuard
from aiesim.formats.yaml.tree import printable


def overlay_path(output: Path) -> Path:
    return output.with_suffix(".overlay.yaml")


def claim_overlay(guard: OutputGuard, output: Path) -> OutputFile | None:
    """None if there is one already: it is the user's, and is never replaced."""
    if os.path.lexists(overlay := overlay_path(output)):
        guard.add_inputs([overlay])
        return None
    return guard.claim(overlay, "none")


def check_output(output: Path, suffixes: tuple[str, ...], example: str) -> None:
    """So that a slip of the hand cannot replace a source or an overlay."""
    if output.suffix.lower() not in suffixes or output.stem.endswith(".overlay"):
        raise InputError(f"will not write to {printable(str(output))}.", f"Give -o a name such as {example}.")
