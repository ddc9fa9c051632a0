"""What the two array cores share: the network, seeding, checks, publishing and commitment."""

from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from conv_envs import generators
from conv_envs.board import Board
from conv_envs.chance import Purpose, Seed, Stream, generator
from conv_envs.commitment import Commitment
from conv_envs.jit import unchecked
from conv_envs.metrics import Leader
from conv_envs.network import Network
from conv_envs.network_files import load_network
from conv_envs.observation import Layout, Observation, constant
from conv_envs.settings import GENERATORS, GameSettings
from conv_envs.validation import InputError, require_memory


class Game(ABC):
    """A game on arrays, with the agent as first axis. It plays on for as long as it is stepped."""

    # A generated network exists from the first reset. The two differ once the game is rewired.
    network: Network
    starting_network: Network

    def __init__(self, settings: GameSettings) -> None:
        self.settings = settings
        self.n_concepts, self.n_actions = settings.shape
        self.running = False
        self.round = 0
        self._rng: np.random.Generator | None = None
        self._given = _given_network(settings)
        if self._given is None:
            size = settings.network, settings.n_agents, settings.mean_degree
            generators.check_generator(*size)
            self.n_agents, most_neighbours = settings.n_agents, generators.degree_bound(*size)
            n_edges = self.n_agents * (
                self.n_agents if settings.network == "complete" else settings.mean_degree
            )
            names = Network(range(self.n_agents), [], []) if settings.committed_agents else None
        else:
            self.n_agents, most_neighbours = self._given.n_agents, int(self._given.degree.max())
            n_edges, names = 2 * self._given.n_edges, self._given
        self.max_neighbours = settings.max_neighbours or most_neighbours
        self._shows_tables = not {"values", "neighbour_values"}.isdisjoint(settings.observe)
        self._require_memory(n_edges)
        if names is not None and settings.committed_agents:
            names.agents_labelled(settings.committed_agents)
        if self._given is not None:
            self._require_slots(self._given)
            self.network = self.starting_network = self._given

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.settings, self.max_neighbours)

    @property
    def network_name(self) -> str:
        """The path of the user's network file, or the name of their graph, if it has one."""
        source = self.settings.network
        if self._given is None:
            return ""
        return str(source if isinstance(source, str | PurePath) else getattr(source, "name", ""))

    def described_settings(self) -> dict[str, Any]:
        """The settings by name, with a given network as it was loaded: its source may change."""
        return dict(self.settings) | ({} if self._given is None else {"network": self._given})

    def reset(self, seed: Seed = None) -> Observation:
        """Begin a run. A seed redraws a generated network; None keeps it and draws on."""
        settings = self.settings
        if seed is not None or self._rng is None:
            self.starting_network = self._given or generators.generate(
                settings.network, settings.n_agents, settings.mean_degree, settings.rewire,
                generator(seed, Purpose.NETWORK),
            )  # fmt: skip
            self._rng = generator(seed, Purpose.GAME)
        self.running = False
        self._require_slots(self.starting_network)
        self.network, self.round = self.starting_network, 0
        self._stream = Stream(self._rng)
        self._board = Board(self.network, settings.shape) if self._shows_tables else None
        self._choices = np.zeros(self.n_agents, np.int32)
        self._nobody = self.committed = constant(np.zeros(self.n_agents, bool))
        everyone = settings.measure == "all"
        self.measured = ~self._nobody if everyone else self.network.largest_component()
        self._begin(self._rng)
        self.commitment = Commitment(settings, self.network, self._rng)
        if self.measured[self.commitment.agents].sum() == self.measured.sum():
            raise InputError("committed_share or committed_agents leaves no agent to measure")
        if self.commitment.waiting and self.commitment.begins(0, None):
            self._commit()
        self.running = True
        return self._observe(self._nobody)

    def step(self, actions: ArrayLike) -> tuple[Observation, np.ndarray]:
        """Play one round with an action for each agent. Returns (observation, rewards)."""
        self.require_running("step")
        self._accept(actions)
        rewards, played = self._play(self._choices)
        self.round += 1
        if self.commitment.waiting:
            time, part = divmod(self.round, self.settings.rounds_per_unit)
            if part == 0 and self.commitment.begins(time, self.leader()):
                self._commit()
        return self._observe(played), rewards

    def publish(self, tables: ArrayLike, changed: np.ndarray | None = None) -> None:
        """Show a copy of every agent's Q or R table from the next observation on.

        `tables` is (agents, concepts, actions); with one concept, (agents, actions) will do.
        `changed` is a promise that only row `changed[i]` of agent i's table is new.
        """
        self.require_reset("publish")
        shape = (self.n_agents, self.n_concepts, self.n_actions)
        try:
            tables = np.ascontiguousarray(tables, np.float32)
        except (TypeError, ValueError):
            raise InputError(f"published tables should be numbers of shape {shape}") from None
        if tables.shape != shape:
            if self.n_concepts > 1 or tables.shape != shape[::2]:
                raise InputError(
                    f"published tables should have shape {shape}: agents, concepts, actions "
                    f"(got {tables.shape})"
                )
            tables = tables.reshape(shape)
        if changed is None and not np.isfinite([tables.min(), tables.max()]).all():
            raise InputError("published tables should be finite in float32 (got NaN or infinity)")
        if self._board is None:
            return
        if changed is None:
            np.copyto(self._board.tables, tables, where=~self.committed[:, None, None])
        else:
            self._board.post_rows(tables, np.asarray(changed), self.committed)

    def rewire(self, dropped: ArrayLike, added: ArrayLike) -> None:
        """Between units of time, drop and add edges (pairs of agent numbers) for this run."""
        self.require_running("rewire")
        if self.round % self.settings.rounds_per_unit:
            raise InputError(f"rewire() is allowed only between {self.settings.time_unit}s")
        network = self.network.rewired(dropped, added)
        if network.n_edges == 0:
            raise InputError("rewire() should leave at least one edge")
        self._require_slots(network)
        self.network = network
        if self._board is not None:
            self._board.weigh(network)
        self._rewired()

    def judged(self, leader: Leader) -> Leader:
        """`leader`, marked as barred if the game's rules don't let it be a convention."""
        return leader

    @abstractmethod
    def leader(self) -> Leader:
        """The commonest of `conventions()` among the measured agents."""

    @abstractmethod
    def conventions(self) -> np.ndarray:
        """What each agent has been seen to use for each concept: (agents, concepts)."""

    @abstractmethod
    def efficacy(self) -> float:
        """Efficacy in the last whole unit of time."""

    @abstractmethod
    def scores(self) -> dict[str, float]:
        """The figures that infos carry."""

    @abstractmethod
    def state(self) -> np.ndarray:
        """The whole game as one flat float32 array of `state_size` zeros and ones."""

    @property
    @abstractmethod
    def state_size(self) -> int: ...

    @abstractmethod
    def _begin(self, rng: np.random.Generator) -> None: ...

    @abstractmethod
    def _rewired(self) -> None:
        """Bring whatever was derived from the network up to date."""

    @abstractmethod
    def _play(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns the rewards, and who played."""

    @abstractmethod
    def _observe(self, played: np.ndarray) -> Observation: ...

    def _published(self, concept: np.ndarray) -> dict[str, Any]:
        """The blocks that show published tables."""
        blocks: dict[str, Any] = {}
        if self._board is not None:
            if "values" in self.settings.observe:
                blocks["values"] = self._board.values(concept)
                blocks["own_weight"] = self._board.own_weight
            if "neighbour_values" in self.settings.observe:
                by_edge = self._board.by_edge(concept)
                blocks["neighbour_values"], blocks["neighbour_weights"] = by_edge
        return blocks

    def _commit(self) -> None:
        committed = np.zeros(self.n_agents, bool)
        committed[self.commitment.agents] = True
        self.committed, self.measured = constant(committed), self.measured & ~committed
        if self._board is not None:
            self._board.tables[committed] = 0

    def _accept(self, actions: ArrayLike) -> None:
        """Check the actions, and copy them to where no caller can change them."""
        try:
            actions = np.asarray(actions)
        except ValueError:  # ragged
            actions = np.asarray(actions, object)
        if actions.shape != (self.n_agents,) or actions.dtype.kind not in "iu":
            raise InputError(
                f"actions should be {self.n_agents} whole numbers, one for each agent "
                f"(got {actions.dtype} of shape {actions.shape})"
            )
        if not _copy_if_in_range(actions, self.n_actions, self._choices):
            agent = np.flatnonzero((actions < 0) | (actions >= self.n_actions))[0]
            raise InputError(
                f"the action of agent_{agent} should be from 0 to {self.n_actions - 1} "
                f"(got {actions[agent]})"
            )

    def require_reset(self, call: str) -> None:
        if self._rng is None:
            raise InputError(f"{call}() needs a run: call reset() first")

    def require_running(self, call: str) -> None:
        if not self.running:
            raise InputError(f"{call}() needs a run in progress: call reset() first")

    def _require_slots(self, network: Network) -> None:
        padded = not {"neighbour_values", "neighbour_payoffs"}.isdisjoint(self.settings.observe)
        if padded and (most := network.degree.max()) > self.max_neighbours:
            raise InputError(
                f"max_neighbours should be at least the largest degree, {most} "
                f"(got {self.max_neighbours})"
            )

    def _require_memory(self, n_edges: int) -> None:
        concepts, actions = self.settings.shape
        cells = self.n_agents * (4 * concepts + 6 * actions + 16) + n_edges
        cells += self._shows_tables * self.n_agents * concepts * actions
        cells += ("neighbour_values" in self.settings.observe) * 2 * n_edges * (actions + 4)
        sizes = ", ".join(
            f"{name}={getattr(self.settings, name)}"
            for name in ("n_concepts", "n_words", "n_actions", "observe")
            if hasattr(self.settings, name)
        )
        require_memory(4 * cells, f"n_agents={self.n_agents} with {sizes}")


def _given_network(settings: GameSettings) -> Network | None:
    """The user's own network, or None if it is to be generated."""
    source = settings.network
    if isinstance(source, str) and source in GENERATORS:
        return None
    if isinstance(source, Network):
        network = source
    elif hasattr(source, "edges"):
        network = Network.from_networkx(source)
    else:
        network = load_network(source, settings.columns)
    if network.n_edges == 0:
        raise InputError("network is empty: it should have at least one edge between two agents")
    return network


@unchecked
def _copy_if_in_range(actions: np.ndarray, n_actions: int, target: np.ndarray) -> bool:
    outside = 0
    for i in range(len(target)):
        outside += (actions[i] < 0) | (actions[i] >= n_actions)
        target[i] = actions[i]
    return outside == 0


def one_hot(choices: np.ndarray, size: int) -> np.ndarray:
    """A new last axis of `size` zeros with a 1 at the choice; all zeros for a choice of -1."""
    return (choices[..., None] == np.arange(size)).astype(np.float32)
