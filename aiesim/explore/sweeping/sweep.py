"""Runs a grid, wherever its points run, and writes its files."""

import json
import random
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

from aiesim.api.run import load_simulator
from aiesim.diagnose.request import Progress
from aiesim.errors import InputError
from aiesim.explore.sweeping.cluster import on_cluster
from aiesim.explore.sweeping.grid import Vary, points, read_axes
from aiesim.explore.sweeping.journal import Journal
from aiesim.explore.sweeping.point import PointRun, run_point
from aiesim.explore.sweeping.result import Row
from aiesim.explore.sweeping.view import ShownSweep, SweepInterrupted, require_plotly
from aiesim.formats.outputs import OutputFile, OutputGuard
from aiesim.scenario.documents import read_settings
from aiesim.scenario.load import Overlay, Settings, document_paths, read_documents
from aiesim.scenario.model import Scenario
from aiesim.workers import WORKER_DIED, check_jobs, run_each

_SAMPLE = 64  # points that all fail to load for one cause, before it is taken for the cause of all


def sweep(
    scenario: Overlay | Scenario,
    overlays: Sequence[Overlay] = (),
    *,
    vary: Vary,
    set: Settings = (),
    strict: bool = False,
    nominal: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    plot: str | Path | None = None,
    resume: str | Path | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> ShownSweep:
    """Simulates every combination of the values in `vary`: {"a.b": [1, 2]}, or texts such as "a.b=1..8".

    Points run in `jobs` processes (by default, as many as pay), or on the Dask cluster at `scheduler`. `out` is a .csv
    or .json file for the rows, and `plot` an .html file. `resume` is a journal: rows that it has are not run again, and
    new ones are added as they finish. With `out` alone, such a journal is kept beside it until the sweep has ended.

    A point that cannot be understood, or crashes, is a row. Ctrl-C raises SweepInterrupted, with the finished rows.
    """
    axes = read_axes(vary)
    check_jobs(jobs)
    if jobs and scheduler:
        raise InputError("--jobs does not apply to a cluster.", "Give --jobs or --scheduler, not both.")
    _check_suffix(out, (".csv", ".json"))
    _check_suffix(plot, (".html",))
    if plot:
        require_plotly()
    documents, folder = read_documents(scenario, overlays) + read_settings(set), Path.cwd()
    tasks = [PointRun(documents, point, folder, strict, nominal) for point in points(axes)]
    _require_one_that_loads(tasks)
    guard = OutputGuard(document_paths(documents), force)
    if out or plot or resume:
        guard.add_inputs(path for task in tasks for path in task.files)
    rows_file = guard.claim(out, "listed") if out else None
    plot_file = guard.claim(plot, "xml") if plot else None
    journal = Journal(guard.claim_to_update(resume or f"{out}.partial"), tasks) if resume or out else None
    rows = journal.finished() if journal else {}
    resumed, todo = len(rows), [place for place in range(len(tasks)) if place not in rows]

    def so_far() -> ShownSweep:
        return ShownSweep(axes, [rows[place] for place in sorted(rows)], len(tasks) - len(rows), resumed)

    try:
        with closing(_rows([tasks[place] for place in todo], jobs, scheduler, progress)) as finished:
            for number, row in finished:
                if journal:
                    journal.add(todo[number], row)
                rows[todo[number]] = row
                if progress:
                    progress(f"Point {len(rows):,} of {len(tasks):,}", len(rows) / len(tasks))
    except KeyboardInterrupt:
        raise SweepInterrupted(so_far()) from None
    _write(so_far(), rows_file, plot_file)
    if journal and not resume:
        journal.file.target.unlink(missing_ok=True)
    return so_far()


def _check_suffix(name: str | Path | None, suffixes: tuple[str, ...]) -> None:
    if name is not None and Path(name).suffix.lower() not in suffixes:
        raise InputError(f"cannot tell what to write to {name}.", f"End its name in {' or '.join(suffixes)}.")


def _require_one_that_loads(tasks: list[PointRun]) -> None:
    """A misspelt key is one message, and not a table full of it."""
    causes = set()
    for tried, task in enumerate([tasks[0], *random.Random(0).sample(tasks[1:], len(tasks) - 1)]):
        try:
            task.scenario()
        except InputError as error:
            if not tried:
                first = InputError(error.cause, error.fix, task.worded(error.where))
            causes.add(error.cause)
            if tried >= _SAMPLE and len(causes) == 1:
                break
        except Exception:  # a crash is a row
            return
        else:
            return
    raise first


def _rows(
    tasks: list[PointRun], jobs: int | None, scheduler: str | None, progress: Progress | None
) -> Generator[tuple[int, Row], None, None]:
    if not tasks:
        return
    if scheduler:
        yield from on_cluster(scheduler, tasks)
        return
    load_simulator(progress)
    with closing(run_each(run_point, tasks, jobs)) as finished:
        for place, row in finished:
            yield place, row or tasks[place].error(WORKER_DIED)


def _write(found: ShownSweep, rows_file: OutputFile | None, plot_file: OutputFile | None) -> None:
    if rows_file:
        as_csv = rows_file.path.suffix.lower() == ".csv"
        rows_file.write(found.to_csv() if as_csv else f"{json.dumps(found.to_dict(), indent=2, default=str)}\n")
    if plot_file:
        from aiesim.explore.sweeping.plot import to_html

        plot_file.write(to_html(found))
