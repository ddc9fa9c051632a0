"""The tiny games in which a learner is tried, and two ways to play them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, get_args

import numpy as np
from pettingzoo import ParallelEnv

from conv_agents.protocol.learner import Learner
from conv_agents.training.loop import train
from conv_agents.training.measurement import Moment
from conv_envs.engine.parallel_env import GameEnv
from conv_envs.engine.registry import ENVIRONMENTS
from conv_envs.engine.settings import Block
from conv_envs.network import Network

Factory = Callable[..., Learner]

ROUNDS = 60
N_AGENTS = 16
# No two sizes are equal, so that a mixed-up axis shows.
_SIZES: dict[str, dict[str, Any]] = {
    "coordination": {"n_actions": 3, "initiator_share": 0.15},
    "lexicon": {"n_concepts": 3, "n_words": 4, "rounds_per_episode": 6},
}


class Breach(Exception):
    """A check failed. The message says what to mend."""


def require(holds: object, advice: str) -> None:
    if not holds:
        raise Breach(advice)


def same(one: Iterable[Any], other: Iterable[Any]) -> bool:
    return all(np.array_equal(a, b) for a, b in zip(one, other, strict=True))


def _network() -> Network:
    """A ring with a hub, and one agent with no neighbours."""
    ring = range(N_AGENTS - 1)
    edges = [(i, (i + 1) % len(ring)) for i in ring] + [(0, i) for i in ring[2:-1:2]]
    return Network(range(N_AGENTS), *np.array(edges).T)


class Bench:
    """One game, showing only the blocks that the learner declares."""

    def __init__(self, build: Factory, game: str, settings: Mapping[str, Any]) -> None:
        self.build, self.game = build, game
        self.needs: tuple[str, ...] = ()
        self.all_blocks = [
            block for block in get_args(Block) if (game, block) != ("lexicon", "neighbour_payoffs")
        ]
        self._settings = {"network": _network(), **_SIZES[game], **settings}

    def env(self, **changes: Any) -> GameEnv:
        return ENVIRONMENTS[self.game](**{"observe": self.needs, **self._settings, **changes})

    def trained(
        self, seed: int = 0, learner: Learner | None = None, env: ParallelEnv | None = None
    ) -> list[Any]:
        """Everything that `train` measured in a short run, and the policy at its end."""
        env = self.env() if env is None else env
        learner = self.build(env) if learner is None else learner
        moments: list[Moment] = []
        limit = max(ROUNDS // learner.rounds_per_unit, 1)
        train(env, learner, seed, limit=limit, hold=0, play_on=True, watch=moments.append)
        return [*(part for moment in moments for part in moment), learner.policy()]


class Run:
    """A run that a check steps by hand."""

    def __init__(self, bench: Bench, seed: int = 0, learner_seed: int | None = None) -> None:
        self.env = bench.env()
        self.learner = bench.build(self.env)
        self.observation = self.env.core.reset(seed)
        self.learner.seed_run(seed if learner_seed is None else learner_seed)
        self.learner.reset(self.env.network)

    def publish(self) -> None:
        if self.learner.publishes:
            self.env.core.publish(self.learner.table())

    def step(self, idle_reward: float = 0.0) -> np.ndarray:
        """Play one round. Returns the actions."""
        self.publish()
        before, actions = self.observation, self.learner.act(self.observation)
        self.observation, rewards = self.env.core.step(actions)
        rewards[~self.observation.played] = idle_reward
        self.learner.learn(before, actions, rewards, self.observation)
        return np.array(actions)

    def play(self, rounds: int = ROUNDS) -> list[np.ndarray]:
        return [self.step() for _ in range(rounds)]
