"""Finds where a design stops passing, in few runs when the guess is good."""

from collections.abc import Callable, Iterable

_GROWTH = 4


def last_passing(
    passes: Callable[[int], bool], start: int, guess: int, end: int, between: Callable[[int, int], Iterable[int]]
) -> int:
    """A value from `start`, which passes, towards `end`, that was seen to pass while the next was seen to fail.

    Neither is inferred, so both hold where verdicts are not monotonic. The result is `end` if that passes.
    The values that `between(start, result)` gives were seen to pass too.
    """
    sign = 1 if end >= start else -1

    def holds(distance: int) -> bool:
        return passes(start + sign * distance)

    bad, probe = abs(end - start) + 1, (guess - start) * sign
    while True:
        good = _boundary(holds, probe, bad)
        on_the_way = sorted(abs(value - start) for value in between(start, start + sign * good))
        if (hole := next((distance for distance in on_the_way if not holds(distance)), None)) is None:
            return start + sign * good
        bad = probe = hole


def _boundary(holds: Callable[[int], bool], guess: int, bad: int) -> int:
    """Steps away from the guess, further each time, and bisects once it has been on both sides."""
    good, probe, step = 0, min(max(guess, 1), bad - 1), 1
    while bad - good > 1:
        if holds(probe):
            good, probe = probe, probe + step
        else:
            bad, probe = probe, probe - step
        step *= _GROWTH
        if not good < probe < bad:
            probe = (good + bad) // 2
    return good
