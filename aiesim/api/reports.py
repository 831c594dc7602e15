"""Writing a result as a page or a trace. Each file is written whole or not at all."""

import os
import tempfile
from pathlib import Path

from aiesim.checks.result import Result
from aiesim.errors import InputError
from aiesim.formats.files import replacing
from aiesim.report.trace.coverage import timeline_of


def write_html(result: Result, path: str | Path) -> None:
    """Writes one self-contained page. It has a timeline if the run had `trace=True`."""
    from aiesim.report.html.page import page

    text = page(result)
    with replacing(_target(path)) as file:
        file.write(text)


def write_trace(result: Result, path: str | Path) -> None:
    """Writes the timeline of a run with `trace=True` as JSON for Perfetto."""
    from aiesim.report.trace.perfetto import write_perfetto

    timeline_of(result)
    with replacing(_target(path)) as file:
        write_perfetto(result, file)


def write_vcd(result: Result, path: str | Path) -> None:
    """Writes the timeline of a run with `trace=True` as a value change dump for GTKWave."""
    from aiesim.report.trace.vcd import write_dump

    timeline_of(result)
    with replacing(_target(path)) as file:
        write_dump(result, file)


def check_report_paths(*paths: str | Path) -> None:
    """Raises InputError now, rather than after a long run, unless each path can take a report. Creates nothing."""
    targets = [_target(path) for path in paths]
    for path, target in zip(paths, targets, strict=True):
        if targets.count(target) > 1:
            raise InputError(f"two reports would be written to {path}.", "Give each its own file.")


def _target(given: str | Path) -> Path:
    """The file behind any links, so that a link is written through and not replaced."""
    try:
        path = Path(os.path.realpath(Path(given).expanduser()))
        if path.is_dir():
            reason = "it is a folder"
        elif path.exists() and not path.is_file():
            reason = "it is not an ordinary file"
        elif path.suffix.lower() in (".yaml", ".yml"):
            reason = "that is the name of a scenario"
        else:
            tempfile.TemporaryFile(dir=next(folder for folder in path.parents if folder.exists())).close()
            return path
    except (OSError, ValueError) as error:
        reason = str(error.strerror if isinstance(error, OSError) else error)
    raise InputError(f"cannot write {given}: {reason}.", "Choose another path.")
