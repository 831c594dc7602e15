"""How far a simulation goes, and what it records. None of this changes when anything happens."""

from collections.abc import Callable
from dataclasses import dataclass, field

MAX_SPANS = 50_000  # of one island's trace
_FEWEST_HUGE, _HUGE_WORDS = 4, 1 << 27  # so many iterations do, where they come to so many words


@dataclass(frozen=True)
class Bound:
    """The search for a steady state ends after `words` stream words, within `fewest` to `most` iterations."""

    words: int = 1 << 24
    fewest: int = 16
    most: int = 1024
    patience: int = 4  # times as far, while a growing lag has yet to lose a sample

    def reached(self, slowest: int, fastest: int, words: int, times: int = 1) -> bool:
        """`slowest` and `fastest` are the iterations of the graphs that have done the fewest and the most."""
        enough = slowest >= self.fewest or (self.words > 0 and slowest >= _FEWEST_HUGE and words >= _HUGE_WORDS)
        return enough and (fastest >= self.most * times or words >= self.words * times)


@dataclass(frozen=True)
class Options:
    full: bool = False  # simulate all iterations of all islands, even those that are known to repeat
    trace: bool = False
    rates_only: bool = False  # stop as soon as the steady state is known, however many iterations were asked for
    delays: bool = True  # else it does not even finish the iterations that a latency is read from
    may_repeat: bool = True  # False where the caller has made a clock drift: no time is spent on looking
    logged: frozenset[str] = frozenset()  # the PL ports and channels whose every word's cycle is wanted
    bound: Bound = field(default_factory=Bound)
    until: int | None = None  # run to just this cycle, or to a halt, and look for no steady state
    progress: Callable[[float], None] | None = None
