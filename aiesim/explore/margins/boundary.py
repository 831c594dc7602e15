"""Finds where a design stops passing, in few runs when the guess is good."""

from collections.abc import Callable

_GROWTH = 4


def last_passing(passes: Callable[[int], bool], start: int, guess: int, end: int) -> int:
    """A value from `start`, which passes, towards `end`, that was seen to pass while the next was seen to fail.

    Neither is inferred, so both hold where verdicts are not monotonic. The result is `end` if that passes.
    """
    sign = 1 if end >= start else -1
    room = abs(end - start)
    good, bad = 0, room + 1  # as distances from `start`
    probe, step = min(max((guess - start) * sign, 1), room), 1
    while bad - good > 1:
        if passes(start + sign * probe):
            good, probe = probe, probe + step
        else:
            bad, probe = probe, probe - step
        step *= _GROWTH
        if not good < probe < bad:
            probe = (good + bad) // 2
    return start + sign * good
