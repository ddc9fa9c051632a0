"""Every registered learner keeps the contract, and every check can fail."""

import pickle
import random
import threading

import numpy as np
import pytest
from reference.learners import BUNDLED, LIVELY, case, games_of

from baselines.q_learning import QLearning
from conv_agents import (
    Agent,
    ContractError,
    GistQ,
    Learner,
    Mixed,
    MultipleQ,
    MultipleR,
    TeacherStudent,
    check_learner,
    rule,
)
from conv_agents.contract.checks import CHECKS
from conv_agents.protocol.choice_probabilities import population_chances
from conv_agents.protocol.declarations import game_of
from conv_envs import InputError
from conv_envs.game.registry import game_names


def everything(games):
    return {(game, check) for game in games for check in CHECKS}


@pytest.mark.parametrize("name", [*map(case, BUNDLED)])  # torch's are checked with it
def test_registered_learner(name):
    learner, games = BUNDLED[name], games_of(name)
    lively = {key: LIVELY[key] for key in LIVELY.keys() & learner.defaults(games[0])}
    assert {*check_learner(learner, lively)} == everything(games)


@pytest.mark.parametrize(
    "build",
    [
        lambda env: TeacherStudent(MultipleQ(env), env),
        lambda env: TeacherStudent(MultipleR(env), env),
        lambda env: Mixed(env, [(MultipleQ(env), 0.5), (GistQ(env), 0.5)]),
    ],
    ids=["advice-q", "advice-r", "mix"],
)
def test_composed_learner(build):
    assert {*check_learner(build)} == everything(game_names())


class Sound(Learner):
    """Keeps the contract; each subclass below breaks one clause."""

    games = ("lexicon",)
    publishes = "Q"

    def reset(self, network):
        super().reset(network)
        self.q = np.zeros(self.shape)

    def forget(self, agents):
        self.q[agents] = 0

    def best(self, values, rng):
        return (values + 1e-9 * rng.random(values.shape)).argmax(axis=-1)

    def act(self, observation):
        values = self.q[np.arange(self.n_agents), observation.concept]
        return self.best(np.where(observation.mask, values, -np.inf), self.rng)

    def learn(self, observation, actions, rewards, next_observation):
        (i,) = next_observation.played.nonzero()
        cell = i, observation.concept[i], actions[i]
        self.q[cell] += 0.3 * (rewards[i] - self.q[cell])

    def policy(self):
        return self.best(self.q, self.policy_rng)

    def table(self):
        return self.q


def broken(**members):
    return type("Broken", (Sound,), members)


def after(method, change):
    """`Sound`'s method, followed by `change(self, *arguments)`."""

    def changed(self, *arguments):
        result = getattr(Sound, method)(self, *arguments)
        change(self, *arguments)
        return result

    return broken(**{method: changed})


def setting(**makers):
    return after(
        "reset", lambda self, _: vars(self).update({k: f(self) for k, f in makers.items()})
    )


class Remembers(Sound):
    def reset(self, network):
        Learner.reset(self, network)
        self.q = getattr(self, "q", np.zeros(self.shape))


class ForgetsTooLittle(Sound):
    def forget(self, agents):
        kept = self.q[agents, 1]
        super().forget(agents)
        self.q[agents, 1] = kept


class ForgetsEverybody(Sound):
    def forget(self, agents):
        super().forget(np.arange(self.n_agents))


class KeepsAView(Sound):
    def reset(self, network):
        super().reset(network)
        self.view = self.q[:]

    def act(self, observation):
        values = self.view[np.arange(self.n_agents), observation.concept]
        return self.best(np.where(observation.mask, values, -np.inf), self.rng)


class ExploresAnywhere(Sound):
    def act(self, observation):
        anything = self.rng.integers(self.n_actions, size=self.n_agents)
        return np.where(self.rng.random(self.n_agents) < 0.01, anything, super().act(observation))


class Peeks(Sound):
    def __init__(self, env):
        super().__init__(env)
        self.wrapped = env is not game_of(env)

    def act(self, observation):
        self.rng.random(int(self.wrapped))
        return super().act(observation)


class LearnsWhenIdle(Sound):
    def learn(self, observation, actions, rewards, next_observation):
        everyone = next_observation._replace(played=np.ones(self.n_agents, bool))
        super().learn(observation, actions, rewards, everyone)


