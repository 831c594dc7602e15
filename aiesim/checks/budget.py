"""Whether a real-time port holds its rate for ever, and loses nothing on the way."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from aiesim.checks.result import Bottleneck, Budget, Check, Fix, Instances
from aiesim.engine.events import GraphRecord
from aiesim.errors import Problem
from aiesim.machine.interface import PlPort
from aiesim.phrases import duration, listed, plural, rate, rates_apart
from aiesim.scenario.model import Scenario
from aiesim.scenario.ports import node_of

_DELIVER_ALL = "Make the read patterns cover all that is written, and write no cell twice."
_MEANT = "If the loss is meant, as with a cyclic prefix, state it with `discards` on the source."


def _section(port: PlPort) -> str:
    return "sources" if port.sends else "sinks"


def _pl_fifo(port: PlPort, beats: int) -> Fix:
    why = f"put a FIFO of {plural(beats, 'beat')} in the PL at {port.name}"
    return Fix(why, {_section(port): {port.name: {"fifo_depth": beats}}})


def _undelivered(name: str, shares: list[float]) -> str:
    short = [instance for instance, share in enumerate(shares) if share < 1]
    percent = math.floor(min(shares) * 1000) / 10
    return f"only {percent:g}% of the samples of {name} instance {listed(short)} reach a kernel or sink"


def judge_budget(
    port: PlPort,
    record: GraphRecord,
    shares: list[float],
    rate_margin: float,
    clock: Fraction,
    scenario: Scenario,
    bottleneck: Callable[[], Bottleneck],
) -> tuple[Budget, Check]:
    """`shares` is how much of each instance gets anywhere, and `rate_margin` the margin if the rate is held."""
    name, backlog, due = port.name, record.actors[port.name].backlog, port.pace.due_cycles(port.words)
    assert backlog and due
    required = getattr(scenario, _section(port))[name].sample_rate
    held = min(Fraction(1), due / record.period)
    msps, overruns = float(required * held / 10**6), backlog.beats > port.pace.fifo_beats
    met = 0 if backlog.grows or overruns else sum(share == 1 for share in shares)
    loss = None if backlog.overrun_at is None else backlog.overrun_at / clock
    budget = Budget(
        required_msps=float(required / 10**6),
        msps=tuple(msps * share for share in shares),
        met=met,
        margin=float(held - 1) if backlog.grows else max(rate_margin, 0.0),
        fifo_depth_needed=None if backlog.grows else backlog.beats,
        first_loss_ns=None if loss is None else float(loss * 10**9),
    )
    each = f"each of the {len(shares)} instances of {name}" if len(shares) > 1 else name
    first = "the first sample is lost" if port.sends else "it first underruns"
    when = f"{first} after {duration(loss)}" if loss is not None else f"{first} once the buffers no longer hide that"
    nodes: tuple[str, ...] = ()
    proposals: tuple[Fix, ...] = ()
    if backlog.grows:
        limit = bottleneck()
        gets, needs = rates_apart(required * held, required)
        cause = f"{each} gets {gets} of the {needs} required, and {when}."
        cause += f" The limit is {limit.name}: {limit.reason}."
        fix, nodes = limit.fix, (node_of(limit.name),)
    elif overruns:
        has = f"has one of {port.pace.fifo_beats:,}" if port.pace.fifo_beats else "has none"
        cause = f"{name} holds {rate(required)} on average, but needs a PL FIFO of {plural(backlog.beats, 'beat')} "
        cause += f"and {has}, so {when}."
        filled = "" if port.sends else ", let it fill before it starts"
        fix = f"Put that FIFO in the PL{filled}, and state it with fifo_depth: {backlog.beats} on {name}."
        proposals = (_pl_fifo(port, backlog.beats),)
    elif met < len(shares):
        cause, fix = f"{_undelivered(name, shares)}.", f"{_DELIVER_ALL} {_MEANT}"
    else:
        fifo = f"a PL FIFO of {plural(backlog.beats, 'beat')}" if backlog.beats else "no PL FIFO"
        text = f"{each} holds {rate(required)}, and needs {fifo}"
        return budget, Check("budget", name, True, text, slack=budget.margin)
    if (backlog.grows or overruns) and min(shares) < 1:
        left = rates_apart(required * held * Fraction(min(shares)), required)[0]
        cause += f" Also, {_undelivered(name, shares)}, which leaves {left}."
        fix += f" {_DELIVER_ALL}"
    problem = Problem("budget", cause, fix, name, scenario.where(_section(port), name))
    # A rate that is too low is worse than any FIFO that is too short.
    slack = budget.margin - 1 if backlog.grows else (port.pace.fifo_beats + 1) / (backlog.beats + 1) - 1
    return budget, replace(Check.failed(problem, nodes, proposals), slack=min(slack, 0))


def plio_load(plio: PlPort, due: Fraction) -> Fraction:
    """The share of its clock's edges that it needs, if an iteration is `due` every so many cycles.

    A real-time one must also carry its bursts, and not only their average.
    """
    return plio.pace.cycles(plio.words) / (replace(plio.pace, bursts=None).due_cycles(plio.words) or due)


def with_plio_margin(budget: Budget, port: PlPort, ports: list[PlPort]) -> Budget:
    """`ports` are those of its graph."""
    due = port.pace.due_cycles(port.words)
    assert due
    loads = {each.name: plio_load(each, due) for each in ports if not each.gmio}
    if not loads:
        return budget
    fullest = max(loads, key=loads.__getitem__)
    return replace(budget, plio_margin=float(1 / loads[fullest] - 1), fullest_plio=fullest)


def count_instances(scenario: Scenario, budgets: dict[str, Budget], free_msps: list[float]) -> Instances:
    """`free_msps` is the rate of one instance of each source that is not real-time."""
    paced = {name: source for name, source in scenario.sources.items() if source.sample_rate}
    count = sum(source.instances - source.unused for source in (paced or scenario.sources).values())
    if not paced:
        return Instances(count, None, min(free_msps, default=None), None, None)
    judged = [budgets[name] for name in paced if name in budgets]
    met, total = sum(budget.met for budget in judged), sum(sum(budget.msps) for budget in judged)
    if unjudged := [source.sample_rate for name, source in paced.items() if source.sample_rate and name not in budgets]:
        return Instances(count, float(max(unjudged) / 10**6), 0.0, met, None, total)
    worst = min(judged, key=lambda budget: (min(budget.msps) / budget.required_msps, -budget.required_msps))
    return Instances(count, worst.required_msps, min(worst.msps), met, min(b.margin for b in judged), total)
