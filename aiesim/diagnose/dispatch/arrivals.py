"""What arrives at a failed order check, beside what it wants."""

from typing import NamedTuple

import numpy as np

from aiesim.checks.order.same_as import SameAs
from aiesim.device.dtypes import WORD_BYTES
from aiesim.diagnose.order_fix.probe import Kept
from aiesim.engine.events import Recording
from aiesim.engine.values.flow import Dataflow
from aiesim.engine.values.origins import Origins


class GotAndWanted(NamedTuple):
    """One origin for each word."""

    got: Origins
    wanted: Origins

    def first_wrong_object(self, words: int) -> "GotAndWanted":
        """Empty if none is wrong."""
        wrong = np.flatnonzero(self.got != self.wanted)
        start = int(wrong[0]) // words * words if len(wrong) else len(self.got)
        return GotAndWanted(self.got[start : start + words], self.wanted[start : start + words])


def arrivals_at(failed: SameAs, recording: Recording) -> GotAndWanted:
    check, leaving, arriving = SameAs(failed.expected, failed.numbering), Kept(), Kept()
    observers = {check.reference: [leaving], check.expected.place: [arriving]}
    list(Dataflow(check.numbering.parts, observers, recording, False, check.path.renumbered).run(1))
    parts = WORD_BYTES // check.numbering.part_bytes
    got, blocks = check.compared(arriving.joined(parts)), check.leaving.blocks(leaving.joined(parts))
    wanted = check.wanted(blocks) if len(blocks) else blocks.ravel()
    in_word = WORD_BYTES // check.unit
    return GotAndWanted(got[: len(wanted) : in_word], wanted[: len(got) : in_word])
