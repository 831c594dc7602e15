"""`same_as`: samples arrive in the order in which they passed a port upstream, or in a stated rearrangement of it."""

from functools import cached_property

import numpy as np

from aiesim.access.rearrange import NamedAxis, Rearrangement
from aiesim.checks.expectations import Expected
from aiesim.checks.halos import in_whole_groups
from aiesim.checks.order.check import Numbering, OrderCheck, OriginStream
from aiesim.checks.order_paths import OrderPath
from aiesim.checks.result import Check
from aiesim.checks.slices import Slice, slice_of
from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.values.origins import PAD, Origins, parts_from, resize_origins, unscaled
from aiesim.engine.values.parts import Place
from aiesim.engine.values.words import Observer, Words
from aiesim.phrases import listed

_LONG_BLOCK = 1 << 18  # samples


def _move_together(path: OrderPath, samples: int) -> bool:
    """Whether every so many successive samples stay side by side."""
    if samples < 2 or not path.rearrangement:
        return samples >= 2
    if not (path.rearrangement.target and path.split.axes):
        return False
    innermost = path.split.axes[-1]
    if path.join.cuts and (path.join.axes[-1].name != innermost.name or path.join.axes[-1].size % samples):
        return False
    stays = innermost == path.rearrangement.target[-1] and innermost.size % samples == 0
    return stays and (path.halo is None or in_whole_groups(path.halo, samples))


