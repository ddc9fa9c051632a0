"""The classic models, held to plain loops over one meeting at a time, and to exact results."""

from collections import Counter

import networkx as nx
import numpy as np
import pytest
from pettingzoo.utils import BaseParallelWrapper
from reference import meetings
from reference.support import adjacency, assert_as_likely, copies, outcome
from scipy import stats

from baselines import inventories
from baselines.best_response import BestResponse
from baselines.fictitious_play import FictitiousPlay
from baselines.naming_game import NamingGame
from baselines.q_learning import QLearning
from baselines.recency_logit import RecencyLogit
from baselines.voter import Voter
from baselines.wolf_phc import WolfPHC
from conv_agents import train
from conv_envs import PairwiseGameEnv

KITE = nx.Graph([(0, 1), (0, 2), (0, 3), (1, 2)])
COPIES, UNITS = 500, 5
UNLIKE_ROLES = [[[-1, 3, 0], [2, 1, 0], [0, 0, 1]], [[0, 0, 2], [3, 0, 0], [1, 2, -1]]]
BY_ROLE = {"roles": True, "payoffs": UNLIKE_ROLES}
HUB_APART = {"start": {i: min(i % 4, 1) for i in range(4 * COPIES)}}
TAILS_COMMITTED = {"committed": dict.fromkeys(range(3, 4 * COPIES, 4), 2)}
FAST = {"delta_win": 0.02, "delta_lose": 0.6}

# The learner, its parameters, the game, and what makes the reference a control that must differ.
MODELS = [
    (Voter, {}, HUB_APART, TAILS_COMMITTED),
    (NamingGame, {}, {}, {"beta": 0.2}),
    (NamingGame, {"beta": 0.5}, HUB_APART | TAILS_COMMITTED | {"schedule": "edge"}, {"beta": 1}),
    (BestResponse, {"memory": 2, "records": "partner"}, HUB_APART, {"records": "both"}),
    (BestResponse, {"memory": 2}, BY_ROLE, {"payoffs": UNLIKE_ROLES[::-1]}),
    (FictitiousPlay, {}, HUB_APART | TAILS_COMMITTED, {"memory": 1}),
    (FictitiousPlay, {}, BY_ROLE, {"payoffs": UNLIKE_ROLES[:1] * 2}),
    (RecencyLogit, {}, {}, {"heard_weight": 0}),
    (QLearning, {}, BY_ROLE, {"payoffs": UNLIKE_ROLES[:1] * 2}),
    (WolfPHC, FAST, {}, {"delta_win": 0.02, "delta_lose": 0.02}),
]


def plain_policies(kind, graph, schedule="sequential", **given):
    model = getattr(meetings, kind.__name__)(**given)
    return np.array(meetings.play(model, adjacency(graph), schedule, UNITS))


def game_and_start(graph, start=None, committed=None, payoffs=None, **settings):
    if committed:
        settings |= {"committed_agents": [*committed], "committed_choice": 2}
    if payoffs:
        settings |= {"payoffs": payoffs[0], "partner_payoffs": payoffs[1]}
    settings = {"schedule": "sequential", "n_actions": 3, "measure": "all"} | settings
    return PairwiseGameEnv(network=graph, **settings), start and [*start.values()]


def chance_of_one_source(*populations):
    """Compares, over the copies, what the hub holds and how many beside it agree. Not the tail."""
    tallies = []
    for policies in populations:
        triangles = policies.reshape(COPIES, 4, -1)[:, :3]
        agreeing = (triangles == triangles[:, :1]).all(axis=2).sum(axis=1)
        tallies.append(Counter(zip(map(tuple, triangles[:, 0]), agreeing, strict=True)))
    common = [kind for kind, count in sum(tallies, Counter()).items() if count >= 10]
    return stats.chi2_contingency([[tally[kind] for kind in common] for tally in tallies]).pvalue


@pytest.mark.parametrize(("kind", "parameters", "game", "control"), MODELS)
def test_both_routes_give_one_run_which_is_the_plain_models(
    kind, parameters, game, control, monkeypatch
):
    monkeypatch.setattr(inventories, "PAGE", 1)  # so that agents borrow pages
    graph = copies(KITE, COPIES)
    env, start = game_and_start(graph, **game)
    runs = []
    for played in (BaseParallelWrapper(env), env):
        learner = kind(env, **parameters)
        result = train(played, learner, 0, limit=UNITS, hold=0, play_on=True, start=start)
        runs.append((outcome(result), learner.policy().tolist()))
    assert runs[0] == runs[1]
    ours, given = np.array(runs[0][1]), game | parameters
    assert chance_of_one_source(ours, plain_policies(kind, graph, **given)) > 1e-4
    assert chance_of_one_source(ours, plain_policies(kind, graph, **given | control)) < 1e-4


def voter_time(n, k):
    """Solves the Markov chain of the number on A, in units of n / 2 meetings."""
    on_a = np.arange(1, n)
    move = on_a * (n - on_a) / (n * (n - 1))  # the chance of one more, and of one fewer
    chain = np.diag(2 * move) - np.diag(move[:-1], 1) - np.diag(move[1:], -1)
    return np.linalg.solve(chain, np.ones(n - 1))[k - 1] / (n / 2)


@pytest.mark.slow
def test_the_voters_mean_time_is_the_exact_one():
    assert voter_time(100, 50) == pytest.approx(136.3, abs=0.05)
    env = PairwiseGameEnv(network="complete", n_agents=20, schedule="sequential")
    options = {"threshold": 1, "hold": 0, "start": [0.5, 0.5]}
    times = np.array([train(env, Voter(env), seed, **options).time for seed in range(400)])
    # Consensus is noticed at the end of its unit, which is 4.5 meetings of 10 later on average.
    mean, margin = times.mean() - 0.45, 3 * stats.sem(times)
    assert abs(mean - voter_time(20, 10)) < margin < abs(mean - voter_time(20, 4))


@pytest.mark.parametrize(
    ("schedule", "chance", "other"), [("sequential", 4 / 8, 1 / 5), ("edge", 1 / 5, 4 / 8)]
)
def test_a_voter_wins_by_its_degree_or_like_any_other(schedule, chance, other):
    stars = copies(nx.star_graph(4), 1500)
    env = PairwiseGameEnv(network=stars, schedule=schedule, measure="all")
    train(env, learner := Voter(env), 0, limit=200, start=[1, 0, 0, 0, 0] * 1500)
    held = learner.policy().reshape(-1, 5)
    assert (held == held[:, :1]).all()
    assert_as_likely(held[:, 0], [chance] * 1500)
    with pytest.raises(AssertionError):
        assert_as_likely(held[:, 0], [other] * 1500)
