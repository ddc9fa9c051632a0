"""A start from a mapping, from a pandas Series, or from codes."""

import networkx as nx
import pandas as pd
import pytest
from reference.support import refused

from conv_agents.training.start import read_start
from conv_envs import GameEnv, LexiconGameEnv, NetworkCoordinationEnv

PATH = nx.path_graph(["Ann", "Bo", "Cy"])


def dealt(start, env=None, seed=0):
    env = env or NetworkCoordinationEnv(network=PATH)
    env.reset(seed=seed)
    return read_start(start, env.core).dealt(env.core, seed).squeeze().tolist()


@pytest.mark.parametrize("kind", [dict, pd.Series])
@pytest.mark.parametrize(
    ("low", "high", "note"),
    [
        (0, 1, ""),
        (False, True, ""),
        (1, 2, "in start, 1 is action 0, 2 is action 1"),
        (-1.0, 1.0, "in start, -1 is action 0, 1 is action 1"),
        ("9", "10", "in start, 9 is action 0, 10 is action 1"),
        ("left", "right", "in start, 'left' is action 0, 'right' is action 1"),
    ],
)
def test_values_go_by_label_and_codes_are_numbered(kind, low, high, note):
    start = kind({"Cy": low, "Ann": high, "Bo": high})
    assert dealt(start) == [1, 1, 0]
    assert read_start(start, NetworkCoordinationEnv(network=PATH).core).note == note


@pytest.mark.parametrize(
    ("game", "paying"),
    [
        ("coordination", lambda matrix: {"payoffs": matrix}),
        ("coordination", lambda matrix: {"events": [{"at": 5, "payoffs": matrix}]}),
        ("pairwise", lambda matrix: {"payoffs": matrix}),
        ("pairwise", lambda matrix: {"partner_payoffs": matrix}),
    ],
)
def test_names_are_never_sorted_onto_unequal_payoffs(game, paying):
    start, hunt = {"Ann": "stag", "Bo": "hare", "Cy": "stag"}, paying([[4, 0], [3, 3]])
    with refused("'hare'", "action_names"):
        dealt(start, GameEnv(game, network=PATH, **hunt))
    named = GameEnv(game, network=PATH, action_names=["stag", "hare"], **hunt)
    assert dealt(start, named) == [0, 1, 0]
    assert dealt(start, GameEnv(game, network=PATH, **paying([[2, 0], [0, 2]]))) == [1, 0, 1]


def test_lexicons_by_label():
    env = LexiconGameEnv(network=PATH, n_concepts=2, n_words=2)
    frame = pd.DataFrame([[1, 0], [0, 1], [0, 1]], index=["Cy", "Bo", "Ann"])
    for start in frame, {"Cy": "1 0", "Bo": "0 1", "Ann": "0 1"}:
        assert dealt(start, env) == [[0, 1], [0, 1], [1, 0]]


def test_each_run_finds_the_labels_in_its_own_network():
    env = NetworkCoordinationEnv(network=lambda rng: nx.path_graph(rng.permutation(5).tolist()))
    for seed in range(4):
        choices = dealt({node: int(node == 3) for node in range(5)}, env, seed)
        assert choices == [int(label == 3) for label in env.network.labels]


def test_a_series_of_shares():
    assert dealt(pd.Series([0.0, 1.0])) == [1, 1, 1]


@pytest.mark.parametrize(
    ("start", "words"),
    [
        (pd.Series([0, 1, 1]), "no node '0'. Its labels are like 'Ann'"),
        ({"Ann": 0, "Bo": 1}, "no value for the node 'Cy'"),
        (pd.Series({"Ann": 0, "Bo": None, "Cy": 1}, dtype="Int64"), "no value for the node 'Bo'"),
        (pd.Series([0, 1, 1, 0], ["Ann", "Bo", "Cy", "Bo"]), "'Bo' more than once"),
        ({"Ann": 1, "Bo": 2, "Cy": 9}, "3 different values"),
        ({"Ann": 1, "Bo": 0.5, "Cy": 1}, "the node 'Bo' should be a whole number"),
        ([0, 1, 2], "the node 'Cy'"),
    ],
)
def test_a_bad_start_names_the_label(start, words):
    with refused("start", words):
        dealt(start)
