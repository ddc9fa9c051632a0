"""Adoption, specificity, local conventions and the hold rule."""

from itertools import product

import networkx as nx
import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import games, rules
from reference.support import SEEDS, awkward_graphs

from conv_envs import LexiconGameEnv, Network, NetworkCoordinationEnv
from conv_envs.game import metrics
from conv_envs.game.crossing import Crossing


def crossing(history, threshold=0.9, hold=2, limit=99):
    watcher = Crossing(threshold, hold, limit)
    for time, (convention, adoption) in enumerate(history):
        watcher.update(time, metrics.Leader((ord(str(convention)),), adoption))
    return watcher.time


@pytest.mark.parametrize(
    ("leaders", "adoption", "time"),
    [
        ("aaaaa", [0.5, 0.9, 0.9, 0.9, 0.9], 1),
        ("aaaaa", [0.5, 0.9, 0.8, 1, 0.5], 1),  # a dip inside the hold may be made up for
        ("aaaaa", [0.5, 1, 0.6, 1, 0.5], None),  # but two spikes are no convention
        ("aaaaa", [0.9, 1, 0.85, 0.95, 0.5], 1),  # nor may the hold end in a dip
        ("aaaaa", [0.5, 0.5, 0.5, 0.9, 0.9], None),  # the hold isn't over
        ("ababa", [1, 1, 1, 1, 1], None),  # everybody swings in step
        ("abaaa", [1, 0.5, 1, 1, 1], 2),
        ("aaaaa", [0.899] * 5, None),
    ],
)
def test_the_hold_rule_by_hand(leaders, adoption, time):
    assert crossing(list(zip(leaders, adoption, strict=True))) == time


@settings(max_examples=200)
@given(
    st.lists(st.tuples(st.sampled_from("aaaab"), st.sampled_from([0.8, 0.9, 1])), max_size=20),
    st.integers(0, 4),
    st.integers(0, 12),
)
def test_the_hold_rule_agrees_with_its_definition(history, hold, limit):
    assert crossing(history, 0.9, hold, limit) == rules.first_crossing(history, 0.9, hold, limit)


@pytest.mark.parametrize(
    ("meanings", "n_concepts", "specificity"),
    [((2, 0, 1), 3, 1), ((0, 0, 1), 3, (1 / 2 + 1) / 3), ((1, 1, 1), 3, 1 / 9), ((0, 3), 4, 1 / 2)],
)
def test_equation_1(meanings, n_concepts, specificity):
    assert metrics.specificity_of_meanings(meanings, n_concepts) == pytest.approx(specificity)
    assert rules.specificity(meanings, n_concepts) == pytest.approx(specificity)


def test_homonyms_lower_the_specificity_of_one_word_a_concept():
    assert metrics.specificity_of_words((4, 2, 9, 0)) == 1
    assert metrics.specificity_of_words((4, 2, 4, 0)) == 0.75


