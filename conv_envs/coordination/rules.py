"""The coordination game's rules (section 2 of the gist paper)."""

import pkgutil
from typing import Any

import numpy as np

from conv_envs.coordination.bilateral import Bilateral, WeightedBilateral
from conv_envs.coordination.multilateral import Multilateral
from conv_envs.coordination.spec import CoordinationSettings
from conv_envs.coordination.step import StepInputs
from conv_envs.game.action_rules import ActionRules
from conv_envs.game.rules import MATCHING, Rules
from conv_envs.jit import compilable, kernel
from conv_envs.network import Network
from conv_envs.networks import edge_rows
from conv_envs.rng import draw, randint
from conv_envs.validation import InputError


class CoordinationRules(ActionRules):
    """`initiators` marks who began games in this step. A reward is the mean over one's games."""

    settings: CoordinationSettings

    def __init__(
        self, settings: CoordinationSettings, network: Network, rng: np.random.Generator
    ) -> None:
        super().__init__(settings, network, rng)
        self.initiators = np.ones(self.n_agents, bool)
        self._world_size = self.n_agents // network.n_worlds
        self._n_initiators = max(1, round(settings.initiator_share * self._world_size))
        self._games = self._games_of_mode()
        if "neighbour_payoffs" in settings.observe:
            self.edge_payoffs = np.zeros(len(self.neighbours), np.float32)
            self.edge_played = np.zeros(len(self.neighbours), bool)

    @classmethod
    def for_settings(cls, settings: CoordinationSettings) -> type[Rules]:
        if settings.updating == "synchronous":
            return cls
        if cls is not CoordinationRules:
            raise InputError(f"updating='asynchronous' would leave out {cls.__name__}'s own rules")
        return pkgutil.resolve_name("conv_envs.coordination.asynchronous:AsynchronousRules")

    @compilable
    def pay(self, tick: int, rewards: np.ndarray, played: np.ndarray) -> None:
        everybody = self._n_initiators == self._world_size
        if not everybody:
            _draw_initiators(tick, self._n_initiators, self._world_size, self.initiators)
        counts, initiators = self.neighbour_action_counts, self.initiators
        step = StepInputs(
            self.offsets, self.neighbours, self.actions, counts, initiators, everybody
        )
        self._games.pay(tick, step, rewards, played)
        self._pay_by_edge(step, self.edge_payoffs, self.edge_played)

    def _pay_by_edge(self, step: StepInputs, payoffs: Any, played: Any) -> None:
        if payoffs is not None:
            self._games.pay_by_edge(step, payoffs, played)

    @classmethod
    def payoff_matrices(cls, settings: CoordinationSettings) -> np.ndarray | None:
        if settings.mode != "bilateral":
            return None
        return MATCHING if settings.payoffs is None else np.array([settings.payoffs] * 2, float)

    def new_payoffs(self, settings: CoordinationSettings) -> None:
        super().new_payoffs(settings)
        self._games = self._games_of_mode()

    def rewired(self, network: Network) -> None:
        if self.edge_payoffs is not None and self.edge_played is not None:
            self.edge_payoffs = edge_rows.carried_over(self.edge_payoffs, self.network, network)
            self.edge_played = edge_rows.carried_over(self.edge_played, self.network, network)
        super().rewired(network)

    def forget(self, agents: np.ndarray) -> None:
        super().forget(agents)
        if self.edge_payoffs is not None and self.edge_played is not None:
            theirs = edge_rows.touching(self.network, agents)
            self.edge_payoffs[theirs] = self.edge_played[theirs] = 0

    def failures(self) -> np.ndarray:
        initiated = self.initiators.repeat(self.network.degree)
        initiators = np.flatnonzero(self.initiators)
        pairs = initiators.repeat(self.network.degree[initiators]), self.neighbours[initiated]
        return self._games.failures(np.column_stack(pairs), self.actions, self.rng)

    def _games_of_mode(self) -> Bilateral | Multilateral:
        if self.rates is not None:
            return WeightedBilateral(self.settings, self.rates)
        mode = Bilateral if self.settings.mode == "bilateral" else Multilateral
        return mode(self.settings, self.n_agents)


@kernel(checked=False, allocates=False)
def _draw_initiators(tick: int, count: int, world_size: int, initiators: np.ndarray) -> None:
    """Floyd's sample of `count` distinct agents in each world."""
    for agent in range(len(initiators)):
        initiators[agent] = False
    for first in range(0, len(initiators), world_size):
        for newest in range(first + world_size - count, first + world_size):
            agent = first + randint(draw(tick, newest), newest - first + 1)
            initiators[newest if initiators[agent] else agent] = True
