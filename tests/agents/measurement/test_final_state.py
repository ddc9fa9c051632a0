"""Who is measured on a network that isn't connected."""

import networkx as nx
import numpy as np
import pytest

from baselines.majority import Majority
from baselines.q_learning import QLearning
from conv_agents import train
from conv_envs import GameEnv, PairwiseGameEnv

ONE_CONCEPT = {"lexicon": {"n_concepts": 1, "n_words": 2, "rounds_per_episode": 2}}


@pytest.mark.parametrize("game", ["coordination", "lexicon", "pairwise"])
def test_separate_villages_agree_only_by_chance(game):
    def runs(**settings):
        settings |= {"n_blocks": 4, "n_agents": 80, "mean_degree": 12, "mixing": 0}
        settings |= ONE_CONCEPT.get(game, {})
        env = GameEnv(game, network="blocks", observe="gist", **settings)
        return [train(env, Majority(env, epsilon=0), seed, limit=30, hold=5) for seed in range(16)]

    whole, one_village = runs(), runs(measure="largest")
    assert {(x.measured_agents, x.measured_share) for x in whole} == {(80, 1)}
    assert {(x.measured_agents, x.measured_share) for x in one_village} == {(20, 0.25)}
    assert sum(x.converged for x in whole) <= 5  # one in eight is expected
    assert sum(x.converged for x in one_village) >= 13


@pytest.mark.parametrize(
    ("sizes", "measured"), [([8, 4], 8), ([8, 5], 13), ([8, 4, 1, 1], 8), ([8, 5, 1, 1], 13)]
)
def test_the_largest_component_alone_is_measured_where_it_has_two_thirds(sizes, measured):
    env = PairwiseGameEnv(network=nx.disjoint_union_all(map(nx.path_graph, sizes)))
    result = train(env, QLearning(env), 0, limit=1)
    assert (result.measured_agents, result.measured_share) == (measured, measured / sum(sizes))


@pytest.mark.parametrize("schedule", ["sequential", "edge", "matching"])
@pytest.mark.slow
def test_isolated_nodes_do_not_shorten_pairwise_times(schedule):
    def median(isolated):
        graph = nx.random_regular_graph(10, 100, seed=0)
        graph.add_nodes_from(range(100, 100 + isolated))
        env = PairwiseGameEnv(network=graph, schedule=schedule)
        results = [train(env, QLearning(env), seed, hold=5) for seed in range(40)]
        assert results[0].plays == pytest.approx(100 * len(results[0].history.time), abs=100)
        return np.median([result.time for result in results])

    assert median(400) == pytest.approx(median(0), rel=0.5)
