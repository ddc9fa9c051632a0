"""The network: an undirected simple graph whose nodes are agents."""

import logging
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from conv_envs.networks import csr
from conv_envs.read_options import REPEATS, ReadOptions
from conv_envs.summaries import network_summary, shown_as
from conv_envs.ties import Contacts, NegativeWeightError, Ties, counts_repeats, times_of, weights_of
from conv_envs.validation import InputError, counted, require_memory

if TYPE_CHECKING:
    import networkx

logger = logging.getLogger("conv_envs.network_files")

Attributes = Mapping[str, Sequence[Any]]
_State = tuple[Sequence[Hashable], np.ndarray, np.ndarray, Attributes, Ties | None, str]


class Network:
    """Says who is whose neighbour, as an undirected graph that never changes.

    Agent i's neighbours are `neighbours[offsets[i]:offsets[i + 1]]`, in rising order, and
    `labels[i]` is the user's name for it. The arrays are read-only.
    """

    labels: Sequence[Hashable]
    offsets: np.ndarray  # int64
    neighbours: np.ndarray  # int32
    degree: np.ndarray  # int32
    node_attributes: Attributes  # by name, a value for each agent; None where it has none
    report: str  # for a file or a graph: what was found, merged, dropped and ignored
    n_worlds = 1  # more in the union of a batch's networks

    def __init__(
        self,
        labels: Sequence[Hashable],
        sources: ArrayLike,
        targets: ArrayLike,
        *,
        weights: ArrayLike | None = None,
        times: ArrayLike | None = None,
        timed: ArrayLike | None = None,
        node_attributes: Attributes | None = None,
    ) -> None:
        """Link agents by number. Direction is ignored, and self-loops and repeats are dropped.

        Args:
            labels: a name for each agent.
            sources: one end of each pair.
            targets: the other end.
            weights: one for each pair. A weight of 0 is no edge.
            times: one for each pair, at which the two met.
            timed: the pair that each time belongs to, where pairs have several times or none.
            node_attributes: by name, a value for each agent.
        """
        one, other = _agent_numbers(sources).ravel(), _agent_numbers(targets).ravel()
        if len(one) != len(other):
            raise InputError(f"there are {len(one)} sources but {len(other)} targets")
        size = len(labels)
        if len(one) and max(one.view(np.uint32).max(), other.view(np.uint32).max()) >= size:
            raise InputError(f"the ends of an edge should be agent numbers from 0 to {size - 1}")
        attributes = dict(node_attributes or {})
        if any(len(values) != size for values in attributes.values()):
            raise InputError(f"a node attribute should have a value for each of the {size} agents")
        ties = None
        if weights is not None or times is not None:
            ties = Ties.checked(labels, one, other, weights, times, timed)
            one, other = ties.sources, ties.targets
        self.__setstate__((labels, *csr.build(size, one, other), attributes, ties, ""))

    def __getstate__(self) -> _State:
        structure = self.labels, self.offsets, self.neighbours
        return *structure, self.node_attributes, self._ties, self.report

    def __setstate__(self, state: _State) -> None:
        self.labels, self.offsets, self.neighbours = state[:3]
        self.node_attributes, self._ties, self.report = state[3:]
        self.degree = (self.offsets[1:] - self.offsets[:-1]).astype(np.int32)
        for array in (self.offsets, self.neighbours, self.degree):
            array.setflags(write=False)

    @staticmethod
    def from_networkx(
        graph: "networkx.Graph",
        *,
        weight: str | int | None = None,
        time_column: str | int | Sequence[str] | None = None,
        time_format: str | None = None,
    ) -> "Network":
        """Return the network of a networkx graph. Agents follow its node order.

        Weights come from the edge attribute `weight`, which is 1 where it is left out, and NaN
        where it is no number. A pair that is given again gets their sum, 0 is no edge, and a
        negative weight is refused. Times come from `times`, which is a list, or from `time`,
        `timestamp` or `start`. Unless you ask for times, text other than ISO dates is not kept.

        Args:
            graph: which is not changed.
            weight: the edge attribute that holds weights, which every edge must have, or "repeats".
            time_column: the same for times, or two attributes, such as a date and a clock.
            time_format: how dates are written, as for `strptime`.
        """
        times = {"time_column": time_column, "time_format": time_format}
        return network_of_graph(graph, ReadOptions.checked(weight=weight, **times))

    def to_networkx(self) -> "networkx.Graph":
        """Return a graph with the node attributes, and any `weight` and `times` on its edges."""
        import networkx

        labels, graph = self.labels, networkx.Graph()
        graph.add_nodes_from(labels)
        for name, values in self.node_attributes.items():
            known = {u: value for u, value in zip(labels, values, strict=True) if value is not None}
            networkx.set_node_attributes(graph, known, name)
        edges = [(labels[u], labels[v]) for u, v in self.edges().tolist()]
        graph.add_edges_from(edges)
        if self.weights is not None:
            weights = dict(zip(edges, self.weights.tolist(), strict=True))
            networkx.set_edge_attributes(graph, weights, "weight")
        if self.contacts is not None:
            for u, v, time in zip(*(array.tolist() for array in self.contacts), strict=True):
                graph[labels[u]][labels[v]].setdefault("times", []).append(time)
        return graph

    @cached_property
    def weights(self) -> np.ndarray | None:
        """The weight of each row of `edges()`. A pair that was given again has their sum."""
        return None if self._ties is None else self._ties.summed_weights()

    @property
    def contacts(self) -> Contacts | None:
        """Each time at which two agents met, in the order given."""
        return None if self._ties is None else self._ties.contacts

    @property
    def unused(self) -> list[str]:
        """What the edges carry that a game uses only when asked: "weights" and "times"."""
        if self._ties is None:
            return []
        kept = {"weights": self._ties.weights, "times": self._ties.contacts}
        return [name for name, values in kept.items() if values is not None]

    def ignored(self, options: ReadOptions) -> list[str]:
        """List those of `unused` that these options don't ask for."""
        is_asked = {"weights": options.weight is not None, "times": options.needs_times}
        return [name for name in self.unused if not is_asked[name]]

    def weighed_by_repeats(self, is_counted: bool = False) -> "Network":
        """Make each pair's weight its number of contacts, or else of the times it was listed.

        If the network `is_counted`, its weights are those numbers already.
        """
        if self._ties is None:
            raise InputError(
                "this Network no longer knows how often each pair was listed. "
                "Ask for the repeats where it is loaded"
            )
        if self._ties.are_repeats:
            return self
        ties = self._ties._replace(are_repeats=True) if is_counted else self._ties.counted()
        return _from_state((*self.__getstate__()[:4], ties, self.report))

    def with_nodes(self, labels: Sequence[Hashable], attributes: Attributes) -> "Network":
        """Make a copy with these isolated nodes added, and these attributes of all the nodes."""
        gaps = [None] * len(labels)
        merged = {name: [*values, *gaps] for name, values in self.node_attributes.items()}
        offsets = np.pad(self.offsets, (0, len(labels)), mode="edge")
        structure = [*self.labels, *labels] if labels else self.labels, offsets, self.neighbours
        return _from_state((*structure, {**merged, **attributes}, self._ties, self.report))

    def describe_size(self) -> str:
        """Return its size as text, such as "34 nodes and 78 edges"."""
        return f"{counted(self.n_agents, 'node')} and {counted(self.n_edges, 'edge')}"

    @property
    def n_agents(self) -> int:
        """The number of agents, including isolated ones."""
        return len(self.degree)

    @cached_property
    def n_edges(self) -> int:
        """The number of edges. Each counts once, and not once for each end."""
        return int(self.offsets[-1]) // 2

    @cached_property
    def is_complete(self) -> bool:
        """Whether everybody is everybody's neighbour."""
        return 2 * self.n_edges == self.n_agents * (self.n_agents - 1)

    def neighbours_of(self, agent: int) -> np.ndarray:
        """Return the numbers of the neighbours of the agent with this number, in rising order."""
        return self.neighbours[self.offsets[agent] : self.offsets[agent + 1]]

    def edges(self) -> np.ndarray:
        """Return each edge once, as a row of two agent numbers, the lower first."""
        sources = np.repeat(np.arange(self.n_agents, dtype=np.int32), self.degree)
        return np.column_stack([sources, self.neighbours])[sources < self.neighbours]

    def rewired(self, dropped: ArrayLike, added: ArrayLike) -> "Network":
        """Return a copy with other edges. It keeps the node attributes, but no weights or times.

        Args:
            dropped: the edges to leave out, as rows of two agent numbers.
            added: the edges to add, in the same form.
        """
        edges = _edge_rows(dropped), _edge_rows(added)
        offsets, neighbours = csr.rewire(self.offsets, self.neighbours, *edges)
        return _from_state((self.labels, offsets, neighbours, self.node_attributes, None, ""))

    def describe_agent(self, agent: int) -> str:
        """Return how a message names an agent: by its label, unless that is just its number."""
        label = self.labels[agent]
        return f"agent_{agent}" if label == agent else f"the node {label!r:.40} (agent_{agent})"

    def agents_labelled(self, labels: Iterable[Hashable]) -> np.ndarray:
        """Return the numbers of the agents with these labels, or with labels that print alike."""
        number: dict[Hashable, int] = {str(label): i for i, label in enumerate(self.labels)}
        number |= {label: i for i, label in enumerate(self.labels)}
        found = []
        for label in labels:
            if label not in number and str(label) not in number:
                raise InputError(f"the network has no node labelled {label!r}")
            found.append(number[label if label in number else str(label)])
        return np.array(found, np.int64)

    def groups(self, kinds: np.ndarray) -> np.ndarray:
        """Find the connected groups of agents that are of one kind.

        Args:
            kinds: a whole number for each agent.

        Returns:
            For each agent, the number of the first agent of its group.
        """
        return csr.groups(self.offsets, self.neighbours, np.asarray(kinds, np.int32))

    @cached_property
    def components(self) -> np.ndarray:
        """Each agent's component, numbered by its first agent."""
        components = self.groups(np.zeros(self.n_agents, np.int32))
        components.setflags(write=False)
        return components

    def largest_component(self) -> np.ndarray:
        """Return a bool array that marks the agents of the largest component."""
        return self._largest_component.copy()

    @cached_property
    def _largest_component(self) -> np.ndarray:
        return self.components == np.bincount(self.components).argmax()

    __repr__, __str__, _repr_mimebundle_ = shown_as(network_summary)


