from functools import cache
from itertools import count

import pytest

from aiesim.engine.islands import islands
from aiesim.machine.program import delivered_words
from tests.engine.agreement import compiled, recorded
from tests.oracles.random_graphs import random_scenario

MAX_WORDS = 800  # through a graph's streams in one iteration
MAX_CYCLES = 4000  # of a short run


def _suits(program, outcomes):
    if not (machine := program.machine):
        return False
    if max(delivered_words(machine).values(), default=0) > MAX_WORDS:
        return False
    recordings = [recorded(island, program.conditions) for island in islands(machine)]
    found = {graph.outcome for recording in recordings for graph in recording.graphs.values()}
    return sum(recording.cycles for recording in recordings) <= MAX_CYCLES and found <= {*outcomes, "unjudged"}


@pytest.fixture(scope="session")
def random_graph(tmp_path_factory):
    """The first scenario from a seed that fits the device, is small, and has only the wanted outcomes."""
    folder = tmp_path_factory.mktemp("data")

    @cache
    def make(seed, outcomes=("proved", "measured", "halted")):
        lanes = 1 if len(outcomes) == 1 else None
        scenarios = (random_scenario(later, folder, lanes) for later in count(seed, 1_000_000))
        return next(scenario for scenario in scenarios if _suits(compiled(scenario), outcomes))

    return make
