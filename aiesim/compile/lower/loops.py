"""Rolls a long sequence of steps up into loops."""

from collections.abc import Sequence

from aiesim.machine.core import Step, StepLoop

_LONGEST_BODY = 8  # items, each of which may be a loop itself


def rolled(order: Sequence[int], bodies: Sequence[tuple[Step, ...]]) -> tuple[Step | StepLoop, ...]:
    """The steps of `bodies[n]` for each n of `order`."""
    items: list[tuple[Step | StepLoop, ...]] = list(bodies)
    loops: dict[tuple[tuple[int, ...], int], int] = {}
    numbers, length = list(order), 1
    while length <= min(_LONGEST_BODY, len(numbers) // 2):
        shorter, place = [], 0
        while place < len(numbers):
            body, times = numbers[place : place + length], 1
            while numbers[place + times * length : place + (times + 1) * length] == body:
                times += 1
            if times == 1:
                shorter.append(numbers[place])
                place += 1
                continue
            key = tuple(body), times
            if key not in loops:
                loops[key] = len(items)
                items.append((StepLoop(tuple(item for number in body for item in items[number]), times),))
            shorter.append(loops[key])
            place += times * length
        numbers, length = shorter, 1 if len(shorter) < len(numbers) else length + 1
    return tuple(item for number in numbers for item in items[number])
