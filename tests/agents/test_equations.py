"""Worked examples of equations 2-9 of the lexicon paper, and of gist-Q's model."""

import networkx as nx
import numpy as np
import pytest
from reference import rules
from reference.support import assert_drawn_from, showing, start, teach

from conv_agents import GistQ, MultipleQ, MultipleR, TeacherStudent
from conv_envs import LexiconGameEnv, NetworkCoordinationEnv


def started(kind, graph=None, n_concepts=2, n_words=3, **parameters):
    env = LexiconGameEnv(
        network=graph or nx.path_graph(3),
        n_concepts=n_concepts,
        n_words=n_words,
        observe=("gist", "values"),
    )
    learner = kind(env, **parameters)
    return env, learner, start(env, learner)


@pytest.mark.parametrize(
    ("game", "alpha", "epsilon", "gamma"),
    [("coordination", 0.5, 0.05, 0.9), ("lexicon", 0.1, 0.01, 0.3)],
)
def test_defaults_depend_on_the_game(game, alpha, epsilon, gamma):
    shared = {"alpha": alpha, "epsilon": epsilon}
    assert MultipleQ.defaults(game) == shared | {"gamma": gamma}
    assert MultipleR.defaults(game) == shared | {"memory": None}
    assert GistQ.defaults(game) == shared
    assert TeacherStudent.defaults(game) == {"ask_budget": 4000, "give_budget": 4000, "reach": 3}


def test_equations_2_to_5():
    env, learner, seen = started(MultipleQ, alpha=0.5, gamma=0.5)
    # The middle agent weighs itself 1/2 and each end 1/4. The ends like another word best.
    learner.q[1] = [[0, 0, 1], [0, 4, 2]]
    learner.q[0, 1], learner.q[2, 1] = [9, 8, 0], [9, -4, 0]
    env.publish(learner.table())
    teach(learner, showing(seen, concept=0), action=2, reward=-1, after=env.core.probe(1))
    v = 8 / 4 + 4 / 2 - 4 / 4
    assert learner.q[1].tolist() == [[0, 0, 1 + 0.5 * (-1 + 0.5 * v - 1)], [0, 4, 2]]


def test_a_tie_in_equation_2_goes_at_random():
    _, learner, seen = started(MultipleQ, nx.path_graph(2000), alpha=1, gamma=1)
    learner.q[:, 1] = [0, -1, 0]
    after = showing(seen, concept=1, values=[0, 1, 2], played=True)
    teach(learner, showing(seen, concept=0), action=0, reward=0, after=after)
    assert_drawn_from(learner.q[:, 0, 0].astype(int), [0.5, 0, 0.5])


def test_with_one_state_a_tie_goes_to_the_action_played():
    env = NetworkCoordinationEnv(observe=("values",))
    learner = MultipleQ(env)
    seen = start(env, learner)
    teach(learner, seen, action=1, reward=1, after=showing(seen, values=[5, -2], played=True))
    assert np.allclose(learner.q, [0, 0.5 * (1 + 0.9 * -2)])


@pytest.mark.parametrize(
    ("row", "mask", "epsilon", "chances"),
    [
        ([0, 0, 0, 0], [1, 1, 1, 1], 0, [0.25] * 4),
        ([1, 3, 2, 0], [1, 1, 1, 1], 0.2, [0.05, 0.85, 0.05, 0.05]),
        ([1, 3, 2, 0], [1, 0, 1, 0], 0.2, [0.1, 0, 0.9, 0]),
        ([-2, 3, -2, -5], [1, 0, 1, 1], 0.3, [0.45, 0, 0.45, 0.1]),
        ([1, 3, 2, 0], [0, 0, 0, 1], 1, [0, 0, 0, 1]),
    ],
)
def test_equation_6(row, mask, epsilon, chances):
    _, learner, seen = started(MultipleR, nx.path_graph(3000), n_words=4, epsilon=epsilon)
    learner.q[:] = row
    assert rules.epsilon_greedy(row, mask, epsilon) == pytest.approx(chances)
    assert_drawn_from(learner.act(showing(seen, mask=mask)), chances)


