"""What one port, channel or kernel did, as intervals of named states."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import cycle

from aiesim.checks.tracks import Interval, State
from aiesim.device.model import Device
from aiesim.engine.observation import Span
from aiesim.engine.summary import kernel_cycles
from aiesim.mapping.program import Channel, Core, Pace, PlPort
from aiesim.phrases import plural

OTHER_KERNEL = "another kernel has the core"


def _stream_wait(actor: PlPort | Channel) -> State:
    takes = actor.writes if isinstance(actor, Channel) else not actor.sends
    return "starvation" if takes else "backpressure"


def port_intervals(port: PlPort, spans: list[Span], device: Device) -> list[Interval]:
    pace, own = port.pace, _unhindered(port.words, port.pace, device)
    # A data file's pauses cannot be told from waiting for the stream.
    wait: State = "idle" if pace.pauses else _stream_wait(port)
    beat = math.ceil(max(pace.period * (pace.interval or 1), pace.cycles(pace.beat_words)))
    busy = (
        _mixed(span.start, span.end, f"iteration {number}", [("transferring", own)], wait)
        for number, span in enumerate(spans, 1)
    )
    return _with_gaps(busy, wait, beat)


def channel_intervals(channel: Channel, spans: list[Span], device: Device) -> list[Interval]:
    lengths, wait = [bd.length for bd, _ in channel.transfer.runs()], _stream_wait(channel)
    details = [f"BD {number} of {len(lengths)}, {words:,} words" for number, words in enumerate(lengths, 1)]
    details = details if len(lengths) > 1 else [f"its BD of {lengths[0]:,} words"]
    unhindered = {words: _unhindered(words, channel.pace, device) for words in set(lengths)}

    def busy() -> Iterator[Interval]:
        for span, words, detail in zip(spans, cycle(lengths), cycle(details), strict=False):
            start = span.start
            # The FIFO's filling is no wait for the stream, and neither is a bank that is lost at the first access.
            if span.began - start > span.lost + device.timing.dma_fifo_words:
                yield Interval(start, start := span.began, wait, f"before the first word of {detail}")
            yield _mixed(
                start, span.end, detail, [("transferring", unhindered[words]), ("memory stall", span.lost)], wait
            )

    return _with_gaps(busy(), "lock stall", device.timing.chain_cycles)


def kernel_intervals(core: Core, number: int, spans: list[Span], device: Device) -> list[Interval]:
    kernel = core.kernels[number]
    # Calls differ in length where a port is asynchronous, so there a stall is not told apart from work.
    stalls = any(not port.memory for port in kernel.ports) and all(port.every == 1 for port in kernel.ports)
    own = kernel_cycles(kernel, device) // kernel.calls

    def busy() -> Iterator[Interval]:
        calls = 0
        for span in spans:
            if span.kernel != number:
                yield Interval(span.start, span.end, "idle", OTHER_KERNEL)
                continue
            calls += 1
            running = own if stalls else span.end - span.start
            yield _mixed(span.start, span.end, f"call {calls}", [("running", running)], "stream stall")

    return _with_gaps(busy(), "lock stall", 0)


def unfinished(actor: PlPort | Channel, start: int, end: int, words: int, device: Device) -> Interval:
    """The BD or iteration in which a deadlock caught a port, after it had moved so many words."""
    moving: list[tuple[State, int]] = [("transferring", _unhindered(words, actor.pace, device))]
    return _mixed(start, end, f"stops for good after {plural(words, 'word')}", moving, _stream_wait(actor))


def _unhindered(words: int, pace: Pace | None, device: Device) -> int:
    """A port is transferring while it keeps its own pace, however slow that is."""
    paced = (pace.cycles(words), pace.due_cycles(words) or 0) if pace else ()
    return math.ceil(max([Fraction(words, device.stream_words), *paced]))


def _mixed(start: int, end: int, detail: str, known: list[tuple[State, int]], rest: State) -> Interval:
    """A FIFO lets states overlap a little. The earlier in `known` counts, as in a channel's figures."""
    left, mix = end - start, []
    for state, cycles in (*known, (rest, end - start)):
        if taken := min(cycles, left):
            mix.append((state, taken))
            left -= taken
    state = max(mix, key=lambda part: part[1], default=known[0])[0]
    return Interval(start, end, state, detail, tuple(mix) if len(mix) > 1 else ())


def _with_gaps(busy: Iterable[Interval], wait: State, hand_over: int) -> list[Interval]:
    """A gap no longer than `hand_over` is no wait, and goes to the interval that follows."""
    intervals, end = [], 0
    for interval in busy:
        if interval.start > end + hand_over:
            intervals.append(Interval(end, interval.start, wait))
        elif interval.start != end:
            interval = _from(interval, end)
        if interval.end > interval.start:
            intervals.append(interval)
        end = max(end, interval.end)
    return intervals


def _from(interval: Interval, start: int) -> Interval:
    more = interval.start - start
    mix = tuple((state, cycles + more * (state == interval.state)) for state, cycles in interval.mix)
    return interval._replace(start=start, mix=mix)
