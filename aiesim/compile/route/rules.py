"""Sets one switch up for its packets: an arbiter and an msel for each set of masters, and slots for each slave."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from aiesim.compile.route.flows import Listener, Slot
from aiesim.compile.route.nets import Net
from aiesim.device.model import Switches

Masters = frozenset[int]


class Passage(NamedTuple):
    """The packets of one net enter the switch by this slave, and leave by these masters."""

    net: Net
    slave: int
    masters: Masters


class SwitchSettings(NamedTuple):
    slots: dict[int, tuple[Slot, ...]]
    listeners: dict[int, Listener]


class _Match(NamedTuple):
    id: int
    mask: int
    ids: int  # a bit for each id that it matches


class _Rule(NamedTuple):
    match: _Match
    group: int


def settings(passages: Sequence[Passage], switches: Switches, strangers_share: bool) -> SwitchSettings | None:
    """None if the switch has too few arbiters, msels or slots."""
    arbiters = _arbiters(passages, switches, strangers_share)
    if arbiters is None:
        return None
    choice = {masters: (arbiter, msel) for arbiter, sets in enumerate(arbiters) for msel, masters in enumerate(sets)}
    listeners = {
        master: Listener(arbiter, frozenset(msel for msel, masters in enumerate(sets) if master in masters))
        for arbiter, sets in enumerate(arbiters)
        for master in frozenset.union(*sets)
    }
    slots = {}
    for slave, groups in _ids_by_slave(passages).items():
        order = sorted(groups, key=groups.__getitem__)
        rules = _cover(tuple(groups[masters] for masters in order), switches.slots)
        if rules is None:
            return None
        slots[slave] = tuple(Slot(match.id, match.mask, *choice[order[group]]) for match, group in rules)
    return SwitchSettings(slots, listeners)


class SwitchLoad:
    """Whether a switch can take one more passage. A search asks this of most ports, so the common cases are quick."""

    def __init__(self, passages: Mapping[tuple[Net, int], Passage], switches: Switches, strangers_share: bool) -> None:
        self.passages, self.switches, self.strangers_share = passages, switches, strangers_share
        self.ids = _ids_by_slave(passages.values())
        self.sets = {masters for groups in self.ids.values() for masters in groups}
        self.taken = frozenset[int]().union(*self.sets)
        self.arbiters = _arbiters([*passages.values()], switches, strangers_share=False)

    def admits(self, new: Passage) -> bool:
        assert new.net.packet_id is not None
        own_arbiter = self.taken.isdisjoint(new.masters) and len(self.arbiters or ()) < self.switches.arbiters
        plain = not new.net.apart and (new.net, new.slave) not in self.passages
        if not (plain and self.arbiters and (own_arbiter or new.masters in self.sets)):
            wanted = {**self.passages, (new.net, new.slave): new}
            return settings([*wanted.values()], self.switches, self.strangers_share) is not None
        groups = dict(self.ids.get(new.slave, {}))
        groups[new.masters] = groups.get(new.masters, 0) | 1 << new.net.packet_id
        return _cover(tuple(sorted(groups.values())), self.switches.slots) is not None


def _ids_by_slave(passages: Iterable[Passage]) -> dict[int, dict[Masters, int]]:
    """With a bit for each id that goes to each set of masters."""
    ids: dict[int, dict[Masters, int]] = {}
    for net, slave, masters in passages:
        assert net.packet_id is not None
        groups = ids.setdefault(slave, {})
        groups[masters] = groups.get(masters, 0) | 1 << net.packet_id
    return ids


def _arbiters(passages: Sequence[Passage], switches: Switches, strangers_share: bool) -> list[list[Masters]] | None:
    """The sets of masters that each arbiter serves. A master listens to one arbiter, so sets that overlap share it."""
    nets: dict[Masters, set[Net]] = {}
    for passage in passages:
        nets.setdefault(passage.masters, set()).add(passage.net)

    def fits(sets: list[Masters]) -> bool:
        users = set.union(*map(nets.__getitem__, sets))
        return len(sets) <= switches.msels and all(net.apart.isdisjoint(users) for net in users)

    arbiters: list[list[Masters]] = []
    for masters in sorted(nets, key=sorted):
        touching = [sets for sets in arbiters if not all(map(masters.isdisjoint, sets))]
        arbiters = [sets for sets in arbiters if sets not in touching]
        arbiters.append([*(other for sets in touching for other in sets), masters])
    if not all(map(fits, arbiters)):
        return None
    # A held grant blocks all who share its arbiter, so no more of them share than must.
    while len(arbiters) > switches.arbiters:
        arbiters.sort(key=len)
        pairs = ((a, b) for place, a in enumerate(arbiters) for b in arbiters[place + 1 :] if fits(a + b))
        if not strangers_share or (pair := next(pairs, None)) is None:
            return None
        arbiters = [*(sets for sets in arbiters if sets not in pair), pair[0] + pair[1]]
    return arbiters


@cache
def _matches() -> list[_Match]:
    """Every rule that a slot can hold, the narrowest first."""
    pairs = [(bits, mask) for mask in range(32) for bits in range(32) if bits & mask == bits]
    found = [_Match(bits, mask, sum(1 << n for n in range(32) if n & mask == bits)) for bits, mask in pairs]
    return sorted(found, key=lambda match: match.ids.bit_count())


@lru_cache(maxsize=1 << 16)
def _cover(groups: tuple[int, ...], slots: int) -> tuple[_Rule, ...] | None:
    """At most so many rules that tell these groups of ids apart. An id that never comes may match anything."""
    left = [group for group, ids in enumerate(groups) if ids]
    everything = sum(groups)
    if not left:
        return ()
    if len(left) > slots or everything.bit_count() != sum(ids.bit_count() for ids in groups):
        return None
    for group in left:
        ids, foreign = groups[group], everything - groups[group]
        whole = _enclosing(ids)
        if not whole.ids & foreign:  # one rule takes the whole group, which can never be a bad start
            rest = _cover(_without(groups, ids), slots - 1)
            return None if rest is None else (_Rule(whole, group), *rest)
    if len(left) == slots:
        return None
    for group in left:
        foreign = everything - groups[group]
        taken = {match.ids & everything: match for match in reversed(_matches()) if not match.ids & foreign}
        for ids, match in taken.items():
            largest = ids and not any(ids != more and ids & more == ids for more in taken)
            if largest and (rest := _cover(_without(groups, ids), slots - 1)) is not None:
                return (_Rule(match, group), *rest)
    return None


@lru_cache(maxsize=1 << 16)
def _enclosing(ids: int) -> _Match:
    return next(match for match in _matches() if match.ids & ids == ids)


def _without(groups: tuple[int, ...], ids: int) -> tuple[int, ...]:
    return tuple(group & ~ids for group in groups)
