"""Runs actors that are tied to each other, and passes over the laps that only repeat the one before."""

import math
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice

from aiesim.engine.values.actors import Shared, Untimed, UntimedChannel
from aiesim.engine.values.cores import UntimedCore
from aiesim.engine.values.monitor import Entered, Lap, LapMonitor, LapRecorder, Transferred
from aiesim.machine.core import Core, StepLoop
from aiesim.machine.dma import Channel

_FEWEST_LAPS = 4  # that are worth taking at once
_MOST_EVENTS = 1 << 14  # in one lap


def channel_lap(channel: Channel) -> int | None:
    """BD runs until the iteration counters, too, are back at 0."""
    if not (places := channel.loop()):
        return None
    wraps = ((channel.bds[place].addressing.iteration_wrap, runs) for place, runs in Counter(places).items())
    return len(places) * math.lcm(*(wrap // math.gcd(wrap, runs) for wrap, runs in wraps))


def _endless_loop(core: Core) -> tuple[int, StepLoop]:
    """The loop in which its program ends, after the steps that come before it, such as those that fill a window."""
    loop, before = core.program, 0
    while loop.times and loop.body and isinstance(last := loop.body[-1], StepLoop):
        before += sum(1 for _ in islice(StepLoop(loop.body[:-1]).steps(), _MOST_EVENTS + 1))
        loop = last
    return before, loop


def _core_lap(core: Core) -> int | None:
    """Steps until every port, too, is back at its first buffer."""
    before, loop = _endless_loop(core)
    uses: Counter[str] = Counter()
    steps = 0
    for step in StepLoop(loop.body).steps() if loop.times is None and before <= _MOST_EVENTS else ():
        uses.update(move.port for move in step.moves)
        if (steps := steps + 1) > _MOST_EVENTS:
            return None
    rings = ((len(port.buffers), uses[port.name]) for port in core.ports if port.buffers)
    return steps * math.lcm(*(copies // math.gcd(copies, used) for copies, used in rings)) or None


def _lap_share(actors: list[Untimed]) -> Fraction | None:
    """The fewest iterations after which all stand as they stood."""
    shares = []
    for actor in actors:
        own = _core_lap(actor.core) if isinstance(actor, UntimedCore) else None
        if isinstance(actor, UntimedChannel) and all(bd.packet_id is None for bd in actor.channel.bds):
            own = channel_lap(actor.channel)
        if not (own and actor.in_iteration):
            return None
        shares.append(Fraction(own, actor.in_iteration))
    share = Fraction(math.lcm(*(s.numerator for s in shares)), math.gcd(*(s.denominator for s in shares)))
    return share if share * sum(actor.in_iteration for actor in actors) <= _MOST_EVENTS else None


class TiedActors:
    def __init__(self, actors: list[Untimed], shared: Shared, may_repeat: bool) -> None:
        self.actors, self.shared = actors, shared
        self.share = share = _lap_share(actors) if may_repeat else None
        self._counts = [int(share * actor.in_iteration) for actor in actors] if share else []  # in a lap
        self._lap: Lap | None = None
        self._taken: Counter[str] = Counter()  # words in a lap, by the stream's end
        self._sent: Counter[str] = Counter()
        self._inputs: list[str] = []  # the ends that others send to
        self._at_once = 0
        self._lags: list[int] | None = None  # behind the end of a lap: a core with a window cannot keep up with its DMA

    def advance(self) -> None:
        """Goes on as far as the actors' limits and their streams allow."""
        if self._counts and self._laps_allowed() >= _FEWEST_LAPS:
            self._repeat()
        self._run()

    def _run(self) -> None:
        shared, before = self.shared, -1
        while before != shared.progress:
            before = shared.progress
            for actor in self.actors:
                next(actor.running, None)

    def _run_to(self, laps: int) -> list[int] | None:
        """Lets no actor go beyond so many laps, and returns their lags."""
        limits = [actor.limit for actor in self.actors]
        for actor, count in zip(self.actors, self._counts, strict=True):
            actor.limit = min(actor.limit, laps * count)
        self._run()
        for actor, limit in zip(self.actors, limits, strict=True):
            actor.limit = limit
        return self._behind(laps)

    def _behind(self, laps: int) -> list[int] | None:
        """How far each is from the end of so many laps. None if one is in the middle of a step."""
        lags = [laps * count - actor.done for actor, count in zip(self.actors, self._counts, strict=True)]
        return None if any(actor.within_step for actor in self.actors) else lags

    def _laps_allowed(self) -> int:
        """By the limits, and once a lap is known, by the streams."""
        shared = self.shared
        allowed = [(actor.limit - actor.done) / count for actor, count in zip(self.actors, self._counts, strict=True)]
        allowed += [shared.receivers[end].words // self._taken[end] for end in self._inputs]
        allowed += [shared.senders[end].left / words for end, words in self._sent.items()]
        return max(0, int(min(allowed)))

    def _repeat(self) -> None:
        monitor = self.shared.monitor
        assert isinstance(monitor, LapMonitor)
        pairs = list(zip(self.actors, self._counts, strict=True))
        laps = max(actor.done // count for actor, count in pairs)
        if self._lap is None:
            self._learn(monitor, laps + 1)
        elif self._behind(laps) != self._lags and self._run_to(laps + 1) != self._lags:
            return
        while self._lap and self._counts and (times := min(self._laps_allowed(), self._at_once)):
            if not monitor.repeated(self._lap, times):
                self._counts = []
                return
            for actor, count in pairs:
                actor.done += times * count
            for end, words in self._taken.items():
                self.shared.receivers[end].words -= times * words
            for end, words in self._sent.items():
                self.shared.senders[end].send(times * words)
            self.shared.progress += 1

    def _learn(self, monitor: LapMonitor, laps: int) -> None:
        """Ends so many laps, and runs one more. If that leaves everything as it was, the next laps must be the same."""
        cores = (actor for actor in self.actors if isinstance(actor, UntimedCore))
        if (lags := self._run_to(laps)) is None or any(each.done < _endless_loop(each.core)[0] for each in cores):
            return
        shared, locks = self.shared, dict(self.shared.locks)
        shared.monitor = recorder = LapRecorder(monitor)
        alike = self._run_to(laps + 1) == lags
        shared.monitor = monitor
        if not alike:
            return
        self._lap, self._lags = recorder.lap, lags
        self._at_once = monitor.laps_at_once(self._lap) if shared.locks == locks and not self._lap.in_parts else 0
        if self._at_once < _FEWEST_LAPS:
            self._counts = []
        for end, sends, words in _stream_moves(self._lap):
            (self._sent if sends else self._taken)[end] += words
        fed = {receiver for end in self._sent for receiver in shared.senders[end].receivers}
        self._inputs = [end for end in self._taken if shared.receivers[end] not in fed]


def _stream_moves(lap: Lap) -> Iterator[tuple[str, bool, int]]:
    """Each move's end of a stream, whether that sends, and its words."""
    for event in lap.events:
        if isinstance(event, Transferred):
            if words := event.channel.bds[event.place].words:
                yield event.channel.name, not event.channel.writes, words
        elif not isinstance(event, Entered) and not event.buffers:
            yield event.port.name, event.port.output, event.words
