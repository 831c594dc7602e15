"""What a caller wants of a run, beside its verdict."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from aiesim.diagnose.conditions.memos import Memos

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from aiesim.checks.contents import Listen
    from aiesim.scenario.documents import Documents

Progress = Callable[[str, float], None]  # what is being done, and how much of it is done


@dataclass(frozen=True)
class Request:
    full: bool = False
    strict: bool = False
    trace: bool = False
    nominal: bool = False
    fixes: bool = True
    hurry: bool = False  # the first failure ends the search
    verdict_only: bool = False  # nor is a margin, a bottleneck or a count of conditions wanted
    rates_only: bool = False  # the run ends once its steady state is known, whatever `iterations` says
    listen: "Listen | None" = None  # gives monitors that want every requested iteration of a graph
    logged: frozenset[str] = frozenset()  # actors whose every word's cycle the caller needs
    progress: Progress | None = None
    # What the scenario was built and compiled from. A fix is laid over that.
    documents: "Documents" = ()
    inputs: "Mapping[str, ArrayLike] | None" = None
    memos: Memos = field(default_factory=Memos)
