"""The coordination game's array core."""

from typing import Any

import numpy as np

from conv_envs import lanes
from conv_envs.chance import below, draw
from conv_envs.coordination import payoffs
from conv_envs.core import Game, one_hot
from conv_envs.jit import index, per_agent_unchecked, unchecked
from conv_envs.metrics import Leader
from conv_envs.observation import Observation, constant
from conv_envs.settings import CoordinationSettings
from conv_envs.validation import require_memory


class CoordinationGame(Game):
    """`actions` holds the last step's actions (at first -1), and `initiators` who began games."""

    settings: CoordinationSettings

    def _begin(self, rng: np.random.Generator) -> None:
        n_agents, n_actions, settings = self.n_agents, self.n_actions, self.settings
        self.actions = np.full(n_agents, -1, np.int32)
        self.initiators = np.ones(n_agents, bool)
        self._n_initiators = max(1, round(settings.initiator_share * n_agents))
        self._using = np.zeros((n_agents, n_actions), np.int32)  # neighbours, by their action
        self._agreeing = 0  # edges whose ends agree
        self._concept = constant(np.zeros(n_agents, np.int32))
        self._mask = constant(np.ones((n_agents, n_actions), np.int8))
        self._shared: dict[str, Any] = {}
        if "neighbour_payoffs" in settings.observe:
            self._forget_shared_games()
        if settings.mode == "bilateral":
            require_memory(16 * n_actions**2, f"the payoff matrix of n_actions={n_actions}")
            self._matrix = np.array(settings.payoffs or 2 * np.eye(n_actions) - 1)
        else:
            self._outcomes = np.zeros((n_agents, 3))

    def _play(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        network = self.network
        if self.commitment.choice is not None:
            actions[self.commitment.agents] = self.commitment.choice[0]
        self._agreeing += _switch(
            network.offsets, network.neighbours, actions, self.actions, self._using
        )
        if self._n_initiators < self.n_agents:
            _draw_initiators(self._stream.tick(), self._n_initiators, self.initiators)
        if self._shared:
            self._forget_shared_games()
        rewards, played = np.empty(self.n_agents, np.float32), np.empty(self.n_agents, bool)
        games = self.n_agents, network.offsets, network.neighbours, self.actions, self.initiators
        if self.settings.mode == "multilateral":
            tiers = self.settings.quorum, self.settings.minority_payoff
            payoffs.settle_groups(*games, self._using, *tiers, self._outcomes)
            payoffs.multilateral(*games, self._outcomes, rewards, played)
            if self._shared:
                payoffs.multilateral_by_edge(*games, self._outcomes, *self._shared.values())
            return rewards, played
        if self._n_initiators == self.n_agents and self.n_actions <= lanes.WIDTH:
            payoffs.bilateral_of_all(
                self.n_agents, self.actions, self._using, self._matrix, rewards, played
            )
        else:
            payoffs.bilateral(*games, self._matrix, rewards, played)
        if self._shared:
            payoffs.bilateral_by_edge(*games, self._matrix, *self._shared.values())
        return rewards, played

    def _rewired(self) -> None:
        """Count the neighbours' actions afresh, as if everybody had just chosen."""
        network, actions = self.network, self.actions
        self.actions, self._using = np.full_like(actions, -1), np.zeros_like(self._using)
        self._agreeing = _switch(
            network.offsets, network.neighbours, actions, self.actions, self._using
        )

    def _forget_shared_games(self) -> None:
        n_entries = len(self.network.neighbours)
        self._shared = {
            "neighbour_payoffs": np.zeros(n_entries, np.float32),
            "neighbour_played": np.zeros(n_entries, bool),
        }

    def _observe(self, played: np.ndarray) -> Observation:
        gist = None
        if "gist" in self.settings.observe:
            gist = np.empty(self._using.shape, np.float32)
            if self.round == 0:
                gist.fill(1 / self.n_actions)
            else:
                _gist(self.n_agents, self._using, self.network.degree, gist)
        return Observation(
            self._concept, self._mask, played, self.committed, self.network.offsets, gist,
            **self._published(self._concept), **self._shared,
        )  # fmt: skip

    def leader(self) -> Leader:
        if self.round == 0:
            return Leader((-1,), 0.0)
        action, adoption = _commonest(self.actions, self.measured, self.n_actions)
        return Leader((action,), adoption)

    def conventions(self) -> np.ndarray:
        return self.actions[:, None].copy()

    def efficacy(self) -> float:
        return self._agreeing / self.network.n_edges

    def scores(self) -> dict[str, float]:
        return {"adoption": self.leader().adoption, "efficacy": self.efficacy()}

    def state(self) -> np.ndarray:
        return one_hot(self.actions, self.n_actions).ravel()

    @property
    def state_size(self) -> int:
        return self.n_agents * self.n_actions


@unchecked
def _switch(
    offsets: np.ndarray, neighbours: np.ndarray, chosen: np.ndarray, actions: np.ndarray,
    using: np.ndarray,
) -> int:  # fmt: skip
    """Tell the neighbours of each agent that switched. Returns the change in agreeing edges."""
    gained = 0
    for i in range(len(actions)):
        old, new = actions[i], chosen[i]
        if old == new:
            continue
        actions[i] = new
        gained += using[i, new] - (using[i, old] if old >= 0 else 0)
        for edge in range(offsets[i], offsets[i + 1]):
            j = index(neighbours[edge])
            using[j, new] += 1
            using[j, old] -= old >= 0
    return gained


@unchecked
def _draw_initiators(tick: int, count: int, initiators: np.ndarray) -> None:
    """Floyd's sample of `count` distinct agents."""
    initiators[:] = False
    for newest in range(len(initiators) - count, len(initiators)):
        agent = below(draw(tick, newest), newest + 1)
        initiators[newest if initiators[agent] else agent] = True


@per_agent_unchecked
def _gist(first: int, last: int, using: np.ndarray, degree: np.ndarray, gist: np.ndarray) -> None:
    n_actions = gist.shape[1]
    for i in range(first, last):
        for start in range(0, n_actions, lanes.WIDTH):
            counts, total = lanes.load(using[i], start, 0), degree[i]
            if total == 0:  # nobody to see: uniform
                counts, total = lanes.repeat(1), n_actions
            lanes.store(gist[i], start, lanes.divide(counts, total))


@unchecked
def _commonest(actions: np.ndarray, measured: np.ndarray, n_actions: int) -> tuple[int, float]:
    """The commonest action and its share. A tie goes by the agents' order, not the actions'."""
    tally = np.zeros(n_actions, np.int64)
    for i in range(len(actions)):
        tally[actions[i]] += measured[i]
    most, i = tally.max(), 0
    while tally[actions[i]] < most:
        i += 1
    return actions[i], most / tally.sum()
