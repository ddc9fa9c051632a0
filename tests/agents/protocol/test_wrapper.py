"""`LearnerWrapper` forwards everything, and so do advice, freezing and a mix."""

import numpy as np
import pytest
from reference.learners import BUNDLED, Bandit, OnlyActs, bundled, case, games_of, small_game
from reference.support import outcome, refused

from baselines.q_learning import QLearning
from conv_agents import LearnerWrapper, Mixed, TeacherStudent, as_learner, evaluate, train

SHORT = {"limit": 6, "hold": 0, "play_on": True}


def life(env, learner):
    runs = [train(env, learner, 1, resume=resume, **SHORT) for resume in (False, True)]
    return [*map(outcome, [*runs, evaluate(env, learner, 1, **SHORT)])]


@pytest.mark.parametrize(("name", "game"), [case(x, game) for x in BUNDLED for game in games_of(x)])
def test_with_nothing_overridden_it_plays_the_same_run(name, game):
    env, learner = bundled(name, game, turnover=0.05, committed_share=0.1)
    assert life(env, LearnerWrapper(LearnerWrapper(learner))) == life(env, learner)


@pytest.mark.parametrize(
    "build",
    [
        OnlyActs,
        as_learner(Bandit),
        lambda env: TeacherStudent(QLearning(env), env),
        lambda env: Mixed(env, [(OnlyActs(env), 0.5), (QLearning(env), 0.5)]),
    ],
)
def test_so_it_does_around_learners_of_other_kinds(build):
    env = small_game("lexicon", observe="gist", labels="private")
    assert life(env, LearnerWrapper(build(env))) == life(env, build(env))


def test_an_override_is_played_also_where_rules_are_compiled():
    class Contrary(LearnerWrapper):
        def act(self, observation):
            return np.ones_like(super().act(observation))

    env = small_game("pairwise", schedule="sequential")
    train(env, Contrary(QLearning(env)), 0, **SHORT)
    assert (env.core.conventions() == 1).all()


class Confident(QLearning):
    def confidence(self, scale=1):
        return np.full(self.n_agents, scale * self.alpha)


def test_a_new_method_passes_through_advice_freezing_and_a_mix():
    env = small_game("coordination")
    timid = TeacherStudent(Confident(env, agents=range(5), alpha=0.1), env)
    bold = Confident(env, agents=range(5, 20), alpha=0.4).frozen()
    assert (timid.confidence()[0], bold.confidence()[0]) == (0.1, 0.4)
    mix = Mixed(env, [timid, bold])
    for _ in range(2):
        for learner in mix, mix.frozen(), LearnerWrapper(mix):
            assert learner.confidence(scale=2).tolist() == [0.2] * 5 + [0.8] * 15
            assert not hasattr(learner, "doubt")
        train(env, mix, 0, **SHORT)


def test_it_takes_a_learner():
    with refused("takes a learner first"):
        LearnerWrapper(small_game("coordination"))


def test_a_parameter_is_set_in_the_learner_that_has_it():
    env = small_game("coordination")
    wrapper = LearnerWrapper(LearnerWrapper(inner := QLearning(env)))
    wrapper.epsilon, wrapper.note = 0.5, "its own"
    assert inner.epsilon == wrapper.epsilon == 0.5
    assert not hasattr(inner, "note")
    with refused("env and agents="):
        LearnerWrapper(inner, env)
