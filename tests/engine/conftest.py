from functools import cache
from itertools import count

import pytest

from tests.engine.agreement import mapped, simulate
from tests.oracles.random_graphs import random_scenario

MAX_WORDS = 800  # through a graph's streams in one iteration
MAX_CYCLES = 4000  # of a short run


def _suits(program, outcomes):
    if program.problems or any(graph.stream_words > MAX_WORDS for graph in program.graphs()):
        return False
    timings = [simulate(island, program.device) for island in program.islands]
    return sum(timing.cycles for timing in timings) <= MAX_CYCLES and all(t.outcome in outcomes for t in timings)


@pytest.fixture(scope="session")
def random_graph(tmp_path_factory):
    """The first scenario from a seed that fits the device, is small, and has only the wanted outcomes."""
    folder = tmp_path_factory.mktemp("data")

    @cache
    def make(seed, outcomes=("proved", "measured", "deadlock")):
        lanes = 1 if len(outcomes) == 1 else None
        scenarios = (random_scenario(later, folder, lanes) for later in count(seed, 1_000_000))
        return next(scenario for scenario in scenarios if _suits(mapped(scenario), outcomes))

    return make
