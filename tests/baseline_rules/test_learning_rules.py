"""Worked examples of plain Q-learning, independent-R and collective learning."""

import networkx as nx
import numpy as np
import pytest
from reference.support import assert_drawn_from, copies, showing, start, teach

from baselines.collective import Collective
from baselines.independent_r import IndependentR
from baselines.q_learning import QLearning
from conv_envs import LexiconGameEnv, NetworkCoordinationEnv


def test_q_learning_in_the_coordination_game_has_no_future():
    env = NetworkCoordinationEnv(network=nx.path_graph(2), observe=())
    learner = QLearning(env)
    seen = start(env, learner)
    for action, reward, q in [(1, 1, [0, 0.5]), (1, 1, [0, 0.75]), (0, -0.5, [-0.25, 0.75])]:
        teach(learner, seen, action, reward)
        assert learner.q[0, 0].tolist() == q


def test_q_learning_in_the_lexicon_game_looks_to_the_next_concept():
    env = LexiconGameEnv(network=nx.path_graph(2), n_concepts=2, n_words=2, observe=())
    learner = QLearning(env)
    seen = start(env, learner)
    learner.q[:] = [[0.2, 0], [-2, -1]]
    teach(learner, showing(seen, concept=0), 0, 1, showing(seen, concept=1, played=True))
    assert learner.q[0].ravel() == pytest.approx([0.2 + 0.1 * (1 + 0.3 * -1 - 0.2), 0, -2, -1])


def test_independent_r_follows_its_own_recent_mean():
    env = LexiconGameEnv(network=nx.path_graph(2), n_concepts=1, n_words=2)
    learner = IndependentR(env, alpha=0.5, memory=2)
    seen = showing(start(env, learner), values=100)
    for reward, r, q in [(1, 1, 0.5), (0, 0.5, 0.5), (-1.5, -0.5, 0), (2.5, 1, 0.5)]:
        teach(learner, seen, 1, reward)
        assert (learner.r[0, 0].tolist(), learner.q[0, 0].tolist()) == ([0, r], [0, q])
    assert learner.publishes is None


def stars(leaves, count, **parameters):
    graph = copies(nx.star_graph(leaves), count)
    env = NetworkCoordinationEnv(network=graph, n_actions=3, observe=("neighbour_payoffs",))
    learner = Collective(env, **parameters)
    return learner, start(env, learner)


def test_collective_learns_from_each_neighbour_that_it_met():
    learner, seen = stars(3, 1)
    after = showing(
        seen,
        played=[1, 1, 1, 0],
        neighbour_payoffs=[1, -0.5, 0, 1, -0.5, 0],
        neighbour_played=[1, 1, 0, 1, 1, 0],
    )
    learner.by_neighbour[2] = 0.25
    for _ in range(2):
        teach(learner, seen, 2, reward=99, after=after)
    assert learner.by_neighbour[:3].tolist() == [[0, 0, 0.75], [0, 0, -0.375], [0.25] * 3]


@pytest.mark.parametrize(
    ("tables", "epsilon", "chances"),
    [
        ([[0.1, 0, 0], [0.1, 0, 0], [0, 9, 0]], 0, [1, 0, 0]),  # votes count, not their strength
        ([[0.1, 0, 0], [0.1, 0, 0], [0, 9, 0]], 0.3, [0.8, 0.1, 0.1]),
        ([[1, 0, 0], [0, 1, 0], [0, 0, 1]], 0, [1 / 3] * 3),
        ([[1, 0, 0], [0, 1, 0], [1, 1, 0]], 0, [0.5, 0.5, 0]),
    ],
)
def test_collective_plays_the_winner_of_the_vote(tables, epsilon, chances):
    learner, seen = stars(3, 1500, epsilon=epsilon)
    learner.by_neighbour[:] = np.tile(tables, (2 * 1500, 1))
    assert_drawn_from(learner.act(seen)[::4], chances)
    assert set(learner.policy()[::4, 0]) == set(np.flatnonzero(np.array(chances) > 0.2))
