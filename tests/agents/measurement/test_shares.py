"""The share of each action, and its mean after a burn-in."""

import networkx as nx
import numpy as np
import pytest
from reference.support import Scripted, refused, small_lexicon_game

from baselines.q_learning import QLearning
from conv_agents import MultipleQ, evaluate, train
from conv_agents.measurement.counting import fill_shares
from conv_envs import GameEnv

SCRIPT = [[0, 0, 0, 1], [0, 1, 2, 2], [2, 2, 2, 2], [1, 2, 2, 2]]
SHARES = [[0.75, 0.25, 0], [0.25, 0.25, 0.5], [0, 0, 1], [0, 0.25, 0.75]]


def four_agents(**settings):
    return GameEnv("coordination", network=nx.cycle_graph(4), n_actions=3, **settings)


@pytest.mark.parametrize("adoption", ["actions", "policy"])
def test_a_worked_example(adoption):
    env = four_agents()
    result = train(
        env, Scripted(env, SCRIPT), 0, limit=4, hold=0, play_on=True, burn_in=2, adoption=adoption
    )
    assert result.history.shares.tolist() == SHARES
    assert result.shares.tolist() == [0, 0.125, 0.875]
    assert result.means == {"share_0": 0, "share_1": 0.125, "share_2": 0.875, "reward_per_play": 0}


def test_committed_agents_are_left_out():
    env = four_agents(committed_agents=[0], committed_choice=[1])
    result = train(env, Scripted(env, SCRIPT), 0, limit=2)
    assert result.history.shares.tolist() == [[2 / 3, 1 / 3, 0], [0, 1 / 3, 2 / 3]]


@pytest.mark.parametrize(("entries", "actions"), [(1, 2), (1, 32), (2, 3)])
def test_counting_against_a_plain_loop(entries, actions):
    rng = np.random.default_rng(0)
    rows, measured = rng.integers(-1, actions, (101, entries), np.int32), rng.random(101) < 0.7
    fill_shares(rows, measured, shares := np.full(actions, np.nan))
    assert shares.tolist() == [(rows[measured] == action).mean() for action in range(actions)]


@pytest.mark.parametrize("adoption", ["actions", "policy"])
@pytest.mark.parametrize(
    ("game", "settings"),
    [
        ("coordination", {"labels": "private", "turnover": 0.02}),
        ("pairwise", {"roles": True, "payoffs": np.eye(3).tolist()}),
    ],
)
def test_they_are_those_of_the_measured_choices(game, settings, adoption):
    env, seen = GameEnv(game, n_agents=20, mean_degree=6, n_actions=3, **settings), []
    result = train(env, QLearning(env), 1, limit=15, adoption=adoption, watch=seen.append)
    measured = env.core.measured
    expected = [[(x.lexicons[measured] == action).mean() for action in range(3)] for x in seen]
    assert result.history.shares.tolist() == expected == [x.shares.tolist() for x in seen]


def test_a_huge_vocabulary_and_a_lexicon_keep_none():
    many = GameEnv("coordination", n_agents=20, mean_degree=4, n_actions=33)
    for env in many, small_lexicon_game():
        result = train(env, MultipleQ(env) if env is not many else QLearning(env), 0, limit=2)
        assert (result.shares, result.history.shares, [*result.means]) == (
            None,
            None,
            ["reward_per_play"],
        )


def test_a_run_that_ends_within_its_burn_in_has_no_mean():
    env = four_agents()
    result = train(env, Scripted(env, SCRIPT), 0, limit=50, hold=0, burn_in=10)
    assert len(result.history.shares) == 3 and np.isnan(result.shares).all()


@pytest.mark.parametrize(("burn_in", "words"), [(4, "less than the limit, 4"), (-1, "equal to 0")])
def test_a_bad_burn_in(burn_in, words):
    env = four_agents()
    with refused("burn_in", words):
        train(env, Scripted(env, SCRIPT), 0, limit=4, burn_in=burn_in)


def test_evaluate_takes_the_same_keywords():
    answers = iter([[0, 0, 0, 0], [0, 0, 1, 1], *[[1, 1, 1, 1]] * 3])
    result = evaluate(
        four_agents(),
        lambda observations: np.array(next(answers)),
        0,
        limit=4,
        hold=0,
        target=1,
        burn_in=1,
        record={"when": lambda moment: moment.time},
    )
    assert result.time == 2
    assert [*result.shares, result.reward, result.recorded] == [0.25, 0.75, 0, 0.5, {"when": 1.5}]
