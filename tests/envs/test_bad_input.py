"""Bad input to a game gets one line that names the cause and what is allowed."""

import networkx as nx
import numpy as np
import pytest
from reference.support import refused

from conv_envs import GameEnv, LexiconGameEnv, NetworkCoordinationEnv

SMALL = {"n_agents": 4, "mean_degree": 2}
GAMES = pytest.mark.parametrize("game", [NetworkCoordinationEnv, LexiconGameEnv])
NAN, INF = float("nan"), float("inf")


def running(game, **settings):
    env = game(**SMALL | settings)
    env.reset(seed=0)
    return env


@GAMES
@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"n_agent": 5}, ["unknown setting 'n_agent'", "'n_agents'", "mean_degree"]),
        ({"n_agents": 1}, ["n_agents", "2"]),
        ({"n_agents": 50.5}, ["n_agents", "integer"]),
        ({"n_agents": True}, ["n_agents", "number"]),
        ({"n_agents": 10**30}, ["n_agents", "less than"]),
        ({"n_agents": 2 * 10**9}, ["n_agents", "memory"]),
        ({"n_agents": 20}, ["mean_degree", "1 to 19"]),
        ({"mean_degree": 0}, ["mean_degree", "1"]),
        ({"network": "ring", "mean_degree": 3}, ["mean_degree", "even"]),
        ({"network": "small_world"}, ["small_world", "small-world"]),
        ({"network": [(0, 1)]}, ["network", "networkx graph"]),
        ({"network": nx.Graph()}, ["network", "empty"]),
        ({"network": nx.empty_graph(3)}, ["network", "empty"]),
        ({"network": nx.Graph([(0, 0)])}, ["network", "empty"]),
        ({"rewire": 1.5}, ["rewire", "1"]),
        ({"rewire": NAN}, ["rewire"]),
        ({"observe": ["gists"]}, ["no gists block", "has gist,"]),
        ({"masks": True}, ["masks", "'off'"]),
        ({"measure": "some"}, ["measure", "'largest'"]),
        ({"max_cycles": 0}, ["max_cycles", "1"]),
        ({"render_mode": "svg"}, ["render_mode", "'ansi'"]),
        (
            {"network": nx.star_graph(5), "observe": "neighbour_values", "max_neighbours": 4},
            ["max_neighbours", "5"],
        ),
        ({"committed_share": -0.1}, ["committed_share", "0"]),
        ({"committed_share": 0.1, "committed_agents": [0]}, ["not both"]),
        ({"committed_agents": ["nobody"]}, ["no node", "'nobody'"]),
        ({"committed_from": "later"}, ["committed_from", "'convention'"]),
        ({"committed_choice": [10]}, ["committed_choice", "from 0 to"]),
        ({"committed_choice": []}, ["committed_choice", "from 0 to"]),
    ],
)
def test_shared_settings(game, settings, words):
    with refused(*words):
        game(**settings)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"initiator_share": 1.01}, ["initiator_share", "1"]),
        ({"initiator_share": -0.01}, ["initiator_share", "0"]),
        ({"initiator_share": NAN}, ["initiator_share"]),
        ({"quorum": 0.5}, ["quorum", "0.5"]),
        ({"minority_payoff": INF}, ["minority_payoff"]),
        ({"mode": "trilateral"}, ["mode", "'bilateral'"]),
        ({"n_actions": 1}, ["n_actions", "2"]),
        ({"n_actions": 10**9}, ["n_actions", "memory"]),
        ({"payoffs": [[1, 0], [0]]}, ["payoffs", "2 rows of 2"]),
        ({"payoffs": [[1, 0], [0, NAN]]}, ["payoffs"]),
        ({"payoffs": "1,0;0,1", "mode": "multilateral"}, ["payoffs", "bilateral"]),
        ({"n_words": 3}, ["unknown setting 'n_words'"]),
    ],
)
def test_coordination_settings(settings, words):
    with refused(*words):
        NetworkCoordinationEnv(**settings)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"noise": -1}, ["noise", "0"]),
        ({"noise": NAN}, ["noise"]),
        ({"n_words": 1}, ["n_words", "2"]),
        ({"n_concepts": 0}, ["n_concepts", "1"]),
        ({"n_concepts": 10**5, "n_words": 10**5}, ["n_concepts", "memory"]),
        ({"rounds_per_episode": 0}, ["rounds_per_episode", "1"]),
        ({"observe": ["neighbour_payoffs"]}, ["lexicon game has no neighbour_payoffs"]),
        ({"concept_frequencies": [1, 2]}, ["concept_frequencies", "10"]),
        ({"concept_frequencies": [0] * 10}, ["concept_frequencies", "not all 0"]),
        ({"concept_frequencies": [-1] + [1] * 9}, ["concept_frequencies", "0"]),
        ({"concept_transitions": np.eye(3)}, ["concept_transitions", "10 rows"]),
        ({"concept_transitions": np.eye(10, k=1)}, ["concept_transitions", "every row"]),
        ({"concept_transitions": np.eye(10), "concept_frequencies": [1] * 10}, ["not both"]),
    ],
)
def test_lexicon_settings(settings, words):
    with refused(*words):
        LexiconGameEnv(**settings)


