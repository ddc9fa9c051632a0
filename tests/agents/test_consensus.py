import collections

import networkx as nx
import numpy as np
import pytest
from scipy import stats

from conv_agents import Consensus, GistQ, train
from conv_envs import LexiconGameEnv, NetworkCoordinationEnv

STAG_HUNT = [[4, 0], [3, 3]]


def coordination(**settings):
    return NetworkCoordinationEnv(observe=("values",), n_agents=100, mean_degree=10, **settings)


def test_scores_become_the_degree_weighted_mean_of_the_neighbourhood():
    env = NetworkCoordinationEnv(network=nx.path_graph(3), observe=("values",))
    learner = Consensus(env, seed=0)
    seen = env.core.reset(0)
    learner.reset(env.network)
    learner.scores[:, 0] = [[8, 0], [0, 2], [0, 4]]
    env.publish(learner.table())
    for _ in range(2):  # until what was published has been heard
        actions = learner.act(seen)
        after, rewards = env.core.step(actions)
        learner.learn(seen, actions, rewards, after)
        seen = after
    assert learner.act(seen)[[0, 2]].tolist() == [0, 1]
    np.testing.assert_allclose(learner.scores[:, 0], [[8 / 3, 4 / 3], [2, 2], [0, 8 / 3]], 1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_crosses_the_bridges_between_tight_communities(seed):
    env = LexiconGameEnv(network=nx.connected_caveman_graph(6, 15))
    result = train(env, Consensus(env), seed, limit=300)
    assert result.converged
    assert result.specificity == 1


def test_beats_gist_q_on_a_clustered_small_world():
    env = NetworkCoordinationEnv(network="small-world", rewire=0.1, observe=("gist", "values"))
    ours, theirs = (
        np.median([train(env, kind(env), seed, limit=100).t90 or 100 for seed in range(9)])
        for kind in (Consensus, GistQ)
    )
    assert ours < theirs / 2


def test_disconnected_groups_usually_end_on_different_lexicons():
    groups = nx.disjoint_union(nx.complete_graph(8), nx.complete_graph(8))
    env, alike = LexiconGameEnv(network=groups, n_concepts=4, n_words=4), 0
    for seed in range(48):
        learner = Consensus(env)
        train(env, learner, seed, limit=3, hold=0, play_on=True)
        one, other = (
            np.unique(learner.policy()[:8], axis=0),
            np.unique(learner.policy()[8:], axis=0),
        )
        assert len(one) == len(other) == 1
        alike += np.array_equal(one, other)
    assert alike <= 8  # chance gives 48 / 4! = 2


def test_no_lexicon_is_favoured():
    env = LexiconGameEnv(n_agents=12, mean_degree=4, n_concepts=3, n_words=3)
    winners = collections.Counter(
        train(env, Consensus(env), seed, limit=5, hold=1).convention for seed in range(300)
    )
    assert len(winners) == 6
    assert stats.chisquare(list(winners.values())).pvalue > 0.001


@pytest.mark.parametrize("choice", [0, 1])
def test_rewards_make_it_prefer_the_better_paid_convention(choice):
    env = coordination(payoffs=np.flip(STAG_HUNT) if choice else STAG_HUNT)
    winners = {
        patience: {train(env, Consensus(env, patience=patience), s).convention for s in range(12)}
        for patience in (3, None)
    }
    assert winners == {3: {(choice,)}, None: {(0,), (1,)}}


@pytest.mark.parametrize(
    "make",
    [coordination, lambda **late: LexiconGameEnv(n_agents=100, n_concepts=4, n_words=5, **late)],
)
def test_rewards_make_it_follow_a_committed_minority(make):
    env = make(committed_share=0.05, committed_from="convention")
    result = train(env, Consensus(env), seed=0, limit=1000)
    assert result.t_takeover is not None
    assert result.convention == env.core.commitment.choice
    assert train(env, Consensus(env, patience=None), seed=0, limit=200).t_takeover is None


@pytest.mark.parametrize("noise", [0.5, 2.0])
def test_noise_alone_does_not_unsettle_a_convention(noise):
    env = LexiconGameEnv(n_agents=100, noise=noise)
    result = train(env, Consensus(env), seed=0, limit=300, play_on=True)
    assert result.history.adoption[30:].min() == 1


def test_the_boldest_confidences_stay_finite_around_a_hub():
    env = LexiconGameEnv(network=nx.star_graph(2000), n_concepts=2, n_words=2)
    learner = Consensus(env, spread=1000)
    train(env, learner, seed=0, limit=2, hold=0)
    assert np.isfinite(learner.scores).all()


def test_fewer_words_than_concepts_are_all_used():
    env = LexiconGameEnv(n_agents=30, mean_degree=6, n_concepts=4, n_words=2, homonyms=True)
    assert train(env, Consensus(env), seed=0, limit=100).specificity == 0.5


def test_silent_neighbours_do_not_drain_a_lexicon_away():
    env = LexiconGameEnv(n_agents=60, n_concepts=3, n_words=3, committed_share=0.5)
    result = train(env, Consensus(env, patience=None), seed=0, limit=200, play_on=True)
    assert result.history.adoption[10:].min() == 1
