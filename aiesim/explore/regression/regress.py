"""Runs a folder of scenarios against the baselines beside them."""

from contextlib import suppress
from itertools import combinations
from pathlib import Path

from aiesim.api.run import load_simulator, run
from aiesim.diagnose.request import Progress
from aiesim.errors import InputError
from aiesim.explore.regression.baseline import SUFFIX, Baseline, baseline_of, read_baseline, write_baseline
from aiesim.explore.regression.compare import changes
from aiesim.explore.regression.junit import to_junit
from aiesim.explore.regression.result import Case, Status
from aiesim.explore.regression.view import ShownRegression
from aiesim.formats.outputs import OutputFile, OutputGuard
from aiesim.scenario.load import load
from aiesim.workers import WORKER_DIED, NoResult, check_jobs, run_each

_OVERLAY = ".overlay"


def regress(
    folder: str | Path,
    *,
    update: bool = False,
    strict: bool = False,
    junit: str | Path | None = None,
    jobs: int | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> ShownRegression:
    """Compares each NAME.yaml or NAME.mlir under `folder`, with any NAME.overlay.yaml applied, to NAME.baseline.json.

    `update` stores the new figures. `strict` makes an improvement fail too. `junit` is a file for a JUnit XML report.
    """
    check_jobs(jobs)
    root = Path(folder)
    scenarios = _scenarios(root)
    baselines = _found(root, SUFFIX)
    cases = [
        Case(name, "orphan", False, message=f"{name}{SUFFIX} has no scenario. Restore it, or delete the baseline.")
        for name in baselines
        if name not in scenarios
    ]
    if not scenarios and not cases:
        raise InputError(f"there are no scenarios in {root}.", "Put .yaml or .mlir files there, and run with --update.")
    guard = OutputGuard(_inputs(list(scenarios.values())) if update or junit else (), force)
    updates = {name: guard.claim_to_update(root / f"{name}{SUFFIX}") for name in scenarios if update}
    guard.add_inputs(path for name, path in baselines.items() if name not in updates)
    report = None if junit is None else guard.claim(junit, "xml")
    load_simulator(progress)
    names = list(scenarios)
    for done, (place, fresh) in enumerate(run_each(_simulate, list(scenarios.values()), jobs), 1):
        name = names[place]
        cases.append(_judge(name, root / f"{name}{SUFFIX}", fresh or WORKER_DIED, updates.get(name), strict))
        if progress:
            progress(f"Scenario {done:,} of {len(names):,}", done / len(names))
    found = ShownRegression(sorted(cases, key=lambda case: case.name))
    if report:
        report.write(to_junit(found))
    return found


def _found(root: Path, suffix: str) -> dict[str, Path]:
    """By name, without the suffix. What starts with . or _ is passed over, but for a file _NAME.overlay.yaml."""
    found = {}
    for path in sorted(root.rglob("*")):
        name = path.relative_to(root).as_posix()
        if name.lower().endswith(suffix) and not path.is_dir():
            *folders, stem = name[: -len(suffix)].split("/")
            hidden = path.name.startswith(".") or (stem.startswith("_") and not stem.endswith(_OVERLAY))
            if not hidden and not any(folder.startswith((".", "_")) for folder in folders):
                found[name[: -len(suffix)]] = path
    return found


def _scenarios(root: Path) -> dict[str, list[Path]]:
    """Each with its overlays."""
    if not root.is_dir():
        raise InputError(f"{root} is not a folder.", "Name the folder that holds the scenarios.")
    long, short = _found(root, ".yaml"), _found(root, ".yml")
    programs = _found(root, ".mlir")
    for first, second in combinations((long, short, programs), 2):
        if name := min(first.keys() & second.keys(), default=None):
            raise InputError(f"{first[name]} and {second[name]} would share a baseline.", "Rename one of them.")
    found = long | short | programs
    scenarios = {name: [path] for name, path in found.items() if not name.endswith(_OVERLAY)}
    for name, paths in scenarios.items():
        folder, slash, stem = name.rpartition("/")
        overlays = f"{folder}{slash}_{stem}{_OVERLAY}", f"{name}{_OVERLAY}"
        paths += [found[overlay] for overlay in overlays if overlay in found]
    for name, path in found.items():
        if (base := name.removesuffix(_OVERLAY)) not in scenarios and not path.name.startswith("_"):
            raise InputError(f"{path} is the overlay of no scenario.", f"Add {base}.yaml beside it, or delete it.")
    return {name: [path.absolute() for path in paths] for name, paths in scenarios.items()}


def _inputs(scenarios: list[list[Path]]) -> list[Path]:
    inputs = [path for paths in scenarios for path in paths]
    for scenario, *overlays in scenarios:
        with suppress(InputError):  # its run will say so
            inputs += load(scenario, overlays).data_files
    return inputs


def _simulate(paths: list[Path]) -> Baseline | NoResult:
    try:
        return baseline_of(run(paths[0], paths[1:], fixes=False))
    except Exception as error:
        return NoResult.after(error)


def _judge(name: str, path: Path, fresh: Baseline | NoResult, update: OutputFile | None, strict: bool) -> Case:
    if isinstance(fresh, NoResult):
        return Case(name, "error", False, message=fresh.message, crashed=fresh.crashed)
    try:
        stored = read_baseline(path) if path.exists() else None
        moved = list(changes(stored, fresh)) if stored else []
        kept = fresh.model_copy(update={"tolerances": stored.tolerances}) if stored else fresh
        if update and kept != stored:
            write_baseline(kept, update)
            return Case(name, "updated", True, fresh.verdict, moved)
    except InputError as error:
        return Case(name, "error", False, fresh.verdict, message=str(error))
    if not stored:
        return Case(name, "new", False, fresh.verdict, message="It has no baseline. Run with --update to store one.")
    status: Status = "regressed" if any(change.worse for change in moved) else "improved" if moved else "same"
    return Case(name, status, status == "same" or (status == "improved" and not strict), fresh.verdict, moved)