@GAMES
@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"committed_share": 1}, ["committed_share", "no agent to measure"]),
        ({"committed_share": 0.01}, ["committed_share", "nobody"]),
        ({"observe": "neighbour_values", "max_neighbours": 1}, ["max_neighbours", "degree"]),
    ],
)
def test_settings_that_do_not_fit_the_network(game, settings, words):
    with refused(*words):
        running(game, **settings)


@GAMES
def test_numpy_numbers_are_good_settings(game):
    env = running(game, n_agents=np.int64(6), rewire=np.float32(0.5), committed_agents=np.arange(2))
    assert (env.num_agents, env.core.committed.sum()) == (6, 2)


@GAMES
@pytest.mark.parametrize("seed", [-1, 1.5, "7", True])
def test_seeds(game, seed):
    with refused("seed", "whole number"):
        game(**SMALL).reset(seed=seed)


@GAMES
def test_calls_before_a_reset_or_after_the_end(game):
    env = game(**SMALL, max_cycles=1)
    actions = dict.fromkeys(env.possible_agents, 0)
    for call in (lambda: env.step(actions), lambda: env.publish([]), env.state, env.render):
        with refused("reset"):
            call()
    env.reset()
    env.step(actions)
    with refused("step()", "reset()"):
        env.step(actions)


@GAMES
@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"agent_2": 10}, ["agent_2", "from 0 to", "10"]),
        ({"agent_2": -1}, ["agent_2", "from 0 to", "-1"]),
        ({"agent_2": 2**32}, ["agent_2", "from 0 to"]),  # 0, if it were cut to 32 bits
        ({"agent_2": 2**70}, ["whole number"]),
        ({"agent_2": 0.5}, ["whole number"]),
        ({"agent_2": NAN}, ["whole number"]),
        ({"agent_2": None}, ["whole number"]),
        ({"agent_2": "1"}, ["whole number"]),
        ({"agent_2": [0, 1]}, ["whole number"]),
        ({"agent_4": 0}, ["agent_4", "agent_0 to agent_3"]),
    ],
)
def test_a_bad_action_is_refused_and_costs_nothing(game, change, words):
    env, untouched = running(game), running(game)
    actions = dict.fromkeys(env.agents, 1)
    with refused(*words):
        env.step(actions | change)
    assert env.step(actions)[1] == untouched.step(actions)[1]


@GAMES
def test_missing_actions(game):
    env = running(game)
    with refused("agent_1", "missing"):
        env.step({"agent_0": 0, "agent_2": 0, "agent_3": 0})
    with refused("dict", "env.core.step"):
        env.step([0, 0, 0, 0])
    for actions in ([0, 0, 0], np.zeros((4, 1), int), 0, [0, 0, 0, [0]]):
        with refused("actions", "4 whole numbers"):
            env.core.step(actions)
    with refused("agent_9", "agent_0 to agent_3"):
        env.action_space("agent_9")


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        (np.zeros((4, 2, 3)), ["(4, 3, 2)", "(4, 2, 3)"]),
        (np.zeros((4, 2)), ["(4, 3, 2)"]),
        (np.zeros((5, 3, 2)), ["(4, 3, 2)"]),
        (None, ["(4, 3, 2)"]),
        ("table", ["(4, 3, 2)"]),
        (np.full((4, 3, 2), NAN), ["finite"]),
        (np.full((4, 3, 2), -INF), ["finite"]),
        ({"agent_0": np.zeros((3, 2)), "agent_1": np.zeros((2, 3))}, ["(4, 3, 2)"]),
        ({"agent_0": [[0, 0], [0], [0, 0]]}, ["(4, 3, 2)"]),
        ({"agent_7": np.zeros((3, 2))}, ["agent_7"]),
    ],
)
def test_published_tables(tables, words):
    with refused(*words):
        running(LexiconGameEnv, n_concepts=3, n_words=2).publish(tables)


@pytest.mark.parametrize("changed", [[0, 0, 0, 3], [0, 0, 0, -1], [0, 0, 0, 2**30], [0, 0]])
def test_a_changed_row_outside_the_table_is_never_written(changed):
    env = running(LexiconGameEnv, n_concepts=3, n_words=2)
    with pytest.raises(IndexError):
        env.core.publish(np.ones((4, 3, 2)), np.array(changed, np.int32))


def test_rewiring_and_probing():
    env = running(LexiconGameEnv, network=nx.path_graph(2))
    with refused("rewire", "at least one edge"):
        env.rewire([(0, 1)], [])
    with refused("rewire", "(0, 2)"):
        env.rewire([], [(0, 2)])
    with refused("concept", "0 to 9"):
        env.core.probe(10)
    env.step({"agent_0": 0, "agent_1": 0})
    with refused("rewire", "between episodes"):
        env.rewire([], [])


@pytest.mark.parametrize("game", ["coordination", "lexicon", "pairwise"])
def test_a_setting_cannot_be_changed_once_the_game_is_made(game):
    env = GameEnv(game, n_agents=10, mean_degree=2)
    for name in {*vars(env.settings), "settings"} - {"max_cycles", "render_mode"}:
        with refused(name, "make another environment"):
            setattr(env, name, [[2, 0], [0, 1]])
    env.max_cycles = 1
    env.reset(seed=0)
    assert all(env.step(dict.fromkeys(env.agents, 0))[3].values())
