"""Tested agents among partners that they have never met, as in the benchmark's tasks."""

from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from conv_agents.gist_q import GistQ
from conv_agents.mixed import Mixed
from conv_agents.protocol.declarations import game_of
from conv_agents.protocol.learner import Learner
from conv_agents.training.loop import train
from conv_envs.engine.observation import Observation
from conv_envs.env.parallel_env import GameEnv
from conv_envs.network import Network
from conv_envs.rng import Seed
from conv_envs.validation import InputError, unknown

TESTED_SHARE = 0.25
OWN_REWARD = "own_reward"


class Explorers(Learner):
    """Keeps to one convention, drawn for each run, but plays at random with chance `epsilon`."""

    games = ("coordination",)
    learns = False

    epsilon: float = 0.75

    def reset(self, network: Network) -> None:
        super().reset(network)
        self.choices = self.labels.choices_for_agents(self.conventions(network))

    def conventions(self, network: Network) -> np.ndarray:
        """Return each agent's action, in the game's numbering."""
        return np.full(self.n_agents, self.rng.integers(self.n_actions), np.int32)

    def act(self, observation: Observation) -> np.ndarray:
        explores = self.rng.random(self.n_agents) < self.epsilon
        return np.where(
            explores, self.rng.integers(self.n_actions, size=self.n_agents), self.choices
        )

    def learn(self, *experience: Any) -> None:
        """Learn nothing."""

    def policy(self) -> np.ndarray:
        return self.choices[:, None]


class RivalCommunities(Explorers):
    """Keeps to action b in block b of the network."""

    epsilon: float = 0.0

    def conventions(self, network: Network) -> np.ndarray:
        if "block" not in network.node_attributes:
            raise InputError("rival communities need network='blocks'")
        return np.array(network.node_attributes["block"], np.int32) % self.n_actions


class TrainedApart(GistQ):
    """Gist-Q learners who go on learning. Each comes from one of several earlier runs.

    They take the gist from the world, since the tested agents may not observe it.
    """

    games = ("coordination",)
    needs = ()  # type: ignore[assignment]
    POPULATIONS, TRAINING_STEPS = 4, 100

    def __init__(self, env: ParallelEnv, seed: Seed = None) -> None:
        super().__init__(env, seed, alpha=0.5, epsilon=0.05)
        self._world = game_of(env).core

    def reset(self, network: Network) -> None:
        super().reset(network)
        same = {
            x: getattr(self._world.settings, x) for x in ("n_actions", "payoffs", "initiator_share")
        }
        apart = GameEnv(self.game, network=network, **same)
        origin = self.rng.integers(self.POPULATIONS, size=self.n_agents)
        for number, seed in enumerate(self.rng.integers(2**53, size=self.POPULATIONS)):
            trained = GistQ(apart, alpha=self.alpha, epsilon=self.epsilon)
            train(apart, trained, seed, limit=self.TRAINING_STEPS, stories=False)
            own = origin == number
            self.b[own], self.c[own] = trained.b[own], trained.c[own]
        relabelled = self.labels.tables_for_agents
        self.b[:] = relabelled(self.b)
        self.c[:, 0] = relabelled(relabelled(self.c[:, 0]).swapaxes(1, 2)).swapaxes(1, 2)

    def act(self, observation: Observation) -> np.ndarray:
        return super().act(self._with_gist(observation))

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        now = self._with_gist(next_observation)  # the only gist that gist-Q learns from here
        super().learn(observation._replace(gist=now.gist), actions, rewards, now)

    def _with_gist(self, observation: Observation) -> Observation:
        gist = self._world.rules.gist(observation.concept)
        return observation._replace(gist=self.labels.tables_for_agents(gist))


PARTNERS: dict[str, type[Learner]] = {
    "explorers": Explorers,
    "rival-communities": RivalCommunities,
    "trained-apart": TrainedApart,
}


class AmongPartners(Mixed):
    """Gives a random quarter of the agents to a learner, and the others to its partners.

    Its findings have `own_reward`: the mean reward of a play of the tested agents.

    Args:
        env: the game to play.
        tested: the learner.
        partners: "explorers", "rival-communities" or "trained-apart".
        seed: as in `Mixed`.
    """

    def __init__(self, env: ParallelEnv, tested: Learner, partners: str, seed: Seed = None) -> None:
        if partners not in PARTNERS:
            raise unknown("partners", partners, PARTNERS)
        if isinstance(tested, Mixed):
            raise InputError("one learner is tested among partners, and not a mix")
        shares = [(tested, TESTED_SHARE), (PARTNERS[partners](env), 1 - TESTED_SHARE)]
        super().__init__(env, shares, seed)
        self.learns = tested.learns  # type: ignore[misc]

    def reset(self, network: Network) -> None:
        super().reset(network)
        self.earned, self.plays = 0.0, 0

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        counted = next_observation.played & (self.owner == 0)
        self.earned += float(rewards[counted].sum())
        self.plays += int(counted.sum())
        super().learn(observation, actions, rewards, next_observation)

    def findings(self) -> dict[str, float]:
        return self.parts[0].findings() | {OWN_REWARD: self.earned / max(self.plays, 1)}


def among_partners(
    env: ParallelEnv, tested: Learner, partners: str | None, seed: Seed = None
) -> Learner:
    """Return the learner among these partners or, if there are none, as it is."""
    return tested if partners is None else AmongPartners(env, tested, partners, seed)
