"""An undirected simple graph in compressed sparse row form."""

import itertools
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from conv_envs.jit import helper, kernel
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
        # Sorting blocks of rows that fit the cache is several times faster than sorting them all.
        bits = max(size - 1, 1).bit_length()
        keys = np.empty(2 * len(one), np.uint32)
        cuts = _deal(one, other, size, bits, keys)
        for start, stop in itertools.pairwise(cuts.tolist()):
            keys[start:stop].sort()
        offsets = _unpack(keys, cuts, size, bits)
        neighbours = keys[: offsets[-1]].view(np.int32)
        if len(neighbours) < 0.9 * len(keys):  # don't hold on to the room left by repeats
            neighbours = neighbours.copy()
        self.__setstate__((labels, offsets, neighbours, ""))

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
        changes, fault = _changes(self.offsets, self.neighbours, *map(_edge_rows, (dropped, added)))
        if fault:
            raise InputError(
                f"can't rewire: the edge ({changes[0]}, {changes[1]}) {_FAULTS[fault]}"
            )
        changes.sort()
        if (changes[1:] == changes[:-1]).any():
            raise InputError("can't rewire: an edge is given twice")
        offsets, neighbours = _splice(self.offsets, self.neighbours, changes)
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
        return _groups(self.offsets, self.neighbours, np.asarray(kinds, np.int32))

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


@kernel
def _deal(one: np.ndarray, other: np.ndarray, size: int, bits: int, keys: np.ndarray) -> np.ndarray:
    """Deal both directions of each edge to blocks of rows, and return where the blocks are cut.

    A key holds the neighbour in its low `bits`, and the row within the block in the others.
    """
    shift = 32 - bits
    cuts = np.zeros((size >> shift) + 3, np.int64)
    for edge in range(len(one)):
        cuts[(np.int64(one[edge]) >> shift) + 2] += 1
        cuts[(np.int64(other[edge]) >> shift) + 2] += 1
    for block in range(1, len(cuts)):
        cuts[block] += cuts[block - 1]
    for edge in range(2 * len(one)):
        i, j = np.int64(one[edge >> 1]), np.int64(other[edge >> 1])
        row, neighbour = (j, i) if edge & 1 else (i, j)
        keys[cuts[(row >> shift) + 1]] = row << bits | neighbour
        cuts[(row >> shift) + 1] += 1
    return cuts[:-1]


@kernel
def _unpack(keys: np.ndarray, cuts: np.ndarray, size: int, bits: int) -> np.ndarray:
    """Turn sorted keys into neighbours in place, without loops and repeats. Returns the offsets."""
    offsets = np.zeros(size + 1, np.int64)
    kept = 0
    for block in range(len(cuts) - 1):
        previous = -1
        for key in keys[cuts[block] : cuts[block + 1]]:
            row, neighbour = block << 32 - bits | key >> bits, key & (1 << bits) - 1
            if key != previous and row != neighbour:
                keys[kept] = neighbour
                kept += 1
                offsets[row + 1] = kept
            previous = key
    for row in range(size):
        offsets[row + 1] = max(offsets[row], offsets[row + 1])
    return offsets


_FAULTS = (
    "",
    "should link two different agents of the network",
    "is to be dropped but doesn't exist",
    "is to be added but exists already",
)


@kernel
def _changes(
    offsets: np.ndarray, neighbours: np.ndarray, dropped: np.ndarray, added: np.ndarray
) -> tuple[np.ndarray, int]:
    """Each change to a row as one number, and 0; or a bad edge, and its place in _FAULTS."""
    changes = np.empty(2 * (len(dropped) + len(added)), np.int64)
    for edge in range(len(changes) // 2):
        adding = int(edge >= len(dropped))
        edges, row = (added, edge - len(dropped)) if adding else (dropped, edge)
        i, j = edges[row, 0], edges[row, 1]
        if i == j or min(i, j) < 0 or max(i, j) >= len(offsets) - 1:
            return edges[row], 1
        place = _place(offsets, neighbours, i, j)
        if adding == (place < offsets[i + 1] and neighbours[place] == j):
            return edges[row], 2 + adding
        changes[2 * edge] = i << 32 | j << 1 | adding
        changes[2 * edge + 1] = j << 32 | i << 1 | adding
    return changes, 0


@kernel
def _splice(
    offsets: np.ndarray, neighbours: np.ndarray, changes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Copy the stretches between sorted changes into new offsets and neighbours."""
    new_offsets = np.zeros(len(offsets), np.int64)
    new = np.empty(len(neighbours) + len(changes), np.int32)
    read = shift = 0
    for change in changes:
        i, j, adding = change >> 32, change >> 1 & 0x7FFFFFFF, change & 1 == 1
        place = _place(offsets, neighbours, i, j)
        _copy(neighbours[read:place], new[read + shift :])
        if adding:
            new[place + shift] = j
        step = 1 if adding else -1
        read, shift = place + (not adding), shift + step
        new_offsets[i + 1] += step
    _copy(neighbours[read:], new[read + shift :])
    shift = 0
    for agent in range(len(offsets)):
        shift += new_offsets[agent]
        new_offsets[agent] = offsets[agent] + shift
    return new_offsets, new[: len(neighbours) + shift]


@helper
def _place(offsets: np.ndarray, neighbours: np.ndarray, agent: int, other: int) -> int:
    """Where `other` stands, or would stand, in the agent's row."""
    place = offsets[agent]
    while place < offsets[agent + 1] and neighbours[place] < other:
        place += 1
    return place


@helper
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for place in range(min(len(source), len(target))):
        target[place] = source[place]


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
