"""Where a core stands in its program, or a channel in its BDs. Two positions are equal only if the same follows both.

The objects of an objectFIFO count as one, since its two sides go through them in the same order.
"""

import math
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import NamedTuple

from aiesim.engine.values.untimed.lap_lengths import shortest_period
from aiesim.machine.core import Core, Step, StepLoop
from aiesim.machine.dma import Channel, bd_chain
from aiesim.machine.program import Machine


class _Repeated(NamedTuple):
    body: Hashable  # one step or BD, or a tuple of `_Repeated`
    length: float  # of the body, in steps or BDs
    times: float = 1

    @property
    def total(self) -> float:
        return self.length * self.times


class Positions:
    """Of one core or channel. Loops whose bodies only repeat themselves are taken at their shortest."""

    def __init__(self, actor: Core | Channel, machine: Machine) -> None:
        self._machine = machine
        self._parts = self._of_steps(actor.program) if isinstance(actor, Core) else _joined(self._of_tasks(actor))
        self.total = sum(part.total for part in self._parts)  # steps or BDs; infinite if it never ends

    def after(self, done: int) -> Hashable:
        """Only in its last loop does a position come back, and only until that loop ends."""
        start = 0.0
        for part in self._parts:
            if done < start + part.total:
                # What is left may be the part of an iteration, and a last release.
                is_last = part.total == math.inf or self.total - start - part.total <= 2 * part.length
                return (start, (done - start) % part.length) if is_last else done
            start += part.total
        return "ended"

    def _of_steps(self, item: Step | StepLoop) -> list[_Repeated]:
        if isinstance(item, StepLoop):
            body = _joined(part for each in item.body for part in self._of_steps(each))
            return _looped(body, math.inf if item.times is None else item.times)
        touches = tuple(replace(touch, buffer=self._machine.buffer[touch.buffer].label) for touch in item.touches)
        return [_Repeated((item.routine, item.acquires, item.releases, touches), 1)]

    def _of_tasks(self, channel: Channel) -> Iterable[_Repeated]:
        for task in channel.tasks:
            places, back_to = bd_chain(channel.bds, task.start)
            if back_to is None:
                yield from self._of_bds(channel, places, task.repeat)
            else:
                yield from self._of_bds(channel, places[: places.index(back_to)], 1)
                yield from self._of_bds(channel, places[places.index(back_to) :], math.inf)
                return

    def _of_bds(self, channel: Channel, places: list[int], times: float) -> list[_Repeated]:
        bds = [channel.bds[place] for place in places]
        wraps = math.lcm(*(bd.addressing.iteration_wrap for bd in bds))
        if wraps > 1:  # their addresses come back only once every iteration counter has
            return [_Repeated((channel.name, *places), len(places) * wraps, times / wraps)]
        alike = (replace(bd, buffer=self._machine.buffer[bd.buffer].label, next=None) for bd in bds)
        return _looped(_joined(_Repeated(bd, 1) for bd in alike), times)


def _joined(parts: Iterable[_Repeated]) -> list[_Repeated]:
    """One after another, with each loop made longer by the copies of its body that follow it."""
    joined: list[_Repeated] = []
    loop = 0  # the place of the last whose body has several parts
    for part in parts:
        if joined and joined[-1].body == part.body:
            part = part._replace(times=joined.pop().times + part.times)
        joined.append(part)
        after = len(joined) - loop - 1
        if after <= joined[loop].length and joined[loop].body == tuple(joined[loop + 1 :]):
            joined[loop:] = [joined[loop]._replace(times=joined[loop].times + 1)]
        elif part.length > 1:
            loop = len(joined) - 1
    return joined


def _looped(body: list[_Repeated], times: float) -> list[_Repeated]:
    if times == 1 or not body:
        return body
    if len(body) == 1:
        return [body[0]._replace(times=body[0].times * times)]
    shortest = body[: shortest_period(body)]
    return [_Repeated(tuple(shortest), sum(part.total for part in shortest), times * (len(body) // len(shortest)))]