class DecaysEverything(Sound):
    changes_one_row = True

    def learn(self, *experience):
        super().learn(*experience)
        self.q *= 0.99


class AssumesItsOwnActions(Sound):
    def act(self, observation):
        self.chosen = super().act(observation)
        return self.chosen

    def learn(self, observation, actions, rewards, next_observation):
        if not np.array_equal(actions, self.chosen):
            raise ValueError("these are not my actions")
        super().learn(observation, actions, rewards, next_observation)

    def action_values(self):
        return self.q + 1


class CopiesItsNeighbour(QLearning):
    games = ("lexicon",)

    @rule
    def learn(self, i, step, bits):
        self.q[i, step.seen.concept, step.action] = step.reward + self.q[i - 1].max()


class StatesChances(Sound):
    """It explores in 20% of its plays, and says `stated`."""

    stated = 0.2

    def act(self, observation):
        anything = self.best(observation.mask, self.rng)
        return np.where(self.rng.random(self.n_agents) < 0.2, anything, super().act(observation))

    def probabilities(self, observation):
        values = self.q[np.arange(self.n_agents), observation.concept]
        return population_chances(values, observation.mask, 0.0, self.stated)


def stating(change):
    """`StatesChances`, with `change(self, chances)` as its probabilities."""

    def probabilities(self, observation):
        return change(self, StatesChances.probabilities(self, observation))

    members = {"act": StatesChances.act, "probabilities": probabilities}
    return type("Broken", (StatesChances,), members)


def one_for_all(self):
    return np.full(self.shape[:2], self.policy_rng.integers(self.n_actions))


def by_degree(self):
    with np.errstate(invalid="ignore"):
        return self.q / self.network.degree[:, None, None]


BREACHES = [
    ("declarations", "tuple", broken(needs="gist")),
    ("declarations", "`games`", broken(games=("lexicons",))),
    ("declarations", "`publishes`", broken(publishes=True)),
    ("playing", "add that to `needs`", after("act", lambda self, seen: seen.gist.sum())),
    ("playing", "super().reset", broken(reset=lambda self, network: None)),
    ("playing", "16 whole numbers", broken(act=lambda self, seen: np.zeros(16))),
    ("playing", "policy() should", broken(policy=lambda self: self.q.argmax(axis=1))),
    ("playing", "table() should", broken(table=lambda self: self.q[:, 0])),
    ("playing", "no neighbours", broken(table=by_degree)),
    ("playing", "action_values()", broken(action_values=lambda self: self.q.T)),
    ("playing", "meanings()", broken(meanings=lambda self: np.full((16, 4), 3))),
    (
        "playing",
        "ZeroDivisionError in <lambda>(), test_checks.py",
        after("act", lambda *_: 1 / 0),
    ),
    ("refusals", "super().__init__", broken(__init__=lambda self, env: None)),
    ("refusals", "isn't in `games`", broken(require_fit=lambda self, env: None)),
    ("refusals", "'gist' block", broken(needs=("gist",), require_fit=lambda self, env: None)),
    ("global_generators", "self.rng", after("act", lambda *_: random.random())),
    ("global_generators", "self.rng", after("act", lambda *_: np.random.rand())),  # noqa: NPY002
    ("replay", "two different runs", setting(rng=lambda self: np.random.default_rng())),
    ("replay", "fixed seed", setting(rng=lambda self: np.random.default_rng(0))),
    ("forgetting", "in reset()", Remembers),
    ("newcomers", "learned before it came", ForgetsTooLittle),
    ("newcomers", "agents who stay", ForgetsEverybody),
    ("pickling", "can't be pickled", setting(lock=lambda self: threading.Lock())),
    ("pickling", "view", KeepsAView),
    ("routes", "wrapped", Peeks),
    ("measuring", "policy_rng", broken(policy=lambda self: self.best(self.q, self.rng))),
    ("masks", "when exploring", ExploresAnywhere),
    ("following", "chance", broken(act=lambda self, seen: self.best(seen.mask, self.rng))),
    ("probabilities", "stated chance was 0", type("Greedy", (StatesChances,), {"stated": 0.0})),
    ("probabilities", "and not about", type("Timid", (StatesChances,), {"stated": 0.1})),
    ("probabilities", "and not about", type("Bold", (StatesChances,), {"stated": 0.4})),
    ("probabilities", "sum to 1", stating(lambda self, chances: 2 * chances)),
    ("probabilities", "shape (16, 4)", stating(lambda self, chances: chances[:, None])),
    ("probabilities", "changes the run", stating(lambda self, p: p + 0 * self.rng.random())),
    ("own_rows", "another agent's rows", CopiesItsNeighbour),
    ("ties", "policy() gives action 0", broken(policy=lambda self: self.q.argmax(axis=2))),
    ("ties", "act() gives action 0", broken(act=lambda self, seen: seen.mask.argmax(axis=1))),
    ("ties", "separately", broken(policy=one_for_all)),
    ("observations", "act() changes", after("act", lambda self, seen: seen.mask.fill(1))),
    ("observations", "learn() changes", after("learn", lambda self, *given: given[2].fill(0))),
    ("idle_agents", "played", LearnsWhenIdle),
    ("changed_rows", "changes_one_row", DecaysEverything),
    ("mixing", "not my actions", AssumesItsOwnActions),
    ("advice", "not my actions", AssumesItsOwnActions),
]


