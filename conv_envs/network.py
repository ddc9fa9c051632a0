"""The network: an undirected simple graph whose nodes are agents."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from conv_envs import csr
from conv_envs.validation import InputError

if TYPE_CHECKING:
    import networkx

_State = tuple[Sequence[Hashable], np.ndarray, np.ndarray, str]


class Network:
    """Agent i's neighbours are `neighbours[offsets[i]:offsets[i + 1]]`, in rising order.

    `labels[i]` is the user's name for agent i. A network never changes: its arrays are read-only.
    """

    labels: Sequence[Hashable]
    offsets: np.ndarray  # int64
    neighbours: np.ndarray  # int32
    degree: np.ndarray  # int32
    report: str  # for a network from a file: what was found, merged, dropped and ignored

    def __init__(self, labels: Sequence[Hashable], sources: ArrayLike, targets: ArrayLike) -> None:
        """Link agents by number. Direction is ignored, and self-loops and repeats are dropped."""
        one, other = _agent_numbers(sources).ravel(), _agent_numbers(targets).ravel()
        if len(one) != len(other):
            raise InputError(f"there are {len(one)} sources but {len(other)} targets")
        size = len(labels)
        if len(one) and not (
            min(one.min(), other.min()) >= 0 and max(one.max(), other.max()) < size
        ):
            raise InputError(f"the ends of an edge should be agent numbers from 0 to {size - 1}")
        self.__setstate__((labels, *csr.build(size, one, other), ""))

    def __getstate__(self) -> _State:
        return self.labels, self.offsets, self.neighbours, self.report

    def __setstate__(self, state: _State) -> None:
        self.labels, self.offsets, self.neighbours, self.report = state
        self.degree = (self.offsets[1:] - self.offsets[:-1]).astype(np.int32)
        for array in (self.offsets, self.neighbours, self.degree):
            array.setflags(write=False)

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

    def rewired(self, dropped: ArrayLike, added: ArrayLike) -> Self:
        """A copy without the `dropped` edges and with the `added` ones: rows of two agents."""
        edges = _edge_rows(dropped), _edge_rows(added)
        offsets, neighbours = csr.rewire(self.offsets, self.neighbours, *edges)
        network = object.__new__(type(self))
        network.__setstate__((self.labels, offsets, neighbours, ""))
        return network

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
        return csr.groups(self.offsets, self.neighbours, np.asarray(kinds, np.int32))

    @cached_property
    def components(self) -> np.ndarray:
        """Each agent's component, numbered by its first agent."""
        components = self.groups(np.zeros(self.n_agents, np.int32))
        components.setflags(write=False)
        return components

    def largest_component(self) -> np.ndarray:
        """True for the agents of the largest component."""
        return self.components == np.bincount(self.components).argmax()

    def __repr__(self) -> str:
        return f"Network({self.n_agents} agents, {self.n_edges} edges)"


def _agent_numbers(values: ArrayLike) -> np.ndarray:
    numbers = np.asarray(values)
    if numbers.size and numbers.dtype.kind not in "iu":
        raise InputError(f"the ends of an edge should be agent numbers (got {numbers.dtype})")
    if numbers.dtype != np.int32:  # a number too big for 32 bits must stay out of range
        return numbers.astype(np.int64, copy=False).clip(-1, 2**31 - 1).astype(np.int32)
    return numbers


def _edge_rows(edges: ArrayLike) -> np.ndarray:
    rows = np.asarray(edges)
    if rows.size and (rows.shape[1:] != (2,) or rows.dtype.kind not in "iu"):
        raise InputError("edges should be rows of two agent numbers")
    return np.array(rows, np.int64, order="C").reshape(-1, 2)
