"""Writing a result as a page, a trace or the overlay of its fix. Each file is written whole or not at all."""

from pathlib import Path

from aiesim.checks.result import Result
from aiesim.errors import InputError
from aiesim.formats.checksums import Mark
from aiesim.formats.outputs import OutputFile, OutputGuard
from aiesim.formats.yaml.write import to_text
from aiesim.phrases import one_line
from aiesim.report.timeline.coverage import timeline_of
from aiesim.scenario.model import GRAPH_SECTIONS


class Reports:
    """The report files of one run, which are claimed before it and written after it."""

    def __init__(
        self,
        guard: OutputGuard,
        html: str | Path | None = None,
        perfetto: str | Path | None = None,
        vcd: str | Path | None = None,
        fix: str | Path | None = None,
    ) -> None:
        self.html = _claim(guard, html, "xml")
        self.perfetto = _claim(guard, perfetto, "listed")
        self.vcd = _claim(guard, vcd, "vcd")
        self.fix = None if fix is None else guard.claim(fix, "yaml")
        self.need_trace = bool(self.html or self.perfetto or self.vcd)

    def write(self, result: Result) -> None:
        if self.html:
            from aiesim.report.html.page import page

            self.html.write(page(result))
        if self.perfetto:
            from aiesim.report.trace.perfetto import write_perfetto

            with self.perfetto.open() as file:
                write_perfetto(result, file)
        if self.vcd:
            from aiesim.report.trace.vcd import write_dump

            with self.vcd.open() as file:
                write_dump(result, file)
        if self.fix and result.fixes:
            first = result.fixes[0]
            self.fix.write(f"# {one_line(first.why)}\n{to_text(first.overlay, GRAPH_SECTIONS)}")


def _claim(guard: OutputGuard, path: str | Path | None, mark: Mark) -> OutputFile | None:
    if path is None:
        return None
    if Path(path).suffix.lower() in (".yaml", ".yml"):
        raise InputError(f"cannot write {path}: that is the name of a scenario.", "Choose another path.")
    return guard.claim(path, mark)


def _guard(result: Result, force: bool) -> OutputGuard:
    return OutputGuard(result.scenario.files if result.scenario else (), force)


def write_html(result: Result, path: str | Path, *, force: bool = False) -> None:
    """Writes one self-contained page. It has a timeline if the run had `trace=True`."""
    Reports(_guard(result, force), html=path).write(result)


def write_trace(result: Result, path: str | Path, *, force: bool = False) -> None:
    """Writes the timeline of a run with `trace=True` as JSON for Perfetto."""
    timeline_of(result)
    Reports(_guard(result, force), perfetto=path).write(result)


def write_vcd(result: Result, path: str | Path, *, force: bool = False) -> None:
    """Writes the timeline of a run with `trace=True` as a value change dump for GTKWave."""
    timeline_of(result)
    Reports(_guard(result, force), vcd=path).write(result)
