"""`Result.choices()` has a row for each play, as PettingZoo's API shows it."""

import networkx as nx
import polars as pl
import pytest
from pettingzoo.utils import BaseParallelWrapper
from reference.support import refused

from baselines.q_learning import QLearning
from conv_agents import train
from conv_envs import GameEnv

RING = nx.cycle_graph("abcdefg")


class Minutes(BaseParallelWrapper):
    """Lists (round, agent, partner, choice) for each play."""

    def reset(self, seed=None, options=None):
        seen, self.infos = super().reset(seed, options)
        self.rows, self.round = [], 0
        return seen, self.infos

    def step(self, actions):
        before, (*outcome, self.infos) = self.infos, super().step(actions)
        self.round += 1
        for label, agent in zip(RING, self.possible_agents, strict=True):
            if self.infos[agent]["played"]:
                partner = [*RING][before[agent]["meets"]]
                self.rows.append((self.round, label, partner, str(actions[agent])))
        return *outcome, self.infos


@pytest.mark.parametrize("schedule", ["sequential", "matching"])
def test_the_rows_are_the_meetings(schedule):
    env = Minutes(GameEnv("pairwise", network=RING, n_actions=3, schedule=schedule))
    choices = train(env, QLearning(env), 4, limit=6, play_on=True, keep_choices=True).choices()
    assert choices.columns == ["group", "round", "agent", "partner", "choice", "committed"]
    assert choices.select("round", "agent", "partner", "choice").rows() == env.rows
    assert choices["group"].unique().to_list() == ["4"]


def test_committed_agents_are_marked_once_they_begin_and_private_labels_are_translated():
    settings = {"committed_agents": ["a"], "committed_choice": 2, "committed_from": 3}
    settings |= {"initiator_share": 1}  # so that all play in every step
    env = GameEnv("coordination", network=RING, n_actions=3, labels="private", **settings)
    result = train(env, QLearning(env), 0, limit=5, play_on=True, keep_choices=True)
    marked = result.choices().filter("committed")
    assert marked["round"].min() == 4
    assert marked.select("agent", "choice", "partner").unique().rows() == [("a", "2", None)]
    last = result.choices().filter(pl.col("round") == pl.col("round").max())
    used = dict(zip(RING, env.core.conventions()[:, 0].astype(str), strict=True))
    assert all(used[agent] == choice for agent, choice in last.select("agent", "choice").rows())


def test_a_game_with_several_concepts_says_which_each_choice_was_for():
    env = GameEnv("pairwise", network=RING, roles=True)
    choices = train(env, QLearning(env), 0, limit=4, keep_choices=True).choices()
    assert choices.group_by("round").agg(pl.mean("concept"))["concept"].unique().to_list() == [0.5]


def test_a_result_without_them_says_how_to_keep_them():
    env = GameEnv("pairwise", network=RING)
    with refused("keep_choices=True"):
        train(env, QLearning(env), 0, limit=2).choices()
