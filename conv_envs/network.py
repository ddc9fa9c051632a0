"""An undirected simple graph in compressed sparse row form."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from conv_envs.jit import kernel
from conv_envs.validation import InputError

if TYPE_CHECKING:
    import networkx


class Network:
    """Agent i's neighbours are `neighbours[offsets[i]:offsets[i + 1]]`, in rising order.

    `labels[i]` is the user's name for agent i. A network never changes: its arrays are read-only.
    """

    def __init__(self, labels: Sequence[Hashable], sources: ArrayLike, targets: ArrayLike) -> None:
        """Link agents by number. Direction is ignored, and self-loops and repeats are dropped."""
        size = len(labels)
        ends = np.array([sources, targets], np.int64).reshape(2, -1)
        if ends.size and not 0 <= ends.min() <= ends.max() < size:
            raise InputError(f"the ends of an edge should be agent numbers from 0 to {size - 1}")
        one, other = ends[:, ends[0] != ends[1]]
        pairs = np.unique(np.concatenate([one << 32 | other, other << 32 | one]))
        self.labels = labels
        self.offsets = np.searchsorted(pairs, np.arange(size + 1) << 32)  # int64
        self.neighbours = pairs.astype(np.int32)
        self.degree = np.diff(self.offsets).astype(np.int32)
        for array in (self.offsets, self.neighbours, self.degree):
            array.flags.writeable = False

    @classmethod
    def from_networkx(cls, graph: "networkx.Graph") -> Self:
        """Agents follow the graph's node order. The graph is not changed."""
        number = {label: agent for agent, label in enumerate(graph)}
        edges = np.array([(number[u], number[v]) for u, v in graph.edges()], np.int64)
        return cls(list(number), *edges.reshape(-1, 2).T)

    def to_networkx(self) -> "networkx.Graph":
        import networkx

        graph = networkx.Graph()
        graph.add_nodes_from(self.labels)
        graph.add_edges_from((self.labels[u], self.labels[v]) for u, v in self.edges().tolist())
        return graph

    @property
    def n_agents(self) -> int:
        return len(self.degree)

    @property
    def n_edges(self) -> int:
        return len(self.neighbours) // 2

    def neighbours_of(self, agent: int) -> np.ndarray:
        return self.neighbours[self.offsets[agent] : self.offsets[agent + 1]]

    def edges(self) -> np.ndarray:
        """Each edge once, as a row of two agent numbers, the lower first."""
        sources = np.repeat(np.arange(self.n_agents, dtype=np.int32), self.degree)
        return np.column_stack([sources, self.neighbours])[sources < self.neighbours]

    def agents_labelled(self, labels: Iterable[Hashable]) -> np.ndarray:
        """The numbers of the agents with these labels, or with labels that print like them."""
        number: dict[Hashable, int] = {str(label): i for i, label in enumerate(self.labels)}
        number |= {label: i for i, label in enumerate(self.labels)}
        found = []
        for label in labels:
            if label not in number and str(label) not in number:
                raise InputError(f"the network has no node labelled {label!r}")
            found.append(number[label if label in number else str(label)])
        return np.array(found, np.int64)

    def groups(self, kinds: np.ndarray) -> np.ndarray:
        """Number the connected groups of agents of one kind, each by its first agent."""
        return _groups(self.offsets, self.neighbours, np.asarray(kinds, np.int32))

    @cached_property
    def components(self) -> np.ndarray:
        """Each agent's component, numbered by its first agent."""
        return self.groups(np.zeros(self.n_agents, np.int32))

    def largest_component(self) -> np.ndarray:
        """True for the agents of the largest component."""
        return self.components == np.bincount(self.components).argmax()

    def __repr__(self) -> str:
        return f"Network({self.n_agents} agents, {self.n_edges} edges)"


@kernel
def _groups(offsets: np.ndarray, neighbours: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    group = np.full(len(offsets) - 1, -1, np.int32)
    queue = np.empty_like(group)
    for first in range(len(group)):
        if group[first] >= 0:
            continue
        group[first], queue[0] = first, first
        head, tail = 0, 1
        while head < tail:
            i = queue[head]
            head += 1
            for j in neighbours[offsets[i] : offsets[i + 1]]:
                if group[j] < 0 and kinds[j] == kinds[first]:
                    group[j], queue[tail] = first, j
                    tail += 1
    return group
