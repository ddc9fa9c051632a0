"""A learner's probabilities are those of its `act`, or it has none."""

import cloudpickle
import numpy as np
import pytest
from reference.learners import BUNDLED, OnlyActs

from baselines.hcr import HighestCumulativeReward
from baselines.q_learning import QLearning
from conv_agents import (
    Agent,
    AgentTable,
    Learner,
    LearnerWrapper,
    Mixed,
    RunContext,
    Seen,
    TeacherStudent,
    as_learner,
    begin_run,
    check_learner,
    load_learner,
    rule,
    train,
)
from conv_agents.compiled import program
from conv_agents.contract.checks import CHECKS
from conv_agents.protocol.probabilities import (
    NoProbabilities,
    checked_probabilities,
    has_probabilities,
)
from conv_envs import InputError, NetworkCoordinationEnv, PairwiseGameEnv

STATED = np.array([0.5, 0.0, 0.125, 0.375])


def game(n_agents=24):
    return NetworkCoordinationEnv(n_agents=n_agents, mean_degree=4, n_actions=4)


def begun(learner, env):
    observation = env.core.reset(0)
    begin_run(learner, env.network, RunContext.of(env.core, 0))
    return learner, observation


class Fixed(Learner):
    stated = STATED

    def probabilities(self, observation):
        return np.tile(self.stated, (self.n_agents, 1))

    def learn(self, *experience):
        pass


class OneFixed(Agent):
    stated = STATED

    def reset(self):
        pass

    def probabilities(self, observation):
        return self.stated.tolist()

    def learn(self, *experience):
        pass


@pytest.mark.parametrize("kind", [Fixed, as_learner(OneFixed)])
def test_act_draws_from_them_if_it_is_not_written(kind):
    learner, seen = begun(kind(env := game(2000)), env)
    assert (checked_probabilities(learner, seen) == STATED).all()
    assert np.bincount(learner.act(seen)) / 2000 == pytest.approx(STATED, abs=0.04)
    assert 1 not in learner.act(seen)


@pytest.mark.parametrize("base", [Fixed, OneFixed])
@pytest.mark.parametrize(
    "stated", [[0.5, 0.5, 0.5, 0], [1.5, -0.5, 0, 0], [np.nan, 1, 0, 0], [0.5, 0.5]]
)
def test_nothing_is_drawn_from_what_are_no_chances(base, stated):
    kind = as_learner(type("Faulty", (base,), {"stated": np.array(stated)}))
    with pytest.raises(InputError, match=r"Faulty.probabilities\(\) should give"):
        train(env := game(), kind(env), seed=0)


def test_a_class_that_writes_neither_is_refused():
    with pytest.raises(InputError, match="needs these methods: act"):
        as_learner(type("Mute", (Learner,), {"learn": Fixed.learn}))


def test_a_rule_needs_its_decorator():
    with pytest.raises(InputError, match="add @rule"):
        type("Unmarked", (Fixed,), {"probabilities": lambda self, i, seen, chances: None})


def test_the_nearest_class_that_writes_either_decides():
    class Greedy(QLearning):
        def act(self, observation):
            return super().probabilities(observation).argmax(axis=1)

    class Commonest(Fixed):
        def act(self, observation):
            return self.probabilities(observation).argmax(axis=1)

    class Last(Greedy):
        def probabilities(self, observation):
            return np.eye(4)[np.full(self.n_agents, 3)]

    for kind, action in (Greedy, 0), (Commonest, 0), (Last, 3):
        for same in kind, cloudpickle.loads(cloudpickle.dumps(kind)):
            learner, seen = begun(same(env := game()), env)
            assert (learner.act(seen) == action).all()
            assert has_probabilities(same) == (kind is Last)
    with pytest.raises(NoProbabilities, match="Greedy doesn't state"):
        Greedy(env).probabilities(seen)
    with pytest.raises(NoProbabilities, match="Commonest doesn't state"):
        checked_probabilities(Commonest(env), seen)


def test_they_may_come_from_a_mixin():
    mixin = type("Mixin", (), {"stated": STATED, "probabilities": Fixed.probabilities})
    kind = type("Child", (type("Parent", (mixin, QLearning), {}),), {})
    learner, seen = begun(kind(env := game(200)), env)
    assert (checked_probabilities(learner, seen) == STATED).all()
    assert {*learner.act(seen)} == {0, 2, 3}


def test_the_name_may_be_given_to_something_else():
    table = type("Table", (QLearning,), {"probabilities": AgentTable("n_actions")})
    helper = type("Helper", (QLearning,), {"probabilities": lambda self: self.q})
    for kind in table, helper:
        assert kind.act is QLearning.act
        assert not has_probabilities(kind)


