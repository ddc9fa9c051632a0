"""The recency logit, held to a worked example and to a plain version."""

import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import meetings
from reference.support import showing, start
from scipy import stats

from baselines.recency_logit import RecencyLogit
from conv_agents import train
from conv_envs import InputError, PairwiseGameEnv


class Listeners:
    """Agents who all have the same plays, in which None is silence."""

    def __init__(self, n_actions, plays, n_agents=2, **parameters):
        env = PairwiseGameEnv(network="complete", n_agents=n_agents, n_actions=n_actions)
        self.learner = RecencyLogit(env, **parameters)
        self.seen = showing(start(env, self.learner), played=True)
        self.play(plays)

    def play(self, plays):
        n_agents = self.learner.n_agents
        for play in plays:
            said, heard = (np.full(n_agents, -1 if x is None else x, np.int32) for x in play)
            after = self.seen._replace(partner_action=heard)
            self.learner.learn(self.seen, said, np.zeros(n_agents, np.float32), after)

    def allowing(self, names):
        mask = np.zeros(self.seen.mask.shape, np.int8)
        mask[:, names] = 1
        return self.seen._replace(mask=mask)


def test_a_worked_example():
    agents = Listeners(5, [(0, 1), (1, 1)])
    of_0 = math.exp(1.801 * 0.668)
    of_1 = math.exp(2.041 * 1.668 + 1.801 - 1.343 + 0.050)
    weights = np.array([of_0, of_1, *[math.exp(1.848) / 3] * 3])
    assert agents.learner.probabilities(agents.seen)[0] == pytest.approx(weights / weights.sum())
    assert agents.learner.policy().tolist() == [[1], [1]]


NAME = st.none() | st.integers(0, 39)


@settings(max_examples=40)
@given(
    st.lists(st.tuples(NAME, NAME), max_size=50),
    st.sets(st.integers(0, 39), min_size=1).map(sorted),
    st.sampled_from(
        [
            {},
            {"decay": 0.0},
            {"decay": 0.1, "heard_weight": -2.0},
            {"decay": 1.0, "said_weight": -3.0},
        ]
    ),
)
def test_its_chances_are_the_plain_models(plays, allowed, parameters):
    plain = meetings.RecencyLogit(**parameters)
    # An earlier holder of the place knew every name, and must leave no trace.
    agents = Listeners(40, [(name, name + 20) for name in range(20)], **parameters)
    agents.learner.forget(np.arange(2))
    agents.play(plays)
    for play in plays:
        plain.learn(0, 0, True, *play, 0)
    chances = agents.learner.probabilities(agents.allowing(allowed))[1]
    assert chances[allowed] == pytest.approx(plain.chances(0, allowed))
    assert chances.sum() == pytest.approx(1)
    if known := plain.utilities(0):
        assert known[agents.learner.policy()[1, 0]] == pytest.approx(max(known.values()), abs=1e-6)


@pytest.mark.parametrize("allowed", [range(40), range(22), range(3, 20), [38, 39]])
def test_it_acts_by_its_chances_also_where_new_names_are_few_or_barred(allowed):
    plays = [(name, name + 10) for name in range(10)] + [(9, 18)] * 3
    agents = Listeners(40, plays, n_agents=2000, decay=0.05, new_name_utility=3)
    seen = agents.allowing(allowed)
    counts = np.bincount(agents.learner.act(seen), minlength=40)[allowed]
    expected = 2000 * agents.learner.probabilities(seen)[0, allowed]
    assert counts.sum() == 2000
    assert stats.chisquare(counts, expected).pvalue > 1e-3


def test_large_utilities_do_not_overflow():
    agents = Listeners(3, [(0, 1)] * 3, heard_weight=1000.0, new_name_utility=-1000)
    assert agents.learner.probabilities(agents.seen)[0].tolist() == [0, 1, 0]
    assert agents.learner.act(agents.seen).tolist() == [1, 1]


def test_a_small_group_agrees_on_a_name_unless_nobody_listens():
    env = PairwiseGameEnv(network="complete", n_agents=12, n_actions=10**6)
    assert train(env, RecencyLogit(env), seed=0, limit=200, hold=10).converged
    deaf = RecencyLogit(env, heard_weight=0)
    assert not train(env, deaf, seed=0, limit=200, hold=10).converged


def test_memory_follows_the_names_known():
    env = PairwiseGameEnv(network="ring", n_agents=500, mean_degree=4, n_actions=10**9)
    train(env, RecencyLogit(env), seed=0, limit=2)  # compiles
    tracemalloc.start()
    train(env, learner := RecencyLogit(env), seed=0, limit=30)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert learner.known.size.min() > 1
    assert peak < 10e6


def test_roles_are_refused():
    with pytest.raises(InputError, match="roles=False"):
        RecencyLogit(PairwiseGameEnv(roles=True))
