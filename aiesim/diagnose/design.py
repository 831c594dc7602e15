"""A scenario with its machine program, and the same design under an overlay."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from numpy.typing import ArrayLike

from aiesim.compile.compiled import Compiled
from aiesim.compile.pipeline import compile_scenario
from aiesim.errors import InputError
from aiesim.formats.yaml.validation import validate
from aiesim.machine.program import Machine
from aiesim.scenario.interleave import Interleave
from aiesim.scenario.load import Documents, build, interleave_block, read_documents
from aiesim.scenario.model import Scenario
from aiesim.scenario.ports import Wiring


@dataclass(frozen=True)
class Design:
    scenario: Scenario
    compiled: Compiled
    documents: Documents = ()  # that the scenario was built from, if any
    inputs: Mapping[str, ArrayLike] | None = None

    @property
    def machine(self) -> Machine:
        assert self.compiled.machine
        return self.compiled.machine

    @cached_property
    def wiring(self) -> Wiring:
        return Wiring(self.scenario)

    @cached_property
    def interleave(self) -> Interleave | None:
        """The block that it was expanded from, if it is a θ-fold."""
        block = interleave_block(self.documents) if self.documents else None
        return validate(Interleave, block) if block else None

    def amended(self, overlay: Mapping[str, Any]) -> "Design | None":
        """None unless the result compiles."""
        try:
            documents = (self.documents or read_documents(self.scenario)) + read_documents(overlay)
            scenario = build(documents).model_copy(update={"iterations": self.scenario.iterations})
            compiled = compile_scenario(scenario, self.inputs)
        except InputError:
            return None
        return replace(self, scenario=scenario, compiled=compiled, documents=documents) if compiled.machine else None
