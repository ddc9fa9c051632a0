"""One agent at a time: its turn, what it sees and earns, and the laws that follow."""

from collections import Counter
from itertools import product

import networkx as nx
import numpy as np
import pytest
from pettingzoo.test import parallel_api_test
from pettingzoo.utils import BaseParallelWrapper
from reference.learners import BUNDLED, bundled, case, games_of
from reference.support import assert_drawn_from, awkward_graph, outcome, refused

from baselines.logit import Logit
from baselines.majority import Majority
from conv_agents import train
from conv_envs import NetworkCoordinationEnv, check_game
from conv_envs.coordination.spec import COORDINATION
from conv_experiments.reproduce.long_run import onsager

STAG_HUNT = [[4, 0], [3, 3]]


def game(**settings):
    return NetworkCoordinationEnv(updating="asynchronous", **settings)


def group_payoff(own, others, quorum=0.75):
    action, count = Counter([own, *others]).most_common(1)[0]
    if count == len(others) + 1:
        return 1
    return 0.5 if count / (len(others) + 1) >= quorum and own == action else -1


@pytest.mark.parametrize("mode", ["bilateral", "multilateral"])
def test_only_the_reviser_changes_and_is_paid(mode):
    payoffs = np.arange(9).reshape(3, 3)
    extra = {"payoffs": payoffs.tolist()} if mode == "bilateral" else {}
    env, rng = (
        game(network=awkward_graph(), n_actions=3, mode=mode, **extra),
        np.random.default_rng(0),
    )
    (seen, infos), turns = env.reset(seed=0), []
    agents, linked = env.possible_agents, np.flatnonzero(env.network.degree)
    actions = env.core.conventions()[:, 0]
    for _ in range(40 * len(linked)):
        (i,) = (k for k, agent in enumerate(agents) if infos[agent]["initiates"])
        around = actions[env.network.neighbours_of(i)]
        assert seen[agents[i]] == pytest.approx(np.bincount(around, minlength=3) / len(around))
        chosen = rng.integers(3, size=len(agents))
        seen, rewards, _, _, infos = env.step(dict(zip(agents, chosen.tolist(), strict=True)))
        actions[i] = own = chosen[i]
        paid = payoffs[own, around].mean() if extra else group_payoff(own, around.tolist())
        assert [*rewards.values()] == pytest.approx(paid * (np.arange(len(agents)) == i))
        assert [infos[agent]["played"] for agent in agents] == [k == i for k in range(len(agents))]
        assert env.core.conventions()[:, 0].tolist() == actions.tolist()
        turns.append(i)
    assert env.core.time == 40
    assert_drawn_from(turns, (env.network.degree > 0) / len(linked))


def test_messages_call_its_unit_a_unit():
    env = game(n_agents=30)
    env.reset(seed=0)
    env.step(dict.fromkeys(env.agents, 0))
    with refused("only between units"):
        env.rewire([], [])


def test_it_passes_the_checks_of_every_game():
    check_game(COORDINATION, {"updating": "asynchronous"})
    parallel_api_test(game(n_agents=12, mean_degree=4, max_cycles=30))


def stationary_share(graph, temperature):
    """Action 1's share under the chain of logit revisions on all 2^N states."""
    states = [*product((0, 1), repeat=len(graph))]
    chain = np.zeros((len(states), len(states)))
    for (number, state), i in product(enumerate(states), graph):
        u = np.array(STAG_HUNT)[:, [state[j] for j in graph[i]]].mean(axis=1)
        weights = np.exp(u / temperature)
        for action, chance in enumerate(weights / weights.sum()):
            after = states.index((*state[:i], action, *state[i + 1 :]))
            chain[number, after] += chance / len(graph)
    return np.linalg.matrix_power(chain, 2**20)[0] @ np.mean(states, axis=1)


@pytest.mark.parametrize(
    ("graph", "temperature", "known"),
    [
        (nx.cycle_graph(8), 1, 0.9084),
        (nx.cycle_graph(8), 2, 0.6922),
        (nx.star_graph(5), 1, 0.8895),
        (nx.star_graph(5), 2, 0.6850),
    ],
)
@pytest.mark.slow
def test_the_stag_hunt_follows_its_stationary_law(graph, temperature, known):
    assert stationary_share(graph, temperature) == pytest.approx(known, abs=1e-4)
    env = game(network=graph, payoffs=STAG_HUNT)
    options = {"limit": 200_000, "burn_in": 500, "play_on": True, "start": [1.0, 0.0]}
    result = train(env, Logit(env, temperature=temperature), seed=0, **options)
    assert result.shares[1] == pytest.approx(known, abs=0.006)


def test_logit_on_a_lattice_is_the_ising_model():
    env = game(network="lattice", n_agents=1024, mean_degree=4)
    options = {"limit": 3000, "burn_in": 100, "play_on": True, "start": [1.0, 0.0]}
    cold, hot = (train(env, Logit(env, temperature=t), seed=0, **options) for t in (0.5, 0.8))
    assert onsager(0.5) == pytest.approx(0.911, abs=5e-4)
    assert cold.shares[0] - cold.shares[1] == pytest.approx(onsager(0.5), abs=0.004)
    assert abs(hot.shares[0] - hot.shares[1]) < 0.05


@pytest.mark.parametrize("wrap", [lambda env: env, BaseParallelWrapper])
def test_a_start_is_seen_from_the_first_revision(wrap):
    """One agent dissents, and gives up at its very first turn. Nobody else ever moves."""
    for seed in range(5):
        env, turns = game(network="complete", n_agents=6), []

        class Noting(Majority):
            def learn(self, observation, actions, rewards, following, turns=turns):
                i = following.played.argmax()
                turns.append((i, observation.gist[i, 1], actions[i]))

        start = np.array([0, 1, 1, 1, 1, 1])
        train(wrap(env), Noting(env, epsilon=0), seed, limit=3, start=start, play_on=True)
        assert turns[0][1] == pytest.approx(1 if turns[0][0] == 0 else 0.8)
        assert {action for _, _, action in turns} == {1}


@pytest.mark.parametrize("name", [case(x) for x in BUNDLED if "coordination" in games_of(x)])
def test_every_learner_plays_the_same_run_on_both_apis(name):
    def run(wrap):
        env, learner = bundled(name, "coordination", updating="asynchronous")
        return outcome(train(wrap(env), learner, seed=0, limit=3, hold=0, play_on=True))

    assert run(BaseParallelWrapper) == run(lambda env: env)


def test_newcomers_relinking_and_batches():
    env = game(n_agents=30, mean_degree=4, turnover=0.2, relink=0.5)
    result = train(env, Majority(env), seed=0, limit=5, play_on=True)
    assert env.core.arrived.max() == 5 and env.core.conventions().min() >= 0
    assert result.network.edges().tolist() != env.core.starting_network.edges().tolist()
    batch = game(n_agents=10, mean_degree=4).batched(3)
    batch.reset(seed=0)
    assert batch.step(np.zeros((3, 10), int))[0].played.sum(axis=1).tolist() == [1, 1, 1]
