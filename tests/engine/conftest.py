import pytest

from tests.engine.agreement import mapped
from tests.oracles.random_graphs import random_scenario


@pytest.fixture
def random_graph(tmp_path):
    """The random scenario of a seed. The few that do not fit the device give way to a later one."""

    def make(seed, lanes=None):
        while mapped(scenario := random_scenario(seed, tmp_path, lanes)).problems:
            seed += 1_000_000
        return scenario

    return make
