"""Many independent worlds of one game, stepped together: `env.batched(n_worlds)`."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from conv_envs.engine.observation import Observation
from conv_envs.engine.published_tables import checked_tables
from conv_envs.engine.requirements import require_choices, require_not_a_setting
from conv_envs.engine.union import Union
from conv_envs.engine.world import World
from conv_envs.engine.world_in_union import WorldInUnion
from conv_envs.network import Network
from conv_envs.rng import Purpose, Seed, generator
from conv_envs.validation import Checked, Count, InputError, check


class _Size(Checked):
    n_worlds: Count


class Batch:
    """Plays many independent worlds of one game, for as long as it is stepped.

    Arrays begin with the axes (worlds, agents). The per-neighbour blocks and `offsets` have no
    world axis. Like `edge_index`, they number agent i of world w as `w * n_agents + i`.
    """

    networks: list[Network]  # each world's as it is now, from the first reset

    def __init__(self, like: World, max_cycles: int, n_worlds: int) -> None:
        self.max_cycles = max_cycles  # where an adapter ends an episode
        self.n_worlds = check(_Size, {"n_worlds": n_worlds}).n_worlds
        self.game, self.settings, self.layout = like.game, like.settings, like.layout
        self.n_agents, self._source = like.n_agents, like.source
        self.n_concepts, self.n_actions = self.settings.shape
        together = type(like)(self.game, self.settings, self._source, self.n_worlds)
        self.is_union = self.game.plays_unions and not self.settings.keeps_worlds_apart
        self.cores = [together] if self.is_union else self._one_by_one(type(like))
        self._rng: np.random.Generator | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        if "cores" in self.__dict__:
            require_not_a_setting(self.settings, name, value)
        super().__setattr__(name, value)

    def _one_by_one(self, kind: type[World]) -> list[World]:
        return [kind(self.game, self.settings, self._source) for _ in range(self.n_worlds)]

    def reset(self, seed: Seed = None) -> Observation:
        """Begin a run in every world, on a new network unless the network was given.

        Args:
            seed: decides all the worlds. Without one, the random draws go on.

        Returns:
            What the agents see first.
        """
        if seed is not None or self._rng is None:
            self._rng = generator(seed, Purpose.WORLDS)
        seeds = self._rng.integers(2**53, size=self.n_worlds).tolist()
        self.networks = [self._source.draw(each) for each in seeds]
        self._edge_index: np.ndarray | None = None
        networks = [Union(self.networks)] if self.is_union else self.networks
        return self._joined(list(map(type(self.cores[0]).reset, self.cores, seeds, networks)))

    def step(self, actions: ArrayLike) -> tuple[Observation, np.ndarray]:
        """Play one round.

        Args:
            actions: a whole number for each agent, as (worlds, agents).

        Returns:
            The next observation and the rewards.
        """
        self.cores[0].require_run("step")
        actions = np.asarray(actions)
        if actions.shape != (shape := (self.n_worlds, self.n_agents)):
            raise InputError(f"actions should be (worlds, agents) = {shape} (got {actions.shape})")
        if not self.is_union:  # so that a mistake leaves every world as it was
            require_choices("action", actions.ravel(), self.n_actions, np.empty(actions.size, int))
        outcomes = map(World.step, self.cores, actions.reshape(len(self.cores), -1))
        seen, rewards = zip(*outcomes, strict=True)
        if self.settings.relink:
            self.networks, self._edge_index = [core.network for core in self.cores], None
        return self._joined(list(seen)), self._by_world(rewards)

    def publish(self, tables: ArrayLike) -> None:
        """Show `tables` of (worlds, agents, concepts, actions) to the neighbours, from now on."""
        shape = self.n_worlds, self.n_agents, *self.settings.shape
        by_core = checked_tables(tables, shape, scan=True).reshape(len(self.cores), -1, *shape[2:])
        for core, own in zip(self.cores, by_core, strict=True):
            core.publish(own)

    def flatten(self, seen: Observation) -> np.ndarray:
        """Return an observation as PettingZoo's API shows it: float32 (worlds, agents, size)."""
        flat = {
            name: block.reshape(-1, *block.shape[2:]) for name, block in _by_agent(seen).items()
        }
        return self._by_world([self.layout.flatten(seen._replace(**flat))])

    def probe(self, concept: int) -> Observation:
        """Return what every agent would see if this were its concept and nothing were barred."""
        return self._joined([core.probe(concept) for core in self.cores])

    @property
    def round(self) -> int:
        """Rounds played since the reset."""
        return self.cores[0].round

    @property
    def edge_index(self) -> np.ndarray:
        """Both directions of every edge, as PyTorch Geometric has them: int64 (2, edges)."""
        self.cores[0].require_run("edge_index")
        if self._edge_index is None:
            union = self.cores[0].network if self.is_union else Union(self.networks)
            agents = np.arange(union.n_agents).repeat(union.degree)
            self._edge_index = np.stack([agents, union.neighbours])
        return self._edge_index

    def conventions(self) -> np.ndarray:
        """Return what each agent was seen to use for each concept, in the game's numbering."""
        self.cores[0].require_run("conventions")
        return self._by_world(core.conventions() for core in self.cores)

    def state(self) -> np.ndarray:
        """Return each world's `env.state()`, as a row."""
        return np.concatenate([core.state() for core in self.cores]).reshape(self.n_worlds, -1)

    def worlds(self) -> Sequence[World | WorldInUnion]:
        """Return each world as it is now, for measuring."""
        self.cores[0].require_run("worlds")
        return WorldInUnion.each_of(self.cores[0], self.networks) if self.is_union else self.cores

    def scores(self) -> dict[str, np.ndarray]:
        """Return the figures that infos carry, by name, with an entry for each world."""
        self.cores[0].require_run("scores")
        rows = [world.scores() for world in self.worlds()]
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}

    def _joined(self, parts: list[Observation]) -> Observation:
        seen = parts[0]
        if len(parts) > 1:
            blocks: Any = zip(*parts, strict=True)
            seen = Observation._make(None if b[0] is None else np.concatenate(b) for b in blocks)
            degrees = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])
            seen = seen._replace(offsets=degrees.cumsum())
        return seen._replace(**{name: self._by_world([b]) for name, b in _by_agent(seen).items()})

    def _by_world(self, parts: Iterable[np.ndarray]) -> np.ndarray:
        first, *others = parts
        whole = np.concatenate([first, *others]) if others else first
        return whole.reshape(self.n_worlds, self.n_agents, *whole.shape[1:])


def _by_agent(seen: Observation) -> dict[str, np.ndarray]:
    return {
        name: block
        for name, block in zip(seen._fields, seen, strict=True)
        if block is not None and not name.startswith(("neighbour", "offsets"))
    }
