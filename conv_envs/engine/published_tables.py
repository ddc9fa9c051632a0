"""The tables that agents publish, and what their neighbours see of them."""

import math
from collections.abc import Collection
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from conv_envs.engine.labels import Labels
from conv_envs.jit import compilable, index, kernel, per_agent, vectors
from conv_envs.jit.arrays import copy_into
from conv_envs.jit.compiler import inner
from conv_envs.jit.prefetch import fetch
from conv_envs.network import Network
from conv_envs.networks.rates import rates_of
from conv_envs.validation import InputError

# Entries in tables that stay in a core's own cache, where prefetching only costs.
CACHE_SIZED = 2**17
AHEAD = 2  # agents


class PublishedTables:
    """A snapshot of every agent's published Q or R table, in the game's numbering.

    Until a table is published it holds each agent's mean rewards, the R of equation 7.
    """

    def __init__(self, network: Network, shape: tuple[int, int], labels: Labels) -> None:
        self._labels, self.is_published = labels, False
        self.n_agents, (self._n_concepts, self._n_actions) = network.n_agents, shape
        # Rows are read a whole vector at a time, so the last one needs room behind it.
        spare = math.ceil(vectors.WIDTH / math.prod(shape))
        self._padded = np.zeros((self.n_agents + spare, *shape), np.float32)
        self._silent = np.zeros(self.n_agents, bool)
        self.rewired(network)

    @property
    def tables(self) -> np.ndarray:
        """What is shown: (agents, concepts, actions)."""
        return self._padded[: self.n_agents]

    def rewired(self, network: Network) -> None:
        """Follow a change of the network."""
        self._network, self._offsets = network, network.offsets
        rates = rates_of(network)
        self._degree = (rates or network).degree.astype(np.float32)
        self.edge_weights = None if rates is None else rates.felt.astype(np.float32)
        self._total_degree = self._degree * self.n_agents  # so it is if the network is complete
        if network.is_complete:
            self._running_sums = np.empty((self._n_concepts, self._n_actions))
            self._earlier_sums = np.empty((self.n_agents, self._n_actions))
        else:
            self._neighbours = network.neighbours
            self._add_up_degrees(self.edge_weights)
        # An agent without neighbours has all the weight itself.
        self.own_weight = np.maximum(self._degree, 1) / self._total_degree

    def silence(self, agents: np.ndarray) -> None:
        """Let these agents show zeros from now on."""
        self._silent[agents], self.tables[agents] = True, 0

    def unsilence(self, agents: np.ndarray) -> None:
        """Let these agents show their tables again, from when they next publish."""
        self._silent[agents] = False

    def forget(self, agents: np.ndarray, labels: Labels) -> None:
        """Blank the tables of newcomers, who have brought their own numbering."""
        self._labels, self.tables[agents] = labels, 0
        if not self.is_published:
            self.times_played[agents] = 0

    def note_rewards(
        self, concept: np.ndarray, actions: np.ndarray, rewards: np.ndarray, played: np.ndarray
    ) -> None:
        """Take in a round's rewards, if those are what is shown."""
        if not self.is_published:
            self.average_rewards(concept, actions, rewards, played, self.times_played)

    @cached_property
    def times_played(self) -> np.ndarray:
        """How often each agent has played each action, while mean rewards are shown."""
        return np.zeros(self.tables.shape, np.int32)

    def publish(self, tables: np.ndarray, changed: np.ndarray | None) -> None:
        """Copy the tables, or only row `changed[i]` of each agent i's."""
        if not self.is_published:
            self.is_published, self.tables[:] = True, 0
        if changed is None:
            in_game = self._labels.tables_for_game(tables)
            np.copyto(self.tables, in_game, where=~self._silent[:, None, None])
        else:
            self.publish_rows(tables, np.asarray(changed), self._labels.own_action)

    def blocks(self, observe: Collection[str], concept: np.ndarray) -> dict[str, np.ndarray]:
        """Return the fields of an `Observation` that show published tables."""
        blocks: dict[str, np.ndarray] = {}
        if "values" in observe:
            values = np.empty((self.n_agents, self._n_actions), np.float32)
            if self._network.is_complete:
                self.sum_all_others(concept, values)
            else:
                self.sum_neighbours(concept, self.edge_weights, AHEAD, values)
            blocks |= {"values": values, "own_weight": self.own_weight.copy()}
        if "neighbour_values" in observe:
            neighbours, degree = self._network.neighbours, np.diff(self._offsets)
            total = np.repeat(self._total_degree, degree)
            blocks["neighbour_values"] = self.tables[neighbours, np.repeat(concept, degree)]
            blocks["neighbour_weights"] = self._degree[neighbours] / total
            if self.edge_weights is not None:
                blocks["neighbour_weights"] *= self.edge_weights
        return blocks

    @compilable
    def sum_all_others(self, concept: np.ndarray, values: np.ndarray) -> None:
        """Do what `sum_neighbours` does, on a complete network and without reading its edges."""
        _sum_all_others(self._padded, concept, self._running_sums, self._earlier_sums, values)

    @per_agent(checked=False)
    def _add_up_degrees(self, i: int, weights: np.ndarray | None) -> None:
        """Equation 4: f(i,j) = degree(j) / the total degree of i and its neighbours."""
        total = 0.0 + self._degree[i]  # in float64
        for edge in range(np.uint64(self._offsets[i]), np.uint64(self._offsets[i + 1])):
            total += _by_weight(self._degree[index(self._neighbours[edge])], weights, edge)
        self._total_degree[i] = max(total, 1)

    @per_agent
    def average_rewards(
        self,
        i: int,
        concept: np.ndarray,
        actions: np.ndarray,
        rewards: np.ndarray,
        played: np.ndarray,
        times_played: np.ndarray,
    ) -> None:
        """Add each agent's reward to its mean for the action that it played."""
        if played[i] and not self._silent[i]:
            entry = i, concept[i], actions[i]
            times_played[entry] += 1
            self._padded[entry] += (rewards[i] - self._padded[entry]) / times_played[entry]

    @per_agent
    def publish_rows(
        self, i: int, tables: np.ndarray, concept: np.ndarray, own_action: np.ndarray | None
    ) -> None:
        """Copy row `concept[i]` of each agent's table, into the game's numbering."""
        if not self._silent[i]:
            s = index(concept[i])
            row, published = tables[i, s], self._padded[i, s]
            if own_action is None:
                copy_into(row, published)
            else:
                for action in range(len(row)):
                    published[action] = row[own_action[i, action]]

    @per_agent(checked=False)
    def sum_neighbours(
        self,
        i: int,
        concept: np.ndarray,
        weights: np.ndarray | None,
        ahead: int,
        values: np.ndarray,
    ) -> None:
        """Fill in the neighbours' part of equations 3 and 8, for every action.

        The rows that agent `i + ahead` will read are asked for meanwhile, unless that is 0.
        """
        offsets, neighbours, n_actions = self._offsets, self._neighbours, self._n_actions
        later = i + ahead
        if ahead and later < self.n_agents and self._padded.size > CACHE_SIZED:
            for j in neighbours[offsets[later] : offsets[later + 1]]:
                fetch(self._padded, j, concept[later])
        for first in range(0, n_actions, vectors.WIDTH):
            total, in_table = vectors.zeros(), concept[i] * n_actions + first
            for edge in range(np.uint64(offsets[i]), np.uint64(offsets[i + 1])):
                j = neighbours[edge]
                start = j * self._n_concepts * n_actions + in_table
                degree = _by_weight(self._degree[index(j)], weights, edge)
                total = vectors.add_scaled(total, self._padded, start, degree)
            count = min(n_actions - first, vectors.WIDTH)
            vectors.store_divided(total, self._total_degree[i], values[i], first, count)


