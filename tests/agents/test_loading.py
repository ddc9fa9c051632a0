"""`save` and `load_learner`: a loaded learner goes on exactly as the original does."""

import json
import os
import pickle
import sys
from collections import defaultdict, deque
from typing import NamedTuple

import numpy as np
import pytest
from reference.learners import BUNDLED, Bandit, OnlyActs, bundled, case, games_of, small_game
from reference.support import outcome, refused

from baselines.majority import Majority
from baselines.q_learning import QLearning
from conv_agents import (
    AgentTable,
    Consensus,
    GistQ,
    LearnerWrapper,
    Mixed,
    MultipleR,
    TeacherStudent,
    as_learner,
    evaluate,
    load_learner,
    train,
)
from conv_agents.saving.writing import HEADER
from conv_envs import InputError, LexiconGameEnv

SHORT = {"limit": 5, "hold": 0, "play_on": True}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "learner.npz"


def future(env, learner):
    """An evaluation, two resumed runs and a fresh one."""
    runs = [evaluate(env, learner, 3, **SHORT)]
    runs += [train(env, learner, seed, resume=True, **SHORT) for seed in (None, 4)]
    return [*map(outcome, [*runs, train(env, learner, 5, **SHORT)])]


def assert_goes_on_alike(env, learner, path, classes=()):
    learner.save(path)
    loaded = load_learner(path, env, classes)
    assert type(loaded) is type(learner)
    assert future(env, loaded) == future(env, learner)


@pytest.mark.parametrize(("name", "game"), [case(x, game) for x in BUNDLED for game in games_of(x)])
def test_every_bundled_learner(name, game, path):
    labels = "common" if name == "naming-game" else "private"
    env, learner = bundled(name, game, turnover=0.05, committed_share=0.1, labels=labels)
    train(env, learner, 3, **SHORT)
    assert_goes_on_alike(env, learner, path)


class Slips(LearnerWrapper):
    chance: float = 0.1
    slips = AgentTable(dtype=np.int64)

    def act(self, observation):
        slips = self.rng.random(self.n_agents) < self.chance / (1 + self.slips)
        self.slips += slips
        return np.where(slips, observation.mask.argmax(axis=1), super().act(observation))


class OwnArguments(Slips):
    def __init__(self, inner, often, unused=None):
        super().__init__(inner, chance=0.9 if often else 0.0)
        self.often = often


class Lesson(NamedTuple):
    actions: np.ndarray
    rewards: np.ndarray


class Replays(QLearning):
    """Keeps records, a default dict and the last observation."""

    def reset(self, network):
        super().reset(network)
        self.lessons, self.counts, self.last = deque(maxlen=3), defaultdict(int), None

    def learn(self, observation, actions, rewards, next_observation):
        self.lessons.append(Lesson(actions.copy(), rewards.copy()))
        self.counts[len(self.counts)] += 1
        seen = observation._replace(concept=(self.last or observation).concept)
        super().learn(seen, self.lessons[0].actions, self.lessons[0].rewards, next_observation)
        self.q *= 1 + 1 / len(self.counts)
        self.last = observation


def advised(env):
    return TeacherStudent(MultipleR(env, alpha=0.3), env, ask_budget=30)


def three_kinds(env):
    return Mixed(env, [(advised(env), 0.4), (as_learner(Bandit)(env), 0.3), (Majority(env), 0.3)])


def half_frozen(env):
    train(env, old := QLearning(env), 3, **SHORT)
    return Mixed(env, [(old.frozen(), 0.5), (GistQ(env), 0.5)])


COMPOSED = {
    "advice": advised,
    "patience": lambda env: Consensus(env, patience=2, period=2),
    "mix by share": three_kinds,
    "mix by list": lambda env: Mixed(
        env, [QLearning(env, 7, range(5)), OnlyActs(env, agents=range(5, 20))]
    ),
    "half frozen": half_frozen,
    "agents": lambda env: as_learner(Bandit)(env, alpha=0.9),
    "wrapper": lambda env: Slips(advised(env), chance=0.8),
    "own arguments": lambda env: OwnArguments(QLearning(env), True),
    "records": Replays,
}


