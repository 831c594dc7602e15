"""Runs a folder of scenarios against the baselines beside them."""

from pathlib import Path

from aiesim.analysis.judge import Progress
from aiesim.api.run import load_simulator, run
from aiesim.errors import InputError
from aiesim.explore.regression.baseline import SUFFIX, Baseline, baseline_of, read_baseline, write_baseline
from aiesim.explore.regression.compare import changes
from aiesim.explore.regression.junit import to_junit
from aiesim.explore.regression.result import Case, Regression, Status
from aiesim.explore.workers import WORKER_DIED, check_jobs, describe, spread
from aiesim.formats.files import replacing


def regress(
    folder: str | Path,
    *,
    update: bool = False,
    strict: bool = False,
    junit: str | Path | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Regression:
    """Compares each scenario under `folder` with its baseline, NAME.baseline.json.

    `update` stores the new figures. `strict` makes an improvement fail too. `junit` is a file for a JUnit XML report.
    """
    check_jobs(jobs)
    root = Path(folder)
    scenarios = _scenarios(root)
    cases = [
        Case(name, "orphan", False, message=f"{name}{SUFFIX} has no scenario. Restore it, or delete the baseline.")
        for name in _found(root, SUFFIX)
        if name not in scenarios
    ]
    if not scenarios and not cases:
        raise InputError(f"there are no scenarios in {root}.", "Put .yaml files there, and run with --update.")
    load_simulator(progress)
    names = list(scenarios)
    for done, (place, fresh) in enumerate(spread(_simulate, [path.absolute() for path in scenarios.values()], jobs), 1):
        cases.append(_judge(names[place], root / f"{names[place]}{SUFFIX}", fresh or WORKER_DIED, update, strict))
        if progress:
            progress(f"Scenario {done:,} of {len(names):,}", done / len(names))
    found = Regression(sorted(cases, key=lambda case: case.name))
    if junit is not None:
        with replacing(Path(junit)) as file:
            file.write(to_junit(found))
    return found


def _found(root: Path, suffix: str) -> dict[str, Path]:
    paths = {path.relative_to(root).as_posix(): path for path in sorted(root.rglob("*")) if not path.is_dir()}
    return {
        name[: -len(suffix)]: path
        for name, path in paths.items()
        if name.lower().endswith(suffix) and not any(part.startswith(".") for part in name.split("/"))
    }


def _scenarios(root: Path) -> dict[str, Path]:
    """Names that start with _ are overlays and such."""
    if not root.is_dir():
        raise InputError(f"{root} is not a folder.", "Name the folder that holds the scenarios.")
    long, short = _found(root, ".yaml"), _found(root, ".yml")
    for name in long.keys() & short.keys():
        raise InputError(f"{long[name]} and {short[name]} would share a baseline.", "Rename one of them.")
    return {name: path for name, path in (long | short).items() if "/_" not in f"/{name}"}


def _simulate(path: Path) -> Baseline | str:
    try:
        return baseline_of(run(path))
    except Exception as error:
        return describe(error)


def _judge(name: str, path: Path, fresh: Baseline | str, update: bool, strict: bool) -> Case:
    if isinstance(fresh, str):
        return Case(name, "error", False, message=fresh)
    try:
        stored = read_baseline(path) if path.exists() else None
        moved = list(changes(stored, fresh)) if stored else []
        kept = fresh.model_copy(update={"tolerances": stored.tolerances}) if stored else fresh
        if update and kept != stored:
            write_baseline(kept, path)
            return Case(name, "updated", True, fresh.verdict, moved)
    except InputError as error:
        return Case(name, "error", False, fresh.verdict, message=str(error))
    if not stored:
        return Case(name, "new", False, fresh.verdict, message="It has no baseline. Run with --update to store one.")
    status: Status = "regressed" if any(change.worse for change in moved) else "improved" if moved else "same"
    return Case(name, status, status == "same" or (status == "improved" and not strict), fresh.verdict, moved)
