"""Parts of a result that the terminal and the page give in the same way."""

import math
import shlex

from aiesim.checks.result import Blocked, Result

_SAME_MARGIN = 0.0005  # as they are printed


def witness_options(result: Result) -> str:
    """With which a nominal run shows the worst case; empty if this one does."""
    return shlex.join(word for setting in result.conditions.witness or () for word in ("--set", setting))


def plio_remark(result: Result) -> str:
    """Empty unless a PLIO would be full before the array has used up its margin."""
    plios = [(b.plio_margin, b.fullest_plio) for b in result.budgets.values() if b.plio_margin is not None]
    spare, name = min(plios, default=(math.inf, None))
    if not 0 <= spare < min((budget.margin for budget in result.budgets.values()), default=0) - _SAME_MARGIN:
        return ""
    return f"the PLIO {name} " + (f"can carry only {spare:.1%} more" if spare >= _SAME_MARGIN else "is already full")


def numbered_waits(result: Result) -> list[tuple[int, Blocked]]:
    """Each with the number that its message gives it."""
    return [numbered for check in result.checks for numbered in enumerate(check.waits, 1)]
