"""What one port, channel, kernel or host did, as intervals of named states."""

import math
from collections.abc import Iterable, Iterator

from aiesim.checks.tracks import Interval, TrackState
from aiesim.device.model import Timing
from aiesim.engine.events import Span
from aiesim.machine.delays import channel_wake_cycles
from aiesim.machine.dma import Channel
from aiesim.machine.host import HostOp, Push, Sync
from aiesim.machine.interface import PlPort
from aiesim.phrases import plural

OTHER_KERNEL = "another kernel has the core"


def stream_wait(actor: PlPort | Channel) -> TrackState:
    takes = actor.writes if isinstance(actor, Channel) else not actor.sends
    return "starvation" if takes else "backpressure"


def port_intervals(port: PlPort, spans: list[Span]) -> list[Interval]:
    pace, wait = port.pace, stream_wait(port)
    beat = math.ceil(max(pace.period * (pace.interval or 1), pace.cycles(pace.beat_words)))
    busy = (
        _mixed(span.start, span.end, _detail(span, f"iteration {number}"), [("transferring", span.unhindered)], wait)
        for number, span in enumerate(spans, 1)
    )
    return _joined(busy, wait, beat)


def channel_intervals(channel: Channel, spans: list[Span], timing: Timing) -> list[Interval]:
    wait = stream_wait(channel)

    def busy() -> Iterator[Interval]:
        ended = 0
        for span in spans:
            if span.asked - ended > channel_wake_cycles(timing) + timing.chain_cycles:
                yield Interval(ended, span.asked, "idle", "it has no task")
            start, ended = span.start, span.end
            if not (words := channel.bds[span.part].addressing.length):
                yield Interval(start, ended, "lock stall")
                continue
            bd = f"BD {span.part + 1} of {len(channel.bds)}, {plural(words, 'word')}"
            # The FIFO's filling is no wait for the stream, and neither is a bank that is lost at the first access.
            if span.began - start > span.lost + timing.dma_fifo_words:
                yield Interval(start, start := span.began, wait, f"before the first word of {bd}")
            known: list[tuple[TrackState, int]] = [("transferring", span.unhindered), ("memory stall", span.lost)]
            yield _mixed(start, ended, _detail(span, bd), known, wait)

    return _joined(busy(), "lock stall", timing.chain_cycles)


def kernel_intervals(routine: int, spans: list[Span]) -> list[Interval]:
    """`routine` is its place in the core. A step of locks alone counts for the routine that runs next."""
    owners, owner = [], next((span.part for span in reversed(spans) if span.part >= 0), routine)
    for span in reversed(spans):
        owners.append(owner := span.part if span.part >= 0 else owner)

    def busy() -> Iterator[Interval]:
        for span, owner in zip(spans, reversed(owners), strict=True):
            if owner != routine:
                yield Interval(span.asked, span.end, "idle", OTHER_KERNEL)
            elif span.part < 0:
                yield Interval(span.start, span.end, "running", "it takes or releases locks")
            else:
                detail = f"call {span.call}{'' if span.finished else ', which never ends'}"
                yield _mixed(span.start, span.end, detail, [("running", span.unhindered)], "stream stall")

    return _joined(busy(), "lock stall", 0)


def host_intervals(sequence: tuple[HostOp, ...], spans: list[Span]) -> list[Interval]:
    def busy() -> Iterator[Interval]:
        for span in spans:
            operation = sequence[span.part]
            if isinstance(operation, Push):
                waits, does = f"for room in the queue of {operation.channel}", f"queues a task on {operation.channel}"
            elif isinstance(operation, Sync):
                waits, does = f"for a token from {operation.channel}", f"takes a token from {operation.channel}"
            else:
                waits, does = "", f"sets {operation.lock} to {operation.value}"
            yield Interval(span.asked, span.start, "idle", f"it waits {waits}")
            yield Interval(span.start, span.end, "running", f"it {does}")

    return _joined(busy(), "idle", 0)


def _detail(span: Span, finished: str) -> str:
    return finished if span.finished else f"stops for good after {plural(span.words, 'word')}"


def _mixed(start: int, end: int, detail: str, known: list[tuple[TrackState, int]], rest: TrackState) -> Interval:
    """A FIFO lets states overlap a little. The earlier in `known` counts, as in a channel's figures."""
    left, mix = end - start, []
    for state, cycles in (*known, (rest, end - start)):
        if taken := min(cycles, left):
            mix.append((state, taken))
            left -= taken
    state = max(mix, key=lambda part: part[1], default=known[0])[0]
    return Interval(start, end, state, detail, tuple(mix) if len(mix) > 1 else ())


def _joined(busy: Iterable[Interval], wait: TrackState, hand_over: int) -> list[Interval]:
    """Fills the gaps with `wait`. One no longer than `hand_over` is no wait, and goes to the interval that follows."""
    intervals: list[Interval] = []

    def add(interval: Interval) -> None:
        last = intervals[-1] if intervals else None
        if (
            last
            and interval.state in (wait, "idle")
            and not interval.mix
            and last._replace(start=interval.start, end=interval.end) == interval
        ):
            intervals[-1] = last._replace(end=interval.end)
        else:
            intervals.append(interval)

    end = 0
    for interval in busy:
        if interval.start > end + hand_over or end < interval.start == interval.end:
            add(Interval(end, interval.start, wait))
        elif interval.start != end:
            interval = _from(interval, end)
        if interval.end > interval.start:
            add(interval)
        end = max(end, interval.end)
    return intervals


def _from(interval: Interval, start: int) -> Interval:
    more = interval.start - start
    mix = tuple((state, cycles + more if state == interval.state else cycles) for state, cycles in interval.mix)
    return interval._replace(start=start, mix=mix)