def test_lexicons_of_20_concepts_and_20_words_are_told_apart_exactly():
    base = np.arange(20, dtype=np.int32)
    near = [np.where(base == s, word, base) for s in range(20) for word in range(20) if word != s]
    # These two are the same number in base 20, if that is kept to 64 bits.
    wrapped = [[2**64 // 20**place % 20 for place in range(20)], [0] * 20]
    twins = [*wrapped, wrapped[0][::-1]]
    lexicons = np.array([*near, *twins, base, base], np.int32)
    leader = metrics.leader(lexicons, np.ones(385, bool))
    assert leader == metrics.Leader(tuple(range(20)), 2 / 385)
    assert len(set(metrics.unique_row_ids(lexicons))) == 384


@settings(max_examples=50)
@given(st.integers(1, 70), st.integers(1, 6), SEEDS)
def test_the_leader_is_the_commonest_row_among_the_measured(n_agents, n_concepts, seed):
    rng = np.random.default_rng(seed)
    lexicons = rng.integers(2, size=(n_agents, n_concepts), dtype=np.int32)
    measured = rng.permutation(n_agents) < rng.integers(1, n_agents + 1)
    leaders, share = games.commonest(list(map(tuple, lexicons[measured].tolist())))
    convention, adoption, _ = metrics.leader(lexicons, measured)
    assert convention in leaders
    assert adoption == share


@settings(max_examples=100)
@given(st.integers(1, 20), st.integers(1, 30), SEEDS)
def test_single_actions_are_led_as_longer_rows_are(n_agents, n_actions, seed):
    rng = np.random.default_rng(seed)
    actions = rng.integers(-1, n_actions, size=(n_agents, 1), dtype=np.int32)
    measured = rng.permutation(n_agents) < rng.integers(1, n_agents + 1)
    once, twice = (metrics.leader(actions.repeat(k, axis=1), measured) for k in (1, 2))
    assert (once.convention * 2, once.adoption) == (twice.convention, twice.adoption)


@numba.njit
def compiled_commonest_row(rows, measured, room):
    return metrics.commonest_row(rows, measured, room)


@settings(max_examples=100)
@given(st.integers(1, 20), st.integers(1, 2), st.sampled_from([1, 7, 10**6]), SEEDS)
def test_compiled_code_finds_the_same_leader(n_agents, n_concepts, spacing, seed):
    rng = np.random.default_rng(seed)
    rows = np.maximum(spacing * rng.integers(-1, 4, (n_agents, n_concepts), np.int32), -1)
    measured = rng.permutation(n_agents) < rng.integers(1, n_agents + 1)
    holder, share = compiled_commonest_row(rows, measured, metrics.room_to_count(n_agents))
    leader = metrics.leader(rows, measured)
    assert share == leader.adoption
    assert not share or tuple(rows[holder]) == leader.convention


@pytest.mark.parametrize("homonyms", [False, True])
@pytest.mark.parametrize(("concepts", "words"), [(3, 3), (2, 4), (4, 2), (5, 3)])
def test_chance_is_one_over_the_lexicons_that_can_be_conventions(concepts, words, homonyms):
    env = LexiconGameEnv(n_concepts=concepts, n_words=words, homonyms=homonyms)
    env.core.reset(0)
    leaders = (metrics.Leader(lexicon, 1) for lexicon in product(range(words), repeat=concepts))
    allowed = sum(not env.core.judged(leader).barred for leader in leaders)
    assert env.settings.chance_of_winning() == 1 / allowed


@pytest.mark.parametrize(
    ("settings", "chance"),
    [({"n_actions": 4}, 0.25), ({"payoffs": "2,0;0,2"}, 0.5), ({"payoffs": "4,0;3,3"}, None)],
)
def test_chance_is_known_only_where_the_actions_are_alike(settings, chance):
    assert NetworkCoordinationEnv(**settings).settings.chance_of_winning() == chance


def test_local_conventions_by_hand():
    ring = Network.from_networkx(nx.cycle_graph(8))
    actions = np.array([[0], [0], [1], [1], [0], [1], [0], [0]], np.int32)
    local = metrics.local_conventions(ring, actions, np.ones(8, bool))
    assert (local.agreement, local.groups, local.largest) == (4 / 8, 4, (4, 2, 1, 1))


@settings(max_examples=50)
@given(awkward_graphs(), SEEDS)
def test_local_conventions_agree_with_networkx(graph, seed):
    rng = np.random.default_rng(seed)
    lexicons = (rng.random((len(graph), 2)) < 0.25).astype(np.int32)
    measured = rng.permutation(len(graph)) >= rng.integers(3)
    among = graph.subgraph(np.flatnonzero(measured).tolist())
    agreeing = nx.Graph(edge for edge in among.edges if np.array_equal(*lexicons[list(edge)]))
    agreeing.add_nodes_from(among)
    sizes = sorted(map(len, nx.connected_components(agreeing)), reverse=True)
    local = metrics.local_conventions(Network.from_networkx(graph), lexicons, measured)
    assert (local.groups, local.largest) == (len(sizes), tuple(sizes))
    assert local.agreement == (agreeing.size() / among.size() if among.size() else 1)
