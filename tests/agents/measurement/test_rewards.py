"""Rewards in a result are those that the game paid, as a plain loop adds them up."""

import numpy as np
import pytest
from pettingzoo.utils import BaseParallelWrapper

from baselines.q_learning import QLearning
from conv_agents import Recorder, train
from conv_envs import GameEnv

STAG_HUNT = [[4, 0], [3, 3]]


class Ledger(BaseParallelWrapper):
    """Lists (unit, agent, reward) for each play, and then pays the learner something else."""

    def reset(self, seed=None, options=None):
        self.plays = []
        return super().reset(seed, options)

    def step(self, actions):
        unit = self.unwrapped.core.time
        seen, rewards, *rest, infos = super().step(actions)
        for i, agent in enumerate(self.possible_agents):
            self.plays += [(unit, i, rewards[agent])] if infos[agent]["played"] else []
        return seen, {agent: reward + 100 for agent, reward in rewards.items()}, *rest, infos


@pytest.mark.parametrize(
    ("game", "settings"),
    [
        ("coordination", {"payoffs": STAG_HUNT, "initiator_share": 0.3}),
        ("coordination", {"payoffs": STAG_HUNT, "updating": "asynchronous"}),
        ("pairwise", {"payoffs": STAG_HUNT, "schedule": "sequential"}),
        ("lexicon", {"n_concepts": 2, "n_words": 3, "committed_share": 0.2, "committed_from": 0}),
    ],
)
def test_the_means_are_those_of_the_plays_after_the_burn_in(game, settings):
    env = Ledger(GameEnv(game, n_agents=12, mean_degree=4, **settings))
    result = train(env, QLearning(env), 1, limit=9, play_on=True, burn_in=3)
    unit, agent, reward = np.array(env.plays).T
    series = [reward[unit == t].mean() for t in range(len(result.history.time))]
    np.testing.assert_allclose(result.history.reward, series)
    assert result.reward == pytest.approx(np.mean(series[3:]))
    own = [reward[(agent == i) & (unit >= 3)] for i in range(12)]
    expected = [pytest.approx(x.mean()) if len(x) else None for x in own]
    assert result.agents()["reward"].to_list() == expected
    assert len({*series}) > 1


def test_a_newcomer_has_none_of_its_predecessors_rewards():
    env = GameEnv("pairwise", n_agents=30, mean_degree=4, payoffs=STAG_HUNT, turnover=0.1)
    result = train(env, QLearning(env), 2, limit=12, play_on=True, keep_choices=True)
    plays = {row[1:3]: row[3:5] for row in result.choices().iter_rows()}
    agents = result.agents().select("label", "arrived_at", "reward").rows()
    for label, arrived_at, reward in agents:
        since = round_of(env, result, arrived_at)
        own = [(k, *x) for (k, i), x in plays.items() if i == str(label) and k > since]
        paid = [STAG_HUNT[int(mine)][int(plays[k, other][1])] for k, other, mine in own]
        assert reward == (pytest.approx(np.mean(paid)) if paid else None)
    assert sum(arrived_at > 0 for _, arrived_at, _ in agents) > 10


def round_of(env, result, time):
    """The step with which so many units had been played."""
    plays = result.choices()["round"].value_counts().sort("round")
    ends = np.searchsorted(plays["count"].cum_sum(), time * env.core.plays_per_unit)
    return plays["round"][int(ends)] if time else 0


def test_a_recorder_gives_each_world_of_a_batch_its_own_rewards():
    batch = Recorder(GameEnv("coordination", n_agents=10, mean_degree=4).batched(3), hold=1)
    batch.reset(seed=0)
    rng, paid = np.random.default_rng(0), []
    for _ in range(5):
        seen, rewards = batch.step(rng.integers(2, size=(3, 10)))
        paid.append(np.where(seen.played, rewards, np.nan))
    for w, result in enumerate(batch.finish()):
        np.testing.assert_allclose(result.history.reward, np.nanmean(paid, axis=2)[:, w], 1e-6)