@pytest.mark.parametrize("state", ["untrained", "trained", "frozen", "saved twice"])
@pytest.mark.parametrize("case", COMPOSED)
def test_composed_learners_and_a_users_own(case, state, path):
    env = small_game("lexicon", observe="gist,values", labels="private", relink=0.1)
    learner, classes = COMPOSED[case](env), [Bandit, OnlyActs, Slips, OwnArguments, Replays]
    if state != "untrained":
        train(env, learner, 3, **SHORT)
    if state == "saved twice":
        learner.save(path)
        load_learner(path, env, classes).save(path)
        assert future(env, load_learner(path, env, classes)) == future(env, learner)
        return
    if state != "trained":  # it has no seed to resume with
        learner = learner.frozen() if state == "frozen" else learner
        learner.save(path)
        loaded = load_learner(path, env, classes)
        assert outcome(train(env, loaded, 3, **SHORT)) == outcome(train(env, learner, 3, **SHORT))
        return
    assert_goes_on_alike(env, learner, path, classes)


def test_a_learner_that_lost_its_tables_would_be_told_apart(path):
    env, learner = bundled("q", "coordination")
    train(env, learner, 3, **SHORT)
    learner.save(path)
    (loaded := load_learner(path, env)).q[:] = 0
    assert future(env, loaded) != future(env, learner)


@pytest.mark.parametrize("trained", [False, True])
def test_a_parameter_that_was_changed_later_is_kept(trained, path):
    env, learner = bundled("q", "coordination")
    if trained:
        train(env, learner, 3, **SHORT)
    learner.epsilon = 0.75
    learner.save(path)
    assert load_learner(path, env).epsilon == 0.75


def test_a_pickled_learner_under_advice_resumes_to_the_same_run():
    env = small_game("lexicon", observe="values")
    train(env, learner := TeacherStudent(MultipleR(env), env), 3, **SHORT)
    assert future(env, pickle.loads(pickle.dumps(learner))) == future(env, learner)


def test_a_file_is_no_larger_than_the_tables(path):
    env = LexiconGameEnv(n_agents=1000)
    train(env, learner := TeacherStudent(MultipleR(env), env), 0, limit=10)
    learner.save(path)
    assert path.stat().st_size < sum(getattr(learner, name).nbytes for name in "qrn")


def saved(path):
    env, learner = bundled("q", "coordination")
    train(env, learner, 3, **SHORT)
    learner.save(path)
    return env, learner


def rewrite(path, change):
    with np.load(path) as file:
        arrays = dict(file)
    header = json.loads(arrays.pop(HEADER).tobytes())
    change(header, arrays)
    np.savez(path, **arrays, **{HEADER: np.frombuffer(json.dumps(header).encode(), np.uint8)})


def test_a_damaged_file_is_refused_or_is_whole(path):
    env, learner = saved(path)
    whole, refusals = path.read_bytes(), 0
    for place in range(0, len(whole), 13):
        path.write_bytes(whole[:place])
        with refused(path.name):
            load_learner(path, env)
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            assert np.array_equal(load_learner(path, env).q, learner.q)  # only a date was hit, say
        except InputError:
            refusals += 1
    assert refusals > len(whole) / 13 / 2


def test_a_foreign_file_is_refused(path):
    env, learner = saved(path)
    np.savez(path, q=learner.q)
    for content in path.read_bytes(), pickle.dumps(learner), b"source,target\n", b"":
        path.write_bytes(content)
        with refused("is no saved learner"):
            load_learner(path, env)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda header, _: header.update(format=2), ["format 2", "upgrade"]),
        (lambda header, _: header.pop("learner"), ["damaged"]),
        (lambda _, arrays: arrays.update({x: np.zeros(3) for x in arrays}), ["learner.npz"]),
        (lambda _, arrays: arrays.update(more=np.array([print])), ["damaged"]),
        (lambda header, _: header["learner"].update(module="this"), ["pass that class"]),
    ],
)
def test_a_changed_file_is_refused_and_nothing_is_imported_on_its_word(change, words, path):
    env, _ = saved(path)
    rewrite(path, change)
    with refused(*words):
        load_learner(path, env)
    assert "this" not in sys.modules


def test_it_needs_its_game_and_a_users_class(path):
    env, _ = saved(path)
    with refused("coordination game", "(20, 1, 3)", "(30, 1, 3)"):
        load_learner(path, small_game("coordination", n_agents=30))
    as_learner(Bandit)(env).save(path)
    with refused("load_learner(path, env, Bandit)"):
        load_learner(path, env)


def test_a_failed_save_leaves_the_old_file_whole(path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    class HidesAnArgument(QLearning):
        def __init__(self, env, rate):
            super().__init__(env, alpha=rate)

    env, learner = saved(path)
    before = path.read_bytes()
    with refused("HidesAnArgument can't be saved", "self.rate"):
        HidesAnArgument(env, 0.1).save(path)
    learner.notes = {"first": object()}
    with refused("QLearning can't be saved", "notes.first", "not_saved"):
        learner.save(path)
    del learner.notes
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"No space.*learner\.npz"):
        learner.save(path)
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == {path: before}
