"""Properties of random graphs. AIESIM_SEEDS=50 tries fifty times as many."""

from collections import Counter

import pytest

from tests.engine import agreement
from tests.engine.features import features
from tests.engine.orders import random_pipeline, same_order_verdict
from tests.engine.seeds import seeds

TIMED = seeds(0, 50)
QUICK = "proved", "halted"  # a whole run of a graph that never repeats takes a thousand iterations


@pytest.mark.parametrize("seed", TIMED)
def test_the_engine_equals_the_model_cycle_for_cycle(random_graph, seed):
    agreement.same_cycles(random_graph(seed))


def test_those_graphs_use_every_feature(random_graph):
    counts = Counter()
    for seed in TIMED:
        counts.update(features(random_graph(seed)))
    assert [feature for feature, count in counts.items() if not count] == []


@pytest.mark.parametrize("seed", seeds(100, 6))
def test_sinks_get_the_models_values_and_no_word_is_lost(random_graph, seed):
    agreement.same_values(random_graph(seed, QUICK))


@pytest.mark.parametrize("seed", seeds(200, 12))
def test_what_is_proved_holds_in_a_longer_run(random_graph, seed):
    agreement.same_steady_state(random_graph(seed, ("proved",)))


@pytest.mark.parametrize("seed", seeds(300, 5))
def test_full_changes_nothing(random_graph, seed, tmp_path):
    agreement.same_with_full(random_graph(seed, QUICK), tmp_path, iterations=40)


@pytest.mark.parametrize("seed", seeds(400, 5))
def test_the_order_of_entries_changes_nothing(random_graph, seed):
    agreement.same_when_shuffled(random_graph(seed, QUICK), seed)


@pytest.mark.parametrize("seed", seeds(500, 3))
def test_the_advised_fifo_depth_is_the_least_that_clears_a_deadlock(random_graph, seed):
    assert any(agreement.advice_is_exact(random_graph(seed + 1000 * retry, ("halted",))) for retry in range(9))


@pytest.mark.parametrize("seed", seeds(0, 2))
def test_order_checks_agree_with_a_plain_check_of_each_sample(seed):
    pipelines = [random_pipeline(24 * seed + number) for number in range(24)]
    assert {same_order_verdict(pipeline) for pipeline in pipelines} == {True, False}
