"""Turnover: agents leave, and newcomers take their places."""

import numpy as np

from conv_envs.game.metrics import Leader
from conv_envs.network import Network
from conv_envs.processes.changes import Replace
from conv_envs.processes.commitment import Commitment


class Turnover:
    """The `Process` that replaces a `share` of each world's uncommitted agents after each unit."""

    waiting = True

    def __init__(
        self, share: float, network: Network, commitment: Commitment, rng: np.random.Generator
    ) -> None:
        self._share, self._commitment, self._rng = share, commitment, rng
        self._by_world = self._everybody = np.arange(network.n_agents).reshape(network.n_worlds, -1)
        self._spares_the_committed = False

    def due(self, time: int) -> int:
        return time + 1

    def after(self, time: int, leader: Leader | None) -> Replace | None:
        if time == 0:
            return None
        if self._spares_the_committed != (spares := self._commitment.is_in_force):
            spared = self._commitment.agents[: None if spares else 0]
            self._by_world = np.delete(self._everybody, spared, axis=1)
            self._spares_the_committed = spares
        n_worlds, size = self._by_world.shape
        # Rounded up or down by lot, so that the share is right on average however small it is.
        counts = (self._share * size + self._rng.random(n_worlds)).astype(int).tolist()
        leaving = [
            agents[self._rng.choice(size, min(count, size), replace=False)]
            for agents, count in zip(self._by_world, counts, strict=True)
            if count
        ]
        return Replace(np.sort(np.concatenate(leaving))) if leaving else None
