"""The bundled scenarios: listing them, and copying them out to be edited."""

import os
from collections.abc import Sequence
from pathlib import Path

from aiesim.errors import InputError, suggest
from aiesim.formats.files import read_text
from aiesim.formats.outputs import OutputGuard
from aiesim.formats.yaml.parse import MAX_BYTES, read_yaml
from aiesim.formats.yaml.tree import shown
from aiesim.scenario import bundled as shelf
from aiesim.scenario.load import data_files, read_documents


def examples() -> dict[str, str]:
    """The description of each bundled scenario, by the name that commands take."""
    return {name: read_yaml(path).get("description", "").strip() for name, path in shelf.bundled().items()}


def copy_examples(names: Sequence[str] = (), folder: str | Path = ".") -> list[Path]:
    """Copies the named scenarios, or all, with the data files that they name, and returns their new paths.

    If a different file is in the way of any of them, nothing is copied.
    """
    texts: dict[Path, str] = {}
    for name in [names] if isinstance(names, str) else names or shelf.bundled():
        if not (path := shelf.find_bundled(name)):
            raise InputError(f"there is no bundled scenario {shown(name)}.", suggest(name[:100], shelf.bundled()))
        for source in (path, *data_files(read_documents(path))):
            texts[Path(folder) / source.relative_to(shelf.CONFIGS)] = read_text(source, MAX_BYTES)
    missing = [target for target in texts if not os.path.lexists(target)]
    for target, text in texts.items():
        if target not in missing and not (target.is_file() and target.read_bytes() == text.encode()):
            raise InputError(
                f"{target} exists, so nothing was copied.", "Move it, or copy to another folder with --to."
            )
    guard = OutputGuard()
    for copy in [guard.claim(target, "none") for target in missing]:
        copy.write(texts[copy.path])
    return list(texts)
