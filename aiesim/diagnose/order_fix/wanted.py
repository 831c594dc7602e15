"""Streams that would pass the checks. `contiguous` leaves open which instances a port takes, and in what turns."""

from collections.abc import Iterator

import numpy as np

from aiesim.checks.order.check import OrderCheck
from aiesim.checks.order.contiguous import Contiguous
from aiesim.checks.order.same_as import SameAs
from aiesim.diagnose.order_fix.probe import Probe
from aiesim.engine.values.origins import MAKER_SHIFT, Origins, scaled, split_origins, unscaled
from aiesim.engine.values.parts import endpoint_place

InstanceShares = dict[Contiguous, tuple[int, ...]]  # the instances of each check


def wanted_streams(probe: Probe) -> Iterator[dict[OrderCheck, Origins]]:
    """The likeliest first."""
    fixed: dict[OrderCheck, Origins] = {each: probe.same_as(each) for each in probe.checks if isinstance(each, SameAs)}
    runs = [check for check in probe.checks if isinstance(check, Contiguous)]
    if not runs:
        yield fixed
        return
    written = np.concatenate([probe.written(writer)[: 3 * probe.cells] for writer in probe.writers])
    present = {check: _present(check, written) for check in runs}
    tried = set()
    for sharing in _sharings(probe, present):
        for in_turn in (1, _runs_in_a_fill(probe, runs[0], len(present[runs[0]]))):
            if all(sharing.values()) and (key := (in_turn, *sharing.values())) not in tried:
                tried.add(key)
                yield fixed | {check: _stream(probe, check, own, in_turn) for check, own in sharing.items()}


def _present(check: Contiguous, written: Origins) -> tuple[int, ...]:
    """The instances that come to the buffer."""
    found: list[int] = []
    for source in check.path.sources:
        first = check.numbering.makers.first_origin(endpoint_place(source))
        own = written[written >> MAKER_SHIFT == first >> MAKER_SHIFT] - first
        numbers = np.unique(own // (source.dtype.bytes * source.group) % source.instances)
        first = scaled(first, check.path.scales[endpoint_place(source)])
        found += (first + numbers * source.group * check.sample_bytes).tolist()
    return tuple(found)


def _sharings(probe: Probe, present: InstanceShares) -> Iterator[InstanceShares]:
    failing = [check for check in present if check.failure]
    for changing in (failing, list(present)):
        kept = {check: tuple(check.runs) for check in present if check not in changing}
        # Checks that lie behind the same readers see the same instances.
        ways = list(dict.fromkeys(tuple(probe.readers[check]) for check in changing))
        taken = {each for check, own in kept.items() if tuple(probe.readers[check]) not in ways for each in own}
        free = {check: [each for each in present[check] if each not in taken] for check in changing}
        way = {check: ways.index(tuple(probe.readers[check])) for check in changing}
        yield kept | {c: tuple(np.array_split(own, len(ways))[way[c]].tolist()) for c, own in free.items()}
        yield kept | {check: tuple(own[way[check] :: len(ways)]) for check, own in free.items()}
    yield {check: tuple(each for each in check.runs if each in own) for check, own in present.items()}
    yield present


def _runs_in_a_fill(probe: Probe, check: Contiguous, instances: int) -> int:
    samples = probe.cells // max(1, instances)
    if check.frame:
        return max(1, samples // check.frame) * ((check.frame - check.run) // check.hop + 1)
    return max(1, samples // check.run)


def _stream(probe: Probe, check: Contiguous, instances: tuple[int, ...], in_turn: int) -> Origins:
    """The instances take turns of so many runs."""
    runs = np.arange(len(probe.arrived(check)) * probe.unit // (check.run * check.sample_bytes) + 1)
    turns, within = np.divmod(runs, in_turn)
    laps, places = np.divmod(turns, len(instances))
    origins = check.run_origins(np.array(instances)[places], laps * in_turn + within)
    return unscaled(split_origins(origins, check.unit, probe.unit))
