"""`same_as`: samples arrive in the order in which they passed a port upstream, or in a stated rearrangement of it."""

import numpy as np

from aiesim.checks.expectations import Expected
from aiesim.checks.order.check import Numbering, OrderCheck, OriginStream
from aiesim.checks.result import Check
from aiesim.engine.values.origins import Origins, resize_origins
from aiesim.engine.values.parts import Place
from aiesim.engine.values.words import Observer, Words


class SameAs(OrderCheck):
    def __init__(self, expected: Expected, numbering: Numbering) -> None:
        stated, path = expected.stated, expected.same_as
        assert path and path.reference
        super().__init__(expected, path, numbering)
        self.reference, self.rearrangement, part = path.reference, path.rearrangement, numbering.part_bytes
        # The bytes of one of the reference's samples: there, and where they are checked.
        self.old_bytes = numbering.parts.dtype_at(path.reference).bytes
        scale = path.scales[path.reference]
        self.old_bytes = max(self.old_bytes, 1 << max(0, -scale))
        self.new_bytes = int(self.old_bytes * 2.0**scale)
        by_sample = self.rearrangement is not None or scale != 0
        self.unit = unit = min(part, self.old_bytes, self.new_bytes) if by_sample else part
        self.order = self.rearrangement.order() if self.rearrangement else None
        samples = self.rearrangement.source_size if self.rearrangement else 1
        self.leaving = OriginStream(
            part, unit, samples * self.old_bytes // unit if by_sample else 1, stated.ignore_padding
        )
        self.arriving = OriginStream(part, unit, 1, stated.ignore_padding)
        self.block = (1 if self.order is None else len(self.order)) * self.new_bytes // unit if by_sample else 1
        self._wanted: list[Origins] = []  # whole blocks
        self._got: list[Origins] = []
        self.rule = f"the order of {path.reference.name}"
        if stated.transposed:
            self.rule += f", each {list(stated.transposed)} block transposed"
        elif stated.rearrange:
            self.rule += f", rearranged {' '.join(stated.rearrange.split())}"

    def observers(self) -> dict[Place, Observer]:
        return {self.reference: self._leave, self.expected.place: self._arrive}

    def period(self) -> int:
        return self.leaving.period()

    def wanted(self, blocks: Origins) -> Origins:
        """What is to arrive for these blocks of the reference."""
        if self.order is not None:
            blocks = blocks.reshape(len(blocks), -1, self.old_bytes // self.unit).take(self.order, axis=1)
        if self.old_bytes != self.new_bytes:
            return resize_origins(blocks, self.unit, self.old_bytes, self.new_bytes)
        return blocks.ravel()

    def result(self) -> Check:
        self._compare(to_the_end=True)
        surplus = self.arriving.received * self.leaving.block - self.leaving.received * self.block
        if not self.failure and surplus:
            more = "more" if surplus > 0 else "fewer"
            self.failure = f"{more} samples arrive at {self.expected.at} than it takes to have {self.rule}."
        if not self.failure and self.checked < self.arriving.received:
            self.failure = f"the samples of {self.reference.name} end within a block, so none can have {self.rule}."
        return self._check(f"samples arrive in {self.rule}")

    def _leave(self, words: Words) -> None:
        if not self.failure and len(blocks := self.leaving.blocks(words)):
            self._wanted.append(self.wanted(blocks))
            self._compare()

    def _arrive(self, words: Words) -> None:
        if not self.failure:
            self._got.append(self.arriving.blocks(words).ravel())
            self._compare()

    def _compare(self, to_the_end: bool = False) -> None:
        count = min(self.leaving.received // self.leaving.block * self.block, self.arriving.received) - self.checked
        count -= 0 if to_the_end else count % self.block
        if self.failure or not count:
            return
        wanted, got = (np.concatenate(each) if len(each) > 1 else each[0] for each in (self._wanted, self._got))
        if not np.array_equal(wanted[:count], got[:count]):
            place = int(np.argmax(wanted[:count] != got[:count]))
            texts = (self._describe(int(each[place]), wanted, place) for each in (wanted, got))
            self._fail((self.checked + place) * self.unit, next(texts), next(texts), f"it is to have {self.rule}")
        self.checked += count
        self._wanted, self._got = ([each[count:]] if len(each) > count else [] for each in (wanted, got))

    def _describe(self, origin: int, wanted: Origins, place: int) -> str:
        """In the user's axes, where the sample is one of the block that is due at this place."""
        plain, start = self.numbering.describe(origin), place - place % self.block
        block = wanted[start : start + self.block]
        if not self.expected.stated.rearrange or origin < 0 or origin not in block:
            return plain
        assert self.rearrangement and self.order is not None
        found = place - start if wanted[place] == origin else int(np.argmax(block == origin))
        axes = self.rearrangement.source
        indices = np.unravel_index(self.order[found * self.unit // self.new_bytes], [axis.size for axis in axes])
        return " ".join(f"{axis.name}={index}" for axis, index in zip(axes, indices, strict=True)) + f" [{plain}]"
