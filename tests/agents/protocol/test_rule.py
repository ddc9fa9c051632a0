"""`@rule`, as a user writes it: in a file, or in a notebook that has none."""

from types import ModuleType

import cloudpickle
import numpy as np
import pytest
from numba.core import event
from reference.support import outcome, refused, small_lexicon_game, start

from baselines.q_learning import QLearning
from conv_agents import Learner, ValueLearner, best, check_learner, rule, train
from conv_envs import NetworkCoordinationEnv, jit
from conv_envs.rng import uniform

CELL = """
import numpy as np
from conv_agents import AgentTable, ValueLearner, rule

class Mine(ValueLearner):
    q = AgentTable("n_concepts", "n_actions", dtype=np.float64)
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
    with pytest.raises(IndexError, match=r"Overreaches\.policy"):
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


def acting(body, **names):
    namespace = {"__name__": "__main__", "QLearning": QLearning, "rule": rule, "best": best} | names
    exec(f"class Mine(QLearning):\n @rule\n def act(self, i, seen, bits):\n  {body}", namespace)
    return namespace


def first_actions(kind):
    env = NetworkCoordinationEnv(n_agents=40, mean_degree=6, n_actions=3, observe=())
    learner = kind(env)
    env.core.step(learner.act(start(env, learner)))
    return {*env.core.conventions().flat}


def test_a_rule_follows_the_global_values_that_it_reads():
    config, table = ModuleType("config"), np.array([0])
    config.more = 0
    notebook = acting("return FIRST + TABLE[0] + config.more", FIRST=0, TABLE=table, config=config)
    assert first_actions(notebook["Mine"]) == {0}
    notebook["FIRST"] = 1
    assert first_actions(notebook["Mine"]) == {1}
    table[0] = 1
    assert first_actions(notebook["Mine"]) == {2}
    config.more = -2
    assert first_actions(notebook["Mine"]) == {0}


def test_a_class_that_is_sent_again_is_not_compiled_again():
    first_actions(acting("return best(self.q[i, 0], seen.mask, bits)")["Mine"])
    with event.install_recorder("numba:compile") as compilations:
        first_actions(acting("return best(self.q[i, 0], seen.mask, bits)")["Mine"])
        assert not compilations.buffer
        first_actions(acting("return 2")["Mine"])
    assert compilations.buffer


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return 0.9", ["Mine.act", "whole number"]),
        ("return 2**32", ["action", "from 0 to 2"]),
        ("self.epsilon *= 0.9", ["Mine.act", "assign to self.epsilon"]),
        ("return plain(i)", ["Mine.act", "plain", "@numba.njit", "line 4"]),
        ("return seen.gists[0]", ["Mine.act", "'gists' of type Seen ("]),
        ("return bits.random() < 0.5", ["Mine.act", "uniform(bits)"]),
        ("return best(seen.gist, None, bits)", ["Mine.act", "`needs`"]),
    ],
)
def test_a_mistake_in_a_rule_is_named(body, words):
    with refused(*words):
        first_actions(acting(body, plain=lambda i: 0)["Mine"])


def test_a_rule_with_other_arguments_is_refused():
    def act(self, i, seen):
        return 0

    with refused("(self, i, seen, bits)"):
        rule(act)


def test_a_method_for_one_agent_needs_the_decorator():
    with refused("Forgetful.learn", "@rule"):

        class Forgetful(ValueLearner):
            def learn(self, i, step, bits):
                pass
