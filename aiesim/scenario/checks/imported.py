"""Notices that the C++ from which a scenario was imported has changed since."""

import os
from pathlib import Path

from aiesim.errors import InputError
from aiesim.formats.checksums import checksum
from aiesim.formats.yaml.tree import printable
from aiesim.phrases import listed
from aiesim.scenario.model import Scenario


def refuse_stale_import(scenario: Scenario) -> None:
    """Any verdict on it would be on a graph that no longer exists."""
    changed = {
        number: printable(source.file.name)
        for number, source in enumerate(scenario.imported_from)
        if _is_readable(source.file) and checksum(source.file) != source.checksum
    }
    if changed:
        names = list(changed.values())
        cause = f"{listed(names, 3)} {'have' if len(names) > 1 else 'has'} changed since this scenario was imported."
        fix = "Run aiesim import again, which keeps your overlay. To use the old graph, --set imported_from=null."
        raise InputError(cause, fix, scenario.where("imported_from", min(changed)))


def absent_sources(scenario: Scenario) -> list[str]:
    """The names of those that cannot be compared, as when the scenario has been moved."""
    return [printable(source.file.name) for source in scenario.imported_from if not _is_readable(source.file)]


def _is_readable(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK)