@kernel(checked=False, allocates=False)
def _sum_all_others(
    tables: np.ndarray,
    concept: np.ndarray,
    running: np.ndarray,
    earlier: np.ndarray,
    values: np.ndarray,
) -> None:
    """Add those before an agent to those after it: taking its own from the total loses digits."""
    n_agents, n_actions = values.shape
    for is_backwards in (False, True):
        for s in range(len(running)):
            for a in range(n_actions):
                running[s, a] = 0
        for k in range(n_agents):
            i = index(n_agents - 1 - k if is_backwards else k)
            for a in range(n_actions):
                if is_backwards:
                    values[i, a] = (earlier[i, a] + running[index(concept[i]), a]) / n_agents
                else:
                    earlier[i, a] = running[index(concept[i]), a]
            for s in range(len(running)):
                for a in range(n_actions):
                    running[s, a] += tables[i, s, a]


@inner
def _by_weight(degree: float, weights: np.ndarray | None, edge: int) -> float:
    if weights is None:
        return degree
    return degree * weights[edge]


def checked_tables(tables: ArrayLike, shape: tuple[int, ...], scan: bool) -> np.ndarray:
    """`tables` as float32 of this shape. `scan` also looks for NaN and infinity."""
    try:
        tables = np.ascontiguousarray(tables, np.float32)
    except (TypeError, ValueError):
        raise InputError(f"published tables should be numbers of shape {shape}") from None
    if tables.shape != shape:
        if shape[-2] > 1 or tables.shape != (*shape[:-2], shape[-1]):
            axes = ", ".join(["worlds", "agents", "concepts", "actions"][-len(shape) :])
            raise InputError(
                f"published tables should have shape {shape}: {axes} (got {tables.shape})"
            )
        tables = tables.reshape(shape)
    if scan and not np.isfinite([tables.min(), tables.max()]).all():
        raise InputError("published tables should be finite in float32 (got NaN or infinity)")
    return tables
