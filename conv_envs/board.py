"""The tables that agents publish, and what their neighbours see of them."""

import numpy as np

from conv_envs import lanes
from conv_envs.jit import index, per_agent, per_agent_unchecked
from conv_envs.network import Network
from conv_envs.observation import constant
from conv_envs.prefetch import fetch, fetch_ahead

# Entries in a board that stays in a core's own cache, where prefetching only costs.
CACHE_SIZED = 2**17


class Board:
    """A snapshot of every agent's published Q or R table."""

    def __init__(self, network: Network, shape: tuple[int, int]) -> None:
        self.tables = np.zeros((network.n_agents, *shape), np.float32)
        self.weigh(network)

    def weigh(self, network: Network) -> None:
        """Equation 4: f(i,j) = degree(j) / the total degree of i and its neighbours."""
        self._network = network
        self._degree = network.degree.astype(np.float32)
        self._total = np.empty_like(self._degree)
        _total_degree(
            network.n_agents, network.offsets, network.neighbours, network.degree, self._total
        )
        # An agent without neighbours has all the weight itself.
        self.own_weight = constant(np.maximum(self._degree, 1) / self._total)

    def post_rows(self, tables: np.ndarray, concept: np.ndarray, silent: np.ndarray) -> None:
        """Copy one row of each agent's table. Silent agents keep their zeros."""
        _post_rows(len(self.tables), tables, concept, silent, self.tables)

    def values(self, concept: np.ndarray) -> np.ndarray:
        """The neighbours' part of equations 3 and 8, for every action."""
        n_agents, _, n_actions = self.tables.shape
        values, network = np.empty((n_agents, n_actions), np.float32), self._network
        _weighted_sums(
            n_agents, network.offsets, network.neighbours, self._degree, self._total,
            self.tables, concept, values,
        )  # fmt: skip
        return values

    def by_edge(self, concept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each neighbour's row for the agent's concept, and its weight."""
        neighbours, degree = self._network.neighbours, self._network.degree
        rows = self.tables[neighbours, np.repeat(concept, degree)]
        return rows, self._degree[neighbours] / np.repeat(self._total, degree)


@per_agent_unchecked
def _total_degree(
    first: int, last: int, offsets: np.ndarray, neighbours: np.ndarray, degree: np.ndarray,
    total: np.ndarray,
) -> None:  # fmt: skip
    for i in range(first, last):
        around = degree[i]
        for j in neighbours[offsets[i] : offsets[i + 1]]:
            around += degree[j]
        total[i] = max(around, 1)


@per_agent
def _post_rows(
    first: int, last: int, tables: np.ndarray, concept: np.ndarray, silent: np.ndarray,
    board: np.ndarray,
) -> None:  # fmt: skip
    for i in range(first, last):
        fetch_ahead(tables, concept, i)
        fetch_ahead(board, concept, i)
        if not silent[i]:
            s = index(concept[i])
            lanes.copy_row(tables[i, s], board[i, s])


@per_agent_unchecked
def _weighted_sums(
    first: int, last: int, offsets: np.ndarray, neighbours: np.ndarray, degree: np.ndarray,
    total: np.ndarray, board: np.ndarray, concept: np.ndarray, values: np.ndarray,
) -> None:  # fmt: skip
    for i in range(first, last):
        later = i + 2
        if later < last and board.size > CACHE_SIZED:
            for neighbour in neighbours[offsets[later] : offsets[later + 1]]:
                fetch(board, neighbour, concept[later])
        s = index(concept[i])
        for start in range(0, values.shape[1], lanes.WIDTH):
            weighted = lanes.repeat(0)
            for neighbour in neighbours[offsets[i] : offsets[i + 1]]:
                j = index(neighbour)
                row = lanes.load(board[j, s], start, 0)
                weighted = lanes.add(weighted, lanes.scale(row, degree[j]))
            lanes.store(values[i], start, lanes.divide(weighted, total[i]))
