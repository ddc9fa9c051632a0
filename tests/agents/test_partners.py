"""Tested agents among partners."""

import numpy as np
import pytest
from reference.support import refused

from conv_agents import GistQ, Learner, Mixed, RunContext, begin_run, train
from conv_agents.evaluation.policy_function import FixedPolicy
from conv_agents.partners import AmongPartners, TrainedApart
from conv_envs import NetworkCoordinationEnv

GAME = {"n_agents": 80, "mean_degree": 8, "n_actions": 4, "labels": "private", "initiator_share": 1}


class Listener:
    def reset(self):
        self.rewards = []

    def connected(self, edge_index):
        self.edges = edge_index

    def rewarded(self, rewards, played):
        self.rewards += rewards[played].tolist()

    def __call__(self, gists):
        return gists.argmax(axis=1)


def among(partners, policy, **settings):
    env = NetworkCoordinationEnv(**GAME | settings)
    players, moments = AmongPartners(env, FixedPolicy(env, policy, None), partners), []
    result = train(env, players, 0, limit=40, hold=0, play_on=True, watch=moments.append)
    return result, players.owner == 0, np.array([moment.lexicons[:, 0] for moment in moments])


def test_the_own_reward_is_that_of_the_tested_quarter():
    result, tested, _ = among("explorers", listener := Listener())
    own = result.agents()["reward"].to_numpy()[tested].mean()
    assert tested.sum() == 20
    assert result.learned["own_reward"] == pytest.approx(own, abs=1e-5)
    assert np.mean(listener.rewards) == pytest.approx(own, abs=1e-5)
    assert own > result.reward + 0.1


def test_a_graph_network_gets_only_the_edges_between_tested_agents():
    result, tested, _ = among("explorers", listener := Listener())
    between = [(i, j) for i, j in result.network.edges().tolist() if tested[i] and tested[j]]
    assert sorted(zip(*listener.edges, strict=True)) == sorted(between + [x[::-1] for x in between])


def test_explorers_hide_one_convention():
    _, tested, actions = among("explorers", Listener())
    shares = np.sort(np.bincount(actions[:, ~tested].ravel())) / actions[:, ~tested].size
    assert shares == pytest.approx([0.1875, 0.1875, 0.1875, 0.4375], abs=0.03)


def test_each_rival_community_keeps_its_action():
    _, tested, actions = among("rival-communities", Listener(), network="blocks", n_blocks=4)
    assert (actions == np.arange(80) // 20)[:, ~tested].all()
    with refused("network='blocks'"):
        among("rival-communities", Listener())


def test_partners_bring_their_training_into_their_own_labels():
    tables = {}
    for labels in "common", "private":
        env = NetworkCoordinationEnv(**GAME | {"labels": labels}, observe=())
        env.core.reset(0)
        begin_run(partners := TrainedApart(env), env.network, RunContext.of(env.core, 0))
        tables[labels] = partners.b[:, 0], partners.c[:, 0]
    (b, c), (own_b, own_c) = tables.values()
    assert len(set(b.argmax(axis=1))) > 1
    for agent, order in enumerate(env.core.labels.game_action):
        assert b[agent].any()
        assert np.array_equal(own_b[agent], b[agent, order])
        assert np.array_equal(own_c[agent], c[agent][np.ix_(order, order)])


def test_partners_play_the_same_whatever_the_tested_agents_observe():
    class First(Learner):
        def act(self, observation):
            return np.zeros(self.n_agents, int)

        def learn(self, *experience):
            pass

    rewards = set()
    for observe in (), ("gist",):
        env = NetworkCoordinationEnv(**GAME, observe=observe)
        result = train(env, AmongPartners(env, First(env), "trained-apart"), 0, limit=10)
        rewards.add(result.learned["own_reward"])
    assert len(rewards) == 1


def test_what_is_refused():
    env = NetworkCoordinationEnv(**GAME)
    with refused("explorers"):
        AmongPartners(env, GistQ(env), "explorer")
    with refused("not a mix"):
        AmongPartners(env, Mixed(env, [(GistQ(env), 0.5), (GistQ(env), 0.5)]), "explorers")