def test_the_unbroken_learner_passes():
    assert {*check_learner(Sound)} == everything(["lexicon"])
    assert check_learner(StatesChances, skip=CHECKS.keys() - {"probabilities"})


def test_whole_numbers_and_lists_will_do_and_one_concept_needs_no_axis():
    plain = broken(
        games=("coordination",),
        table=lambda self: self.q[:, 0].tolist(),
        action_values=lambda self: (10 * self.q[:, 0]).astype(int),
        policy=lambda self: Sound.policy(self).tolist(),
    )
    assert {*check_learner(plain)} == everything(["coordination"])


def test_every_check_is_seen_to_fail():
    assert {check for check, _, _ in BREACHES} >= CHECKS.keys()


@pytest.mark.parametrize(("check", "advice", "learner"), BREACHES)
def test_a_breach_says_what_to_mend(check, advice, learner):
    with pytest.raises(ContractError) as caught:
        check_learner(learner, skip=CHECKS.keys() - {check})
    assert any(
        name == check and advice in text for (_, name), text in caught.value.failures.items()
    )
    assert advice in str(pickle.loads(pickle.dumps(caught.value)))


def test_one_fault_is_reported_once():
    with pytest.raises(ContractError) as caught:
        check_learner(setting(rng=lambda self: np.random.default_rng()))
    assert [*caught.value.failures] == [("lexicon", "replay")]


class Bandit(Agent):
    games = ("coordination",)
    alpha: float = 0.3

    def reset(self):
        self.q = np.zeros((self.n_concepts, self.n_actions))

    def act(self, observation):
        return self.policy()[observation.concept]

    def learn(self, observation, action, reward, next_observation):
        self.q[observation.concept, action] += self.alpha * reward

    def policy(self):
        return (self.q + 1e-9 * self.rng.random(self.q.shape)).argmax(axis=1)


def test_a_class_for_one_agent():
    assert {*check_learner(Bandit, {"alpha": 0.5})} == everything(["coordination"])

    class First(Bandit):
        def policy(self):
            return self.q.argmax(axis=1)

    with pytest.raises(ContractError, match=r"ties \(coordination\)"):
        check_learner(First, skip=CHECKS.keys() - {"ties"})


def test_settings_reach_the_game():
    shapes = set()
    learner = after("reset", lambda self, _: shapes.add(self.shape))
    check_learner(learner, settings={"lexicon": {"n_words": 7}}, skip=CHECKS.keys() - {"playing"})
    assert shapes == {(16, 3, 7)}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"learner": Sound, "skip": ["mask"]}, "Did you mean 'masks'"),
        ({"learner": Sound, "settings": {"n_words": 3}}, "unknown game"),
        ({"learner": Sound, "parameters": {"alpha": 3}}, "unknown Sound parameter"),
        ({"learner": dict}, "subclass of conv_agents.Learner"),
        ({"learner": lambda env: None}, "should return a Learner"),
        ({"learner": lambda env: MultipleQ(env, alpha=3)}, "alpha"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        check_learner(**arguments)
