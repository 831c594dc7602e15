"""The faults of an `interleave` block whose numbers do not divide, each with the values that mend it."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import islice

from aiesim.access.fitting import divisors, largest_divisor
from aiesim.device.dtypes import DTYPES
from aiesim.formats.yaml.validation import Invalid
from aiesim.phrases import plural
from aiesim.scenario.checks.faults import Faults
from aiesim.scenario.interleave import Interleave
from aiesim.scenario.limits import MAX_INSTANCES, MAX_NODES
from aiesim.scenario.units import FREQUENCY, SAMPLE_RATE

_SIZES_TRIED = 64  # of a lane
_PLAN = "Leave out theta, batch, kernel_interleave and unused, and let `aiesim plan` choose them."


def interleave_faults(block: Interleave) -> Faults:
    """Only the first is meant, since each rule relies on those before it."""

    def fault(key: str, cause: str) -> Invalid:
        return Invalid(cause, _fix(block), key)

    theta, lane = _plain(block.theta), Fraction(block.theta) * block.samples_per_beat
    carries = (
        f"With theta: {theta}, each lane (one PLIO) carries {_count(lane, 'instance')}: "
        f"{_count(theta, 'beat')} in a sample period, times {_count(block.samples_per_beat, 'sample')} in a beat."
    )
    if lane.denominator != 1:
        yield fault("theta", f"a lane must carry a whole number of instances. {carries}")
    if lane > MAX_INSTANCES:
        yield fault("theta", f"a lane may carry at most {MAX_INSTANCES:,} instances. {carries}")
    if block.unused >= lane:
        yield fault("unused", f"{block.unused:,} unused instances would leave a whole lane idle. {carries}")
    if (block.instances + block.unused) % lane:
        given = plural(block.instances, "instance") + (f" and {block.unused:,} unused" if block.unused else "")
        yield fault(
            "unused" if block.unused else "instances", f"{given} would leave the last lane part empty. {carries}"
        )
    if lane % block.kernel_instances:
        takes = f"{block.kernel_instances:,} (batch: {block.batch} times kernel_interleave: {block.kernel_interleave})"
        cause = f"the kernels of a lane must share its instances equally, but each would take {takes}. {carries}"
        yield fault("batch" if lane % block.batch else "kernel_interleave", cause)
    if (beats := block.points * Fraction(block.theta)) % 1:
        cause = f"a block of {plural(block.points, 'point')} must end with a beat, but with theta: {theta} it takes "
        yield fault("points", f"{cause}{_count(beats, 'beat')}.")
    if block.points % block.group:
        yield fault(
            "group", f"a block of {plural(block.points, 'point')} is not whole groups of {block.group} samples."
        )
    if block.nodes > MAX_NODES:
        cause = (
            f"{plural(block.lanes, 'lane')} with {plural(block.lane_kernels, 'kernel')} each make {block.nodes:,} "
            f"nodes. The limit is {MAX_NODES:,}, which is far more than a device holds."
        )
        fix = f"Set instances to the number that one device is to handle. {_PLAN}"
        yield Invalid(cause, fix, "instances")


def _plain(number: float | Fraction) -> int | float:
    return int(number) if number % 1 == 0 else float(number)


def _count(number: float | Fraction, noun: str) -> str:
    return plural(int(number), noun) if number % 1 == 0 else f"{float(number)} {noun}s"


def _fix(block: Interleave) -> str:
    """Each choice names every key that has to change, so that it leads to no further fault of the block."""
    choices = _choices(block)
    if not choices:
        return _PLAN
    text = "Set " + " Or set ".join(_described(choice, block) for choice in choices)
    if block.theta > (most := block.pl_clock / block.sample_rate):
        clock, rate = FREQUENCY.format(block.pl_clock), SAMPLE_RATE.format(block.sample_rate)
        text += f" A PLIO at {clock} holds {rate} only up to theta: {float(most):.4g}."
    return text


def _described(choice: Interleave, block: Interleave) -> str:
    *others, last = (f"{key}: {_plain(value)}" for key, value in choice if value != getattr(block, key))
    keys = f"{', '.join(others)} and {last}" if others else last
    idle = f", with {choice.unused:,} idle in the last" if choice.unused else ""
    return f"{keys}, which gives {plural(choice.lanes, 'lane')} of {plural(choice.lane_instances, 'instance')}{idle}."


def _choices(block: Interleave) -> list[Interleave]:
    """The nearest block without a fault. If that has idle instances, also the nearest that has none."""
    most = _largest_lane(block)
    sizes = range(most, most // 2, -1)  # smaller ones would take over twice the PLIOs
    near = list(_with_lanes(islice(sizes, _SIZES_TRIED), block))
    if not near:
        return []
    first = next((each for each in near if each.points == block.points), near[0])
    if not first.unused:
        return [first]
    full = _with_lanes((size for size in reversed(divisors(block.instances)) if size in sizes), block)
    return [first, *islice((each for each in full if each.points == block.points), 1)]


def _largest_lane(block: Interleave) -> int:
    """In instances. A lane that is given does not grow, since its stream or its buffers might then be too small."""
    lane = Fraction(block.theta) * block.samples_per_beat
    wanted = int(lane) if lane.denominator == 1 else max(int(lane), block.kernel_instances)
    sent = block.pl_clock / block.sample_rate * max(block.samples_per_beat, Fraction(1))
    return max(1, min(wanted, int(sent), MAX_INSTANCES))


def _with_lanes(sizes: Iterable[int], block: Interleave) -> Iterator[Interleave]:
    """For each size of a lane, the block with its other keys made to suit. No kernel gets more instances."""
    sample_bytes = DTYPES[block.dtype].bytes
    width = max(block.plio_width, 8 * sample_bytes)
    for size in sizes:
        theta = Fraction(size * 8 * sample_bytes, width)
        word = DTYPES[block.dtype].per_word if size > 1 else 1
        points = block.points + -block.points % math.lcm(theta.denominator, word)
        kernel_instances = largest_divisor(size, block.kernel_instances)
        batch = largest_divisor(kernel_instances, block.batch)
        changes = {
            "points": points,
            "plio_width": width,
            "theta": float(theta),
            "group": word * largest_divisor(points // word, max(1, block.group // word)),
            "batch": batch,
            "kernel_interleave": kernel_instances // batch,
            "unused": -block.instances % size,
        }
        if (changed := block.model_copy(update=changes)).nodes <= MAX_NODES:
            yield changed
