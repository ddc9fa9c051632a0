"""The bundled learners by name, and learners as a user would write them."""

from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
import pytest

from baselines.q_learning import QLearning
from conv_agents import Agent, Learner, as_learner, train
from conv_envs import GameEnv
from conv_envs.game.registry import find_game, game_names

BUNDLED = {
    point.name: as_learner(point.load())
    for point in entry_points(group="convention_zoo.learners")
    if not point.extras
}


def case(name, *more):
    """A test's arguments for a bundled learner. Each must compile, so most are marked as slow."""
    is_quick = name in ("q", "gist-q", "multiple-q", "multiple-r")
    return pytest.param(name, *more, marks=() if is_quick else pytest.mark.slow)


# At their defaults, spreading methods would hardly move in a short run.
LIVELY = {"p_offer": 0.5, "p_update": 0.5, "p_innovate": 0.1, "p_rewire": 0.5, "period": 4}
LIVELY["file"] = Path(__file__).with_name("three-names.csv")  # lookup has no table of its own


def games_of(name):
    return [game for game in game_names() if BUNDLED[name].suits(find_game(game))]


def small_game(game, **settings):
    sizes = {"n_agents": 20, "mean_degree": 6, **find_game(game).test_settings}
    return GameEnv(game, **sizes | settings)


def bundled(name, game, **settings):
    """A small game, and a lively learner of this name for it."""
    kind = BUNDLED[name].for_game(find_game(game))
    env = small_game(game, observe=kind.needs, **settings)
    return env, kind(env, **{key: LIVELY[key] for key in LIVELY.keys() & kind.defaults(game)})


class Bandit(Agent):
    alpha: float = 0.3

    def reset(self):
        self.q = np.zeros((self.n_concepts, self.n_actions))

    def act(self, observation):
        values = self.q[observation.concept] + 1e-9 * self.rng.random(self.n_actions)
        return np.where(observation.mask, values, -np.inf).argmax()

    def learn(self, observation, action, reward, next_observation):
        self.q[observation.concept, action] += self.alpha * reward

    def policy(self):
        return (self.q + 1e-9 * self.rng.random(self.q.shape)).argmax(axis=1)


class OnlyActs(Learner):
    """Follows the gist, and has no `policy`."""

    needs = ("gist",)

    def act(self, observation):
        scores = observation.gist + 1e-3 * self.rng.random(observation.gist.shape)
        return np.where(observation.mask, scores, -1).argmax(axis=1)

    def learn(self, *experience):
        pass


class Follower(Learner):
    """Its policy is a function of the gist, and it keeps nothing."""

    needs = ("gist",)

    def best(self, observation, rng):
        scores = observation.gist + 1e-3 * rng.random(observation.gist.shape)
        return np.where(observation.mask, scores, -1).argmax(axis=-1)

    def act(self, observation):
        return self.best(observation, self.rng)

    def learn(self, *experience):
        pass

    def policy(self, observation):
        return self.best(observation, self.policy_rng)

    def action_values(self):
        return np.zeros(self.shape)


class OneFollower(Agent):
    needs = ("gist",)

    def reset(self):
        pass

    def act(self, observation):
        return Follower.best(self, observation, self.rng)

    def learn(self, *experience):
        pass

    policy = act


def trained(env, kind=QLearning, **options):
    learner = kind(env)
    assert train(env, learner, 0, hold=30, **options).adoption >= 0.9
    return learner


def holding(env, action, kind=QLearning):
    return trained(env, kind, start=np.full(env.core.n_agents, action))