def _from_state(state: _State) -> Network:
    network = object.__new__(Network)
    network.__setstate__(state)
    return network


def network_of_graph(graph: "networkx.Graph", options: ReadOptions) -> Network:
    """Convert a networkx graph, and log what it held."""
    number = {label: agent for agent, label in enumerate(graph)}
    pairs = np.array([(number[u], number[v]) for u, v in graph.edges()], np.int64).reshape(-1, 2)
    edges = list(graph.edges(data=True))
    counts = counts_repeats(edges, options.weight)
    weights = weights_of(edges, None if counts else options.weight)
    times, timed = times_of(edges, options)
    try:
        network = Network(
            list(number),
            *pairs.T,
            weights=np.ones(len(edges)) if counts and weights is None else weights,
            times=times,
            timed=timed,
            node_attributes=by_name([data for _, data in graph.nodes(data=True)]),
        )
    except NegativeWeightError as error:
        advice = "To ignore them, first call networkx.set_edge_attributes(graph, 1, 'weight')"
        raise InputError(f"{error}. {advice}") from None
    if options.weight == REPEATS:
        network = network.weighed_by_repeats(is_counted=not counts)
    kept = pairs if weights is None else pairs[weights != 0]
    loops = len(np.unique(kept[kept[:, 0] == kept[:, 1]]))
    parts = [network.describe_size()]
    if repeats := len(kept) - loops - network.n_edges:
        parts.append(f"merged {counted(repeats, 'repeated or reversed edge')}")
    if loops:
        parts.append(f"dropped {counted(loops, 'self-loop')}")
    if zeros := len(pairs) - len(kept):
        parts.append(f"dropped {counted(zeros, 'edge')} of weight 0")
    if ignored := ["direction"] * graph.is_directed() + network.ignored(options):
        parts.append(f"ignored {', '.join(ignored)}")
    network.report = f"{graph.name or 'graph'} (networkx): {'; '.join(parts)}"
    logger.info("%s", network.report)
    return network


def by_name(nodes: Sequence[Mapping[str, Any]]) -> Attributes:
    """Turn each node's attributes into a list for each attribute."""
    names = dict.fromkeys(name for node in nodes for name in node)
    require_memory(8 * len(names) * len(nodes), f"keeping {len(names):,} node attributes")
    return {name: [node.get(name) for node in nodes] for name in names}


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