@pytest.mark.parametrize("n_words", [16, 17, 40])
@pytest.mark.parametrize("allowed", [slice(None, None, 3), slice(-1, None), slice(2), slice(None)])
def test_equation_6_and_the_policy_on_long_rows(n_words, allowed):
    _, learner, seen = started(MultipleR, nx.path_graph(3000), n_words=n_words, epsilon=0.4)
    row, mask = -(np.arange(n_words) % 5), np.zeros(n_words, int)
    learner.q[:], mask[allowed] = row, 1
    assert_drawn_from(learner.act(showing(seen, mask=mask)), rules.epsilon_greedy(row, mask, 0.4))
    assert_drawn_from(learner.policy(), rules.epsilon_greedy(row, [1] * n_words, 0))


def test_the_policy_breaks_each_concepts_tie_on_its_own():
    _, learner, _ = started(MultipleQ, nx.path_graph(3000))
    policy = learner.policy()
    assert_drawn_from(3 * policy[:, 0] + policy[:, 1], [1 / 9] * 9)
    assert_drawn_from(3 * policy[1:, 0] + policy[:-1, 1], [1 / 9] * 9)


@pytest.mark.parametrize(("memory", "means"), [(None, [3, 2, 0, 2]), (2, [3, 2, -1, 3.5])])
def test_equation_7(memory, means):
    _, learner, seen = started(MultipleR, n_concepts=1, memory=memory)
    for reward, mean in zip([3, 1, -4, 8], means, strict=True):
        teach(learner, seen, 1, reward)
        assert learner.table()[0, 0].tolist() == [0, mean, 0]


def test_equations_8_and_9():
    env, learner, _ = started(MultipleR, alpha=0.25)
    learner.q[1, 1, 2] = 1
    env.publish(np.reshape([8, 99, -4], (3, 1, 1)) * np.ones(learner.shape))
    seen = env.core.probe(1)
    teach(learner, seen, action=2, reward=6, after=showing(seen, values=99))
    r_bar = 8 / 4 + 6 / 2 - 4 / 4  # its own R is the new one, not the one that it published
    assert learner.q[1].tolist() == [[0, 0, 0], [0, 0, 1 + 0.25 * (r_bar - 1)]]


def test_gist_q_learns_on_the_gist_after_the_step():
    env = NetworkCoordinationEnv(network=nx.path_graph(2), n_actions=3)
    learner = GistQ(env, epsilon=0)
    seen = start(env, learner)
    teach(learner, seen, 0, 1, after=showing(seen, gist=[0.5, 0.25, 0.25], played=True))
    assert learner.b[0, 0].tolist() == [0.5, 0, 0]
    assert learner.c[0, 0].tolist() == [[0, 0.125, 0.125], [0, 0, 0], [0, 0, 0]]

    teach(learner, seen, 0, -1, after=showing(seen, gist=[0, 1, 0], played=True))
    d = 0.5 * (-1 - (0.5 + 0.125))
    assert learner.b[0, 0].tolist() == [0.5 + d, 0, 0]
    assert learner.c[0, 0, 0].tolist() == [0, 0.125 + d, 0.125]
    assert learner.findings() == {"negative_c": 1}


def test_gist_q_acts_on_the_gist_that_it_sees():
    env = NetworkCoordinationEnv(network=nx.path_graph(2))
    learner = GistQ(env, epsilon=0)
    seen = start(env, learner)
    learner.b[:], learner.c[:] = [1, 0.5], [[0, -2], [-1, 0]]
    assert learner.act(showing(seen, gist=[[0.75, 0.25], [0.25, 0.75]])).tolist() == [0, 1]
    assert learner.action_values()[:, 0].tolist() == [[0.5, -0.25], [-0.5, 0.25]]
    assert learner.policy().tolist() == [[0], [1]]


def test_in_the_lexicon_game_gist_q_keeps_a_model_for_each_concept():
    _, learner, seen = started(GistQ)
    after = showing(seen, concept=0, gist=[1, 0, 0], played=True)
    teach(learner, showing(seen, concept=1, gist=[0, 0.5, 0.5]), 2, 1, after)
    assert learner.b[0].ravel() == pytest.approx([0, 0, 0, 0, 0, 0.1])
    assert learner.c[0, 1, 2] == pytest.approx([0, 0.05, 0])