def _fewer(axes: tuple[NamedAxis, ...], samples: int) -> tuple[NamedAxis, ...]:
    return *axes[:-1], NamedAxis(axes[-1].name, axes[-1].size // samples)


def _grouped(whole: Slice, samples: int) -> Slice:
    chosen = {cut.name: cut.chosen for cut in whole.cuts}
    return slice_of(_fewer(whole.axes, samples), chosen) if whole.cuts else whole


class SameAs(OrderCheck):
    def __init__(self, expected: Expected, numbering: Numbering) -> None:
        stated, path = expected.stated, expected.same_as
        assert path and path.reference
        super().__init__(expected, path, numbering)
        self.reference, self.rearrangement, part = path.reference, path.rearrangement, numbering.part_bytes
        # The bytes of what is compared as one sample: at the reference, and where they are checked.
        scale, self.old_bytes = path.scales[path.reference], part
        self.split, self.join, self.together = path.split, path.join, 1
        sample_bytes = numbering.parts.dtype_at(path.reference).bytes
        smallest = sample_bytes >> max(0, -scale)
        if smallest and _move_together(path, part // smallest):
            self.together = part // smallest  # samples that count as one, which is that many times as quick
            self.old_bytes = self.together * sample_bytes
            self.split, self.join = _grouped(self.split, self.together), _grouped(self.join, self.together)
            if whole := self.rearrangement:
                source, target = _fewer(whole.source, self.together), _fewer(whole.target, self.together)
                self.rearrangement = Rearrangement(source, target)
        elif self.rearrangement or scale:
            self.old_bytes = max(sample_bytes, 1 << max(0, -scale))
        self.new_bytes = int(self.old_bytes * 2.0**scale)
        self.unit = unit = min(part, self.old_bytes, self.new_bytes)
        samples = self.rearrangement.source_size * self.split.count if self.rearrangement else 1
        self.leaving = OriginStream(part, unit, samples * self.old_bytes // unit, stated.ignore_padding)
        self.arriving = OriginStream(part, unit, 1, stated.ignore_padding)
        self.halo = None if path.halo is None else path.halo[:: self.together] // self.together
        due = len(self.halo) if self.halo is not None else self.rearrangement.size if self.rearrangement else 1
        self.block = due * self.new_bytes // unit
        self.selected = 0  # of the origins that have arrived, those that are compared
        self._wanted: list[Origins] = []  # whole blocks
        self._got: list[Origins] = []
        self.rule = f"the order of {path.reference.name}"
        if stated.transposed:
            self.rule += f", each {list(stated.transposed)} block transposed"
        elif stated.rearrange:
            self.rule += f", rearranged {' '.join(stated.rearrange.split())}"
            if stated.select:
                self.rule += " for " + " ".join(f"{axis}={index}" for axis, index in stated.select.items())
            for key, amounts in ("halo", stated.halo), ("crop", stated.crop):
                self.rule += f", with a {key} on {listed(list(amounts))}" if amounts else ""

    @cached_property
    def order(self) -> Origins | None:
        """For each sample that is compared, its place in the reference's block, or -1 for padding."""
        if self.halo is not None:
            return self.halo
        return self.split.places(self.rearrangement.order()) if self.rearrangement else None

    def observers(self) -> dict[Place, Observer]:
        return {self.reference: self._leave, self.expected.place: self._arrive}

    def period(self) -> int:
        return self.leaving.period()

    def wanted(self, blocks: Origins) -> Origins:
        """What is to arrive for these blocks of the reference."""
        if self.order is not None:
            blocks = blocks.reshape(len(blocks), -1, self.old_bytes // self.unit).take(self.order, axis=1)
        if self.halo is not None:
            blocks[:, self.halo < 0] = PAD
        return self._resized(blocks)

    def _resized(self, origins: Origins) -> Origins:
        if self.old_bytes == self.new_bytes:
            return origins.ravel()
        return resize_origins(origins, self.unit, self.old_bytes, self.new_bytes)

    def result(self) -> Check:
        self._compare(to_the_end=True)
        surplus = self.arriving.received * self.leaving.block - self.leaving.received * self.block * self.join.count
        if not self.failure and surplus:
            more = "more" if surplus > 0 else "fewer"
            self.failure = f"{more} samples arrive at {self.expected.at} than it takes to have {self.rule}."
        if not self.failure and self.checked < self.selected:
            self.failure = f"the samples of {self.reference.name} end within a block, so none can have {self.rule}."
        return self._check(f"samples arrive in {self.rule}", self._advice())

    def _advice(self) -> str:
        """Where the check may lack a `select`, and the design be right."""
        path, at, reference = self.path, self.expected.at, self.reference.name
        if path.joined_at and not self.join.cuts:
            return (
                f"{at} gets the data of several ports, which meet at {path.joined_at}. To compare one slice of it with "
                f"{reference}, put an axis k only after the arrow of `rearrange`, and add select: {{k: 0}}."
            )
        sent = self.numbering.parts.words_at(self.reference)
        fewer = self.expected.words * self.leaving.block < sent * self.block * self.join.count
        if path.forks_at and fewer and not self.split.cuts:
            return (
                f"{at} gets only a part of {reference}, which is split at {path.forks_at}. If that is meant, "
                "put an axis k only before the arrow of `rearrange`, and add select: {k: 0}."
            )
        return ""

    def compared(self, words: Words) -> Origins:
        """Takes in the next words that arrive, and gives those of their origins that `select` picks."""
        start, origins = self.arriving.received, self.arriving.blocks(words).ravel()
        if self.join.cuts:
            origins = origins.compress(self.join.holds(start, len(origins), self.new_bytes // self.unit))
        self.selected += len(origins)
        return origins

    def _leave(self, words: Words) -> None:
        if not self.failure and len(blocks := self.leaving.blocks(words)):
            self._wanted.append(self.wanted(blocks))
            self._compare()

    def _arrive(self, words: Words) -> None:
        if not self.failure:
            self._got.append(self.compared(words))
            self._compare()

    def _compare(self, to_the_end: bool = False) -> None:
        count = min(self.leaving.received // self.leaving.block * self.block, self.selected) - self.checked
        count -= 0 if to_the_end else count % self.block
        if self.failure or not count:
            return
        wanted, got = (np.concatenate(each) if len(each) > 1 else each[0] for each in (self._wanted, self._got))
        self._match(wanted, got[:count])
        self.checked += count
        self._wanted, self._got = ([each[count:]] if len(each) > count else [] for each in (wanted, got))

    def _match(self, wanted: Origins, got: Origins) -> None:
        """Both begin at the first sample that is not yet checked. `wanted` may go on further."""
        if not np.array_equal(wanted[: len(got)], got):
            place = int(np.argmax(wanted[: len(got)] != got))
            expected, arrived = (self._describe(int(each[place]), wanted, place) for each in (wanted, got))
            sample, byte = divmod((self.checked + place) * self.unit, self.new_bytes)
            byte += int(self.join.places(np.array([sample]))[0]) * self.new_bytes
            self._fail(byte, expected, arrived, f"it is to have {self.rule}")

    def _describe(self, origin: int, wanted: Origins, place: int) -> str:
        """In the user's axes, where the sample is one of the block that is due at this place."""
        plain, start = self.numbering.describe(origin), place - place % self.block
        block = wanted[start : start + self.block]
        if not self.expected.stated.rearrange or origin < 0 or origin not in block:
            return plain
        assert self.rearrangement and self.order is not None
        found = place - start if wanted[place] == origin else int(np.argmax(block == origin))
        group, within = divmod(found * self.unit * self.together // self.new_bytes, self.together)
        return self._in_axes(int(self.order[group]) * self.together + within, plain)

    def _in_axes(self, sample: int, plain: str) -> str:
        axes = self.path.split.axes
        indices = np.unravel_index(sample, [axis.size for axis in axes])
        return " ".join(f"{axis.name}={index}" for axis, index in zip(axes, indices, strict=True)) + f" [{plain}]"


class SameAsSource(SameAs):
    """A source numbers its samples in order, so what is due follows from the position, and no block is held."""

    def _leave(self, words: Words) -> None:
        self.leaving.received += words.length * WORD_BYTES // self.unit

    def _arrive(self, words: Words) -> None:
        if self.failure or not len(got := self.compared(words)):
            return
        parts = self.new_bytes // self.unit
        samples = self.split.places(self._samples(self.checked // parts, -(-(self.checked + len(got)) // parts)))
        first = self.numbering.makers.first_origin(self.reference)
        origins = parts_from(samples * self.old_bytes + first, self.old_bytes, self.unit)
        wanted = self._resized(origins)[self.checked % parts :][: len(got)]
        self._match(wanted, got)
        self.checked += len(got)

    def _samples(self, start: int, stop: int) -> Origins:
        """The samples that are due at these positions, counted within the source's slice."""
        if self.rearrangement is None:
            return np.arange(start, stop)
        size, taken = self.rearrangement.size, self.rearrangement.source_size
        return np.concatenate(
            [
                self.rearrangement.order(max(0, start - block * size), min(size, stop - block * size)) + block * taken
                for block in range(start // size, -(-stop // size))
            ]
        )

    def _compare(self, to_the_end: bool = False) -> None:
        """Each piece is compared as it arrives."""

    def _describe(self, origin: int, wanted: Origins, place: int) -> str:
        plain = self.numbering.describe(origin)
        if not (self.rearrangement and self.expected.stated.rearrange):
            return plain
        byte = int(unscaled(np.array([origin]))[0]) - self.numbering.makers.first_origin(self.reference)
        samples = self.rearrangement.source_size * self.split.count * self.together
        block, sample = divmod(byte * self.together // self.old_bytes, samples)
        due = block == (self.checked + place) // self.block
        return self._in_axes(sample, plain) if due else plain


def same_as_check(expected: Expected, numbering: Numbering) -> SameAs:
    path = expected.same_as
    assert path
    long = (path.rearrangement.size * path.split.count if path.rearrangement else expected.words) > _LONG_BLOCK
    unheld = long and path.halo is None and path.reference in numbering.parts.endpoints
    return (SameAsSource if unheld else SameAs)(expected, numbering)
