"""A requirement: an `interleave` block with choices left open, and the device that it is meant for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from aiesim.access.spellings import Count, Index
from aiesim.compile.clocks import MEGA, highest_clocks
from aiesim.compile.pipeline import compile_scenario
from aiesim.device.dtypes import DTYPES
from aiesim.device.model import Device
from aiesim.errors import InputError, Problem
from aiesim.formats.yaml.validation import validate
from aiesim.scenario.fields import PlioWidth
from aiesim.scenario.interleave import Requirement, Theta
from aiesim.scenario.load import Documents, build, interleave_block
from aiesim.scenario.units import Frequency

# The least design that there is. Whatever is wrong with it is wrong with the device or its settings.
_LEAST = {"instances": 1, "points": 16, "dtype": "cint16", "plio_width": 32, "pl_clock": "1 MHz", "theta": 1}
_LEAST |= {"group": 1, "batch": 1, "kernel_interleave": 1, "unused": 0}


class OpenInterleave(Requirement):
    """Each choice that is stated is kept."""

    plio_width: PlioWidth | None = None
    pl_clock: Frequency | None = None
    theta: Theta | None = None
    group: Count | None = None
    batch: Count | None = None
    kernel_interleave: Count | None = None
    unused: Index | None = None

    @property
    def stated_choices(self) -> list[str]:
        return [key for key, value in self if key not in Requirement.model_fields and value is not None]


@dataclass(frozen=True)
class Goal:
    documents: Documents
    block: OpenInterleave
    where: str
    device: Device
    clock_mhz: float
    highest_pl_clock: int
    min_margin: float
    problems: list[Problem]  # that no choice can mend

    @cached_property
    def msps(self) -> float:
        return float(self.block.sample_rate / MEGA)

    @cached_property
    def sample_bytes(self) -> int:
        return DTYPES[self.block.dtype].bytes

    def group(self, lane_instances: int) -> int:
        """Unless it is stated, the smallest with which a DMA can sort a lane: a group is work for the PL."""
        per_word = DTYPES[self.block.dtype].per_word
        return self.block.group or (per_word if lane_instances > 1 and self.block.points % per_word == 0 else 1)

    @property
    def block_bytes(self) -> int:
        """Of one instance's `points` samples."""
        return self.block.points * self.sample_bytes


def in_block(values: dict[str, Any]) -> dict[str, Any]:
    return {f"interleave.{key}": value for key, value in values.items()}


def read_goal(documents: Documents, min_margin: float) -> Goal:
    tree = interleave_block(documents)
    if tree is None:
        fix = "Give instances, sample_rate, dtype, points and kernel under interleave:, as in requirements/fft128."
        raise InputError("there is no interleave block to plan.", fix, documents[0].tree.where)
    for document in documents:
        for section in ("buffers", "kernels", "connections"):
            if section in document.tree:
                cause = f"a requirement cannot change {section}, since the plan has yet to choose them."
                raise InputError(cause, "Plan first, and change the design afterwards.", document.tree.places[section])
    where = next(each.tree.places["interleave"] for each in documents if "interleave" in each.tree)
    block = validate(OpenInterleave, tree, where, ["interleave"])
    least = build(documents, in_block(_LEAST))
    compiled = compile_scenario(least)
    highest = highest_clocks(least, compiled.device).pl
    return Goal(
        documents,
        block,
        where,
        compiled.device,
        float(compiled.clock / MEGA),
        highest,
        min_margin,
        list(compiled.problems),
    )
