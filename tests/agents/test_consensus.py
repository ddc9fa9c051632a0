import collections

import networkx as nx
import numpy as np
import pytest
from scipy import stats

from baselines.q_learning import QLearning
from conv_agents import Consensus, GistQ, Mixed, check_learner, train
from conv_agents.disappointment import Disappointment
from conv_envs import LexiconGameEnv, Network, NetworkCoordinationEnv

STAG_HUNT = [[4, 0], [3, 3]]


def coordination(**settings):
    return NetworkCoordinationEnv(observe=("values",), n_agents=100, mean_degree=10, **settings)


def small_lexicon(**settings):
    return LexiconGameEnv(**{"n_agents": 100, "n_concepts": 4, "n_words": 5} | settings)


def play_round(env, learner, seen):
    actions = learner.act(seen)
    after, rewards = env.core.step(actions)
    learner.learn(seen, actions, rewards, after)
    env.publish(learner.table())
    return after


def test_scores_become_the_degree_weighted_mean_of_the_neighbourhood():
    env = NetworkCoordinationEnv(network=nx.path_graph(3), observe=("values",))
    learner = Consensus(env, seed=0)
    seen = env.core.reset(0)
    learner.reset(env.network)
    learner.scores[:, 0] = [[8, 0], [0, 2], [0, 4]]
    env.publish(learner.table())
    for _ in range(2):  # until what was published has been heard
        seen = play_round(env, learner, seen)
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


@pytest.mark.parametrize("make", [coordination, small_lexicon])
def test_only_rewards_make_it_follow_a_committed_minority(make):
    env = make(committed_share=0.05, committed_from="convention")
    result = train(env, Consensus(env, patience=3), seed=0, limit=1000)
    assert result.t_takeover is not None
    assert result.convention == env.core.commitment.choice
    assert train(env, Consensus(env), seed=0, limit=200).switches == 0


@pytest.mark.parametrize("noise", [0.5, 2.0])
def test_noise_alone_does_not_unsettle_a_convention(noise):
    env = LexiconGameEnv(n_agents=100, noise=noise)

    def least_adoption(**parameters):
        learner = Consensus(env, patience=3, **parameters)
        return train(env, learner, seed=0, limit=150, play_on=True).history.adoption[30:].min()

    assert least_adoption() == 1
    assert least_adoption(tolerance=noise) < 1


def test_each_agent_estimates_the_noise_from_its_own_rewards_despite_failures():
    learner, rng = Consensus(LexiconGameEnv(network=nx.path_graph(3))), np.random.default_rng(0)
    learner.reset(Network.from_networkx(nx.path_graph(3)))
    disappointment = Disappointment(learner, patience=3, aspiration=1.0, tolerance=None)
    deviations = np.array([0, 0.1, 0.7])
    for payoff in rng.choice([1, -1], 3000, p=[0.7, 0.3]):
        disappointment.adapt(rng.normal(payoff, deviations), np.ones(3, bool))
    np.testing.assert_allclose(disappointment.noise(), deviations, rtol=0.1)


def test_the_games_own_noise_setting_is_not_read():
    env = small_lexicon()
    told_otherwise = Consensus(small_lexicon(noise=0), patience=3)
    one, other = (
        train(env, learner, seed=0, limit=60, play_on=True).history.efficacy
        for learner in (Consensus(env, patience=3), told_otherwise)
    )
    np.testing.assert_array_equal(one, other)


def test_the_contract_holds_with_patience_and_across_periods():
    for patience in (None, 1):
        check_learner(Consensus, {"patience": patience, "period": 2})


@pytest.mark.parametrize(
    ("env", "limit"),
    [
        (NetworkCoordinationEnv(observe=("values",)), 1000),
        (NetworkCoordinationEnv(observe=("values",), mode="multilateral"), 1000),
        (small_lexicon(), 100),
    ],
    ids=["bilateral", "multilateral", "lexicon"],
)
def test_keeps_its_convention_beside_explorers(env, limit):
    def changes_of_leader(**parameters):
        learner = Mixed(env, [(Consensus(env, **parameters), 0.95), (QLearning(env), 0.05)])
        return train(env, learner, seed=0, limit=limit, hold=2, play_on=True).switches

    assert changes_of_leader() == 0
    assert changes_of_leader(patience=3) > 1


@pytest.mark.parametrize("make", [coordination, small_lexicon])
def test_newcomers_who_know_nothing_learn_the_convention(make):
    env, rng = make(), np.random.default_rng(0)
    learner = Consensus(env, period=5)
    convention = train(env, learner, seed=0, limit=50, hold=1, play_on=True).convention
    seen = env.core.reset(0)
    for _ in range(4000):  # long enough for their zeros to drain the scores
        learner.scores[rng.integers(100, size=3)] = 0
        seen = play_round(env, learner, seen)
    for _ in range(20):
        seen = play_round(env, learner, seen)
    assert (learner.policy() == convention).all()


def test_insisting_spreads_no_guess_and_spares_agents_who_are_sure():
    env = LexiconGameEnv(network=nx.path_graph(2), n_concepts=2, n_words=3)
    learner = Consensus(env, seed=0, period=1, spread=0)
    seen = env.core.reset(0)
    learner.reset(env.network)
    torn, sure = [[2e-34, 1e-34, 0], [0, 0, 0]], [[2e-34, 1e-36, 0], [0, 0, 2e-34]]
    learner.scores[:] = torn, sure
    for _ in range(2):
        seen = play_round(env, learner, seen)
    np.testing.assert_allclose(learner.scores, [[[1e-30, 1e-34, 0], [0, 0, 0]], sure], 1e-6)


def test_insisting_shortens_close_races():
    env = NetworkCoordinationEnv(network=nx.barbell_graph(100, 0), observe=("values",))

    def converged(period):
        learner = Consensus(env, period=period)
        return sum(train(env, learner, seed, limit=200, hold=1).converged for seed in range(100))

    assert converged(period=40) > converged(period=10_000) + 5


@pytest.mark.parametrize(
    "graph",
    [nx.watts_strogatz_graph(500, 20, 0), nx.grid_2d_graph(22, 22), nx.grid_2d_graph(22, 22, True)],
    ids=["ring", "grid", "torus"],
)
def test_converges_on_rings_and_lattices(graph):
    env = NetworkCoordinationEnv(network=graph, observe=("values",))
    assert all(train(env, Consensus(env), seed, limit=1000).converged for seed in range(15))


def test_the_boldest_confidences_stay_finite_around_a_hub():
    env = LexiconGameEnv(network=nx.star_graph(2000), n_concepts=2, n_words=2)
    learner = Consensus(env, spread=1000)
    train(env, learner, seed=0, limit=2, hold=0)
    assert np.isfinite(learner.scores).all()


@pytest.mark.parametrize("homonyms", [False, True])
@pytest.mark.parametrize("n_words", [2, 9])
def test_fewer_words_than_concepts_are_all_used(n_words, homonyms):
    env = LexiconGameEnv(n_agents=100, n_words=n_words, homonyms=homonyms)
    for seed in range(4):
        result = train(env, Consensus(env), seed, limit=10)
        assert result.converged
        assert result.specificity == n_words / 10


def test_silent_neighbours_do_not_drain_a_lexicon_away():
    env = LexiconGameEnv(n_agents=60, n_concepts=3, n_words=3, committed_share=0.5)
    result = train(env, Consensus(env), seed=0, limit=200, play_on=True)
    assert result.history.adoption[10:].min() == 1
