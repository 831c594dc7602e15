"""From a requirement to the cheapest design that passes, and its scenario file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from aiesim.diagnose.request import Progress
from aiesim.errors import InputError
from aiesim.explore.planning.requirement import Goal, read_goal
from aiesim.explore.planning.result import Limit, PlannedDesign
from aiesim.explore.planning.search import Search
from aiesim.explore.planning.view import ShownPlan
from aiesim.formats.outputs import OutputGuard
from aiesim.formats.yaml.write import to_text
from aiesim.phrases import listed
from aiesim.scenario.documents import read_settings
from aiesim.scenario.dump import to_yaml
from aiesim.scenario.load import Overlay, Settings, data_files, document_paths, read_documents
from aiesim.scenario.model import GRAPH_SECTIONS, Scenario

DEFAULT_MIN_MARGIN = 0.02


def plan(
    requirement: Overlay,
    overlays: Sequence[Overlay] = (),
    *,
    set: Settings = (),
    min_margin: float | str = DEFAULT_MIN_MARGIN,
    strict: bool = False,
    out: str | Path | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> ShownPlan:
    """Completes an `interleave` block with the choices that pass with the fewest kernels, memory tiles, then PLIOs.

    `min_margin` is a fraction, or a text such as "2%". `strict` passes over designs with warnings. The winner is
    written to `out`, if there is one. When nothing fits, `Plan.limit` says why.
    """
    documents = read_documents(requirement, overlays) + read_settings(set)
    goal, file = read_goal(documents, _fraction(min_margin)), None
    if out is not None:
        file = OutputGuard([*document_paths(documents), *data_files(documents)], force).claim(out, "yaml")
    if goal.problems:
        return ShownPlan([], Limit("device", str(goal.problems[0])), goal.min_margin)
    search = Search(goal, strict, progress)
    if not (cheapest := search.cheapest()):
        return ShownPlan(
            [], _with_kept_choices(search.binding_limit(), goal), goal.min_margin, search.simulated, not search.untried
        )
    choice, design = cheapest
    designs = _undominated([design, *search.trade_offs(choice, design)])
    text = _written(goal, designs[0], None if out is None else Path(out).parent)
    if file:
        file.write(text)
    complete = all(cost >= designs[0].cost for cost in search.untried)
    return ShownPlan(designs, None, goal.min_margin, search.simulated, complete, text)


def _with_kept_choices(limit: Limit, goal: Goal) -> Limit:
    """A whole design is easily given in place of a requirement, and then leaves nothing to choose."""
    if not goal.block.stated_choices:
        return limit
    kept = f"The plan keeps what you state. Leave out {listed(goal.block.stated_choices)} to let it choose."
    return replace(limit, message=f"{limit.message}\n{kept}")


def _fraction(margin: float | str) -> float:
    text = str(margin).strip()
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = -1
    if text.endswith("%") and 0 <= number < 1e6:
        return number / 100
    if not 0 <= number < 1:
        raise InputError(f"{text[:40]!r} is not a margin.", "Write a percentage such as 2%, or a fraction below 1.")
    return number


def _undominated(designs: list[PlannedDesign]) -> list[PlannedDesign]:
    """Cheapest first, without those that another equals or beats in every way. Figures count as they are shown."""

    def drawbacks(design: PlannedDesign) -> tuple[float, ...]:
        group = design.choices.get("group", 1)
        return (*design.cost, group, bool(design.warnings), round(design.latency_ns), -round(design.margin, 3))

    distinct = {drawbacks(design): design for design in reversed(designs)}
    kept = [
        design
        for own, design in distinct.items()
        if not any(other != own and all(a <= b for a, b in zip(other, own, strict=True)) for other in distinct)
    ]
    return sorted(kept, key=lambda design: (design.cost, bool(design.warnings), designs.index(design)))


def _written(goal: Goal, design: PlannedDesign, folder: Path | None) -> str:
    """The completed block; or the plain graph, if the requirement says more than a block can."""
    scenario, kernel = design.result.scenario, goal.block.kernel
    assert scenario
    if callable(kernel.function) and folder is None:
        return ""
    if callable(kernel.function) or any(key in each.tree for each in goal.documents for key in GRAPH_SECTIONS):
        return to_yaml(scenario, folder)
    blank = Scenario()
    settings = to_yaml(scenario.model_copy(update={section: getattr(blank, section) for section in GRAPH_SECTIONS}))
    block = goal.block.model_dump(include={"instances", "sample_rate", "dtype", "points"}) | design.choices
    block["kernel"] = {"function": kernel.function, "cycles_per_instance": kernel.cycles_per_instance}
    return settings + to_text({"interleave": {key: value for key, value in block.items() if value}}, ["interleave"])