def test_wrappers_and_mixes_pass_them_on():
    env = game()
    parts = [LearnerWrapper(Fixed(env, agents=range(10))), QLearning(env, agents=range(10, 24))]
    mix, seen = begun(LearnerWrapper(Mixed(env, parts)), env)
    assert mix.probabilities(seen).tolist() == [[*STATED]] * 10 + [[0.25] * 4] * 14
    frozen, seen = begun(begun(Fixed(env), env)[0].frozen(), env)  # which has no policy
    assert (frozen.probabilities(seen) == STATED).all()


class Contrary(LearnerWrapper):
    def act(self, observation):
        return 3 - self.learner.act(observation)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda env: TeacherStudent(QLearning(env), env), "TeacherStudent doesn't"),
        (lambda env: begun(QLearning(env), env)[0].frozen(), "a frozen QLearning plays its policy"),
        (lambda env: LearnerWrapper(Contrary(Fixed(env))), "Contrary doesn't"),
        (lambda env: Mixed(env, [(Fixed(env), 0.5), (OnlyActs(env), 0.5)]), "OnlyActs doesn't"),
    ],
)
def test_what_changes_the_choice_refuses(build, message):
    learner, seen = begun(build(env := game()), env)
    with pytest.raises(NoProbabilities, match=message):
        learner.probabilities(seen)


def test_a_rule_can_be_called_for_one_agent():
    learner, seen = begun(HighestCumulativeReward(env := game()), env)
    learner.habit[5], chances = 2, np.zeros(4)
    learner.probabilities(5, Seen(mask=np.array([1, 1, 0, 0], np.int8)), chances)
    assert chances.tolist() == [0.5, 0.5, 0, 0]
    assert learner.probabilities(seen)[5].tolist() == [0, 0, 1, 0]


def test_only_one_bundled_class_has_none():
    assert [name for name in BUNDLED if not has_probabilities(BUNDLED[name])] == ["collective"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("best-response", {"epsilon": 0.3}),
        ("logit", {"epsilon": 0.3, "temperature": 0.0}),
        ("logit", {"temperature": 2.0}),
        ("wolf-phc", {"epsilon": 0.4, "delta_lose": 0.5}),
    ],
)
def test_they_hold_for_other_parameters(name, parameters):
    assert check_learner(BUNDLED[name], parameters, skip=CHECKS.keys() - {"probabilities"})


@pytest.mark.parametrize("name", ["logit", "majority", "voter"])
def test_a_start_that_is_played_first_is_certain(name):
    env = game()
    seen, learner = env.core.reset(0), BUNDLED[name](env)
    learner.reset(env.network)
    learner.start_from(np.full((24, 1), 2, np.int32))
    assert (learner.probabilities(seen)[:, 2] == 1).all()
    assert (learner.act(seen) == 2).all()
    assert (learner.probabilities(seen)[:, 2] < 1).any()


class Urn(Learner):
    needs, games = ("partner",), ("pairwise",)
    balls = AgentTable("n_actions", begin=1, dtype=np.float64)

    @rule
    def probabilities(self, i, seen, chances):
        for action in range(len(chances)):
            chances[action] += self.balls[i, action] / self.balls[i].sum()

    @rule
    def learn(self, i, step, bits):
        self.balls[i, step.next.partner_action] += 1


class PlainUrn(Urn):
    def probabilities(self, observation):
        return self.balls / self.balls.sum(axis=1, keepdims=True)


@pytest.mark.slow
def test_a_rule_alone_reaches_the_compiled_loop_and_plays_as_plain_python(
    monkeypatch, caplog, tmp_path
):
    monkeypatch.setitem(program.PATIENCE, "user's", 0)
    caplog.set_level("INFO", "conv_agents")
    env = PairwiseGameEnv(n_agents=20, mean_degree=4, n_actions=3, schedule="sequential")
    compiled, plain = Urn(env), PlainUrn(env)
    for learner in compiled, plain:
        train(env, learner, seed=0, limit=30, play_on=True)
    assert "the compiled loop of Urn" in caplog.text
    assert "PlainUrn" not in caplog.text
    assert compiled.balls.sum() > 600
    assert (compiled.balls == plain.balls).all()
    assert "_drawn_from" not in compiled.state_dict()
    compiled.save(tmp_path / "urn.npz")
    assert (load_learner(tmp_path / "urn.npz", env, Urn).balls == compiled.balls).all()
    assert check_learner(Urn)

    compiled.balls[:, 0] = -1
    with pytest.raises(InputError, match="sum to 1"):
        compiled.act(env.core.reset(0))
