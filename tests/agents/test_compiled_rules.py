"""`@rule`, as a user writes it: in a file, or in a notebook that has none."""

import cloudpickle
import numpy as np
import pytest
from reference.support import outcome, refused, small_lexicon_game, start

from baselines.q_learning import QLearning
from conv_agents import Learner, ValueLearner, check_learner, rule, train
from conv_envs import NetworkCoordinationEnv, jit
from conv_envs.rng import uniform

CELL = """
import numpy as np
from conv_agents import ValueLearner, rule

class Mine(ValueLearner):
    precision = np.float64
    alpha: float = 0.5

    @rule
    def learn(self, i, step, bits):
        q = self.q[i, step.seen.concept]
        q[step.action] += self.alpha * ({target} - q[step.action])
"""


def typed_in_a_notebook(target):
    namespace = {"__name__": "__main__"}
    exec(compile(CELL.format(target=target), "<ipython-input-1>", "exec"), namespace)
    return namespace["Mine"]


def run(kind):
    env = NetworkCoordinationEnv(n_agents=40, mean_degree=6)
    learner = kind(env)
    return outcome(train(env, learner, seed=0, limit=30)), learner.q


def test_a_rule_typed_in_a_notebook_is_the_bundled_one_and_can_be_retyped_and_sent():
    mine = typed_in_a_notebook("step.reward")
    expected, q = run(QLearning)
    assert run(mine)[0] == expected
    assert np.array_equal(run(cloudpickle.loads(cloudpickle.dumps(mine)))[1], q)
    assert np.array_equal(run(typed_in_a_notebook("2 * step.reward"))[1], 2 * q)


class Softmax(ValueLearner):
    """It makes arrays, and reads a private attribute."""

    games = ("lexicon",)

    def reset(self, network):
        super().reset(network)
        self._warmth = 0.1

    @rule
    def act(self, i, seen, bits):
        weights = np.exp(self.q[i, seen.concept] / self._warmth) * seen.mask
        return np.searchsorted(weights.cumsum(), uniform(bits) * weights.sum(), side="right")

    @rule
    def learn(self, i, step, bits):
        self.q[i, step.seen.concept, step.action] = step.reward


def test_a_rule_may_use_numpy_and_keeps_the_contract_with_any_number_of_threads(monkeypatch):
    check_learner(Softmax, skip=["routes", "mixing", "advice", "observations"])
    monkeypatch.setattr(jit.threading, "MIN_AGENTS_FOR_THREADS", 1)
    env, runs = small_lexicon_game(observe=()), []
    for threads in (1, 3):
        monkeypatch.setattr(jit.threading, "_threads", threads)
        runs.append(outcome(train(env, Softmax(env), seed=0, limit=3)))
    assert runs[0] == runs[1]


def test_a_rule_sees_a_parameter_that_was_changed_in_mid_run():
    env = NetworkCoordinationEnv(n_agents=40, mean_degree=6)
    learner = QLearning(env, epsilon=0)
    seen = start(env, learner)
    learner.q[..., 0] = 1
    assert not learner.act(seen).any()
    learner.epsilon = 1.0
    assert learner.act(seen).any()


def test_an_index_past_a_table_is_an_error():
    class Overreaches(QLearning):
        @rule
        def policy(self, i, concept, bits):
            return int(self.q[i + 1, concept, 0])

    env = NetworkCoordinationEnv(n_agents=40, mean_degree=6)
    with pytest.raises(IndexError):
        train(env, Overreaches(env), seed=0)


def test_what_cannot_be_compiled_is_named():
    class Draws(QLearning):
        @rule
        def act(self, i, seen, bits):
            return self.rng.integers(0, 2)

    env = NetworkCoordinationEnv(n_agents=40, mean_degree=6)
    with refused("Draws.act", "self.rng", "Generator"):
        train(env, Draws(env), seed=0)
    with refused("act, learn or policy"):
        rule(Learner.table)
