"""Quantities of the user's own."""

import math

import networkx as nx
import numpy as np
import pytest
from reference.support import Scripted, outcome, refused, small_lexicon_game

from conv_agents import MultipleQ, train
from conv_envs import GameEnv

SCRIPT = [[0, 0, 0, 1], [0, 1, 0, 1], [1, 1, 1, 1], [0, 1, 1, 1]]


def scripted(**options):
    env = GameEnv("coordination", network=nx.cycle_graph(4))
    return train(env, Scripted(env, SCRIPT), 0, limit=4, hold=0, play_on=True, **options)


def test_a_worked_example():
    record = {
        "m": lambda moment: 2 * moment.lexicons.mean() - 1,
        "agreed": lambda moment: moment.adoption == 1,
        "odd": lambda moment: moment.time if moment.time % 2 else math.nan,
    }
    result = scripted(record=record, burn_in=1)
    assert result.history.recorded["m"].tolist() == [-0.5, 0, 1, 0.5]
    assert result.recorded == {"m": 0.5, "agreed": 1 / 3, "odd": 2}
    assert list(result.means) == ["share_0", "share_1", "reward_per_play", "m", "agreed", "odd"]


def test_it_changes_nothing_in_the_run():
    def played(**options):
        env = small_lexicon_game()
        return train(env, MultipleQ(env), 0, limit=8, **options)

    plain = outcome(played())
    recorded = played(record={"kinds": lambda moment: len(np.unique(moment.lexicons, axis=0))})
    assert recorded.history.recorded["kinds"][0] > 1
    assert outcome(recorded)["history"] | {"recorded": {}} == plain["history"]


@pytest.mark.parametrize(
    ("record", "words"),
    [
        (len, "a function for each name"),
        ({"a b": len}, "one word"),
        ({"share_1": len}, "'share_1' needs another name"),
        ({"m": 3}, "'m' should be a function"),
        ({"m": lambda moment: None}, "'m' should be one number (got None at time 0)"),
        ({"m": lambda moment: moment.lexicons}, "'m' should be one number"),
    ],
)
def test_bad_input(record, words):
    with refused(words):
        scripted(record=record)
