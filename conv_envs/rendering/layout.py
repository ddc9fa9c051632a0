"""Where each agent is drawn. The same network always gets the same layout."""

import numpy as np

from conv_envs.generators.lattice import Lattice
from conv_envs.network import Network

_PIVOTS, _SAMPLES, _STEPS = 32, 12, 240
_RING_SHARE = 0.85  # of the edges, so that a small world with few shortcuts is a ring too


def layout(network: Network, gap: float) -> np.ndarray:
    """Positions in the unit square, with communities together and agents about `gap` apart.

    Lattices and rings keep their shape. For the rest, networkx's force layouts weigh every pair of
    agents, which is too slow for thousands. This one starts from graph distances, and then samples
    its forces.
    """
    if (cells := _cells(network)) is not None:
        return 0.5 + (cells - (cells.min(axis=0) + cells.max(axis=0)) / 2) / (np.ptp(cells) + 1)
    rng, n_agents = np.random.default_rng(0), network.n_agents
    places = np.arange(n_agents)
    if (share := _share_along_ring(network, places)) >= _RING_SHARE:
        return _ring(places, gap)
    points = _from_distances(network, rng)
    if _share_along_ring(network, by_angle := np.angle(points).argsort().argsort()) >= _RING_SHARE:
        return _ring(by_angle, gap)
    points += 0.01 * rng.normal(size=(n_agents, 2)) @ [1, 1j]
    points = _relax(network, _on_circle(places) if share >= 0.5 else points, rng)
    return _spread(np.column_stack([points.real, points.imag]), gap)


def _cells(network: Network) -> np.ndarray | None:
    """Each agent's column and row in our lattice, or in a grid labelled as networkx's are."""
    if isinstance(network, Lattice):
        return np.column_stack(np.divmod(np.arange(network.n_agents), network.side)[::-1])
    if not all(type(x) is tuple and [*map(type, x)] == [int, int] for x in network.labels):
        return None
    cells = np.array(network.labels, float)[:, ::-1]
    is_grid = np.median(np.abs(np.diff(cells[network.edges()], axis=1)).max(axis=2)) == 1
    return cells - cells.min(axis=0) if is_grid else None


def _share_along_ring(network: Network, places: np.ndarray) -> float:
    """How much of its edges it shares with a ring of its degree, with agents in these places."""
    if network.is_complete:  # whose edges may be too many to list
        return 1.0
    n_agents, reach = network.n_agents, max(round(network.degree.mean() / 2), 1)
    apart = np.abs(np.diff(places[network.edges()]))
    shared = np.count_nonzero(np.minimum(apart, n_agents - apart) <= reach)
    return shared / max(network.n_edges, n_agents * reach)


def _on_circle(places: np.ndarray) -> np.ndarray:
    return np.exp(2j * np.pi * places / len(places))


def _ring(places: np.ndarray, gap: float) -> np.ndarray:
    """A circle, which widens inwards into as many lanes as its agents need."""
    lanes = np.arange(1, int(0.25 / gap) + 2)
    has_room = lanes * 2 * np.pi * (0.5 - gap * (lanes - 1)) >= gap * len(places)
    n_lanes = lanes[has_room][0] if has_room.any() else lanes[-1]
    points = (0.5 - gap * (places % n_lanes)) * _on_circle(places)
    return 0.5 + np.column_stack([points.real, points.imag])


def _from_distances(network: Network, rng: np.random.Generator) -> np.ndarray:
    """Pivot MDS (Brandes and Pich, 2006). A point is a complex number."""
    from scipy.sparse import csgraph, csr_array

    n_agents = network.n_agents
    links = np.ones(len(network.neighbours)), network.neighbours, network.offsets.astype(np.int32)
    pivots = rng.choice(n_agents, min(_PIVOTS, n_agents), replace=False)
    graph = csr_array(links, shape=(n_agents, n_agents), copy=True)
    hops = csgraph.dijkstra(graph, unweighted=True, indices=pivots)
    squared = np.minimum(hops, hops[np.isfinite(hops)].max() + 1) ** 2
    squared -= squared.mean(axis=0)
    squared -= squared.mean(axis=1, keepdims=True)
    x, y = np.linalg.svd(squared, full_matrices=False)[2][:2]
    return (x + 1j * y) * np.sqrt(n_agents)


def _relax(network: Network, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Neighbours pull, strangers push, and the centre keeps loose components in view."""
    n_agents, linked = network.n_agents, np.flatnonzero(network.degree)
    points = points / np.sqrt(np.mean(np.abs(points) ** 2))
    for rate in np.linspace(0.25, 0.01, _STEPS):
        picks = (rng.random((_SAMPLES, len(linked))) * network.degree[linked]).astype(int)
        towards = points[network.neighbours[network.offsets[linked] + picks]] - points[linked]
        away = points - points[rng.integers(n_agents, size=(_SAMPLES, n_agents))]
        force = 0.3 * (away / (np.abs(away) ** 2 + 0.01)).mean(axis=0) - 0.25 * points
        force[linked] += 0.4 * (towards / (np.abs(towards) + 0.2)).mean(axis=0)
        points = points + rate * force
    return points


def _spread(points: np.ndarray, gap: float) -> np.ndarray:
    """Fit into the unit square, and push apart the agents that would hide each other."""
    from scipy.spatial import KDTree

    low, high = points.min(axis=0), points.max(axis=0)
    points = 0.5 + 0.9 * (points - (low + high) / 2) / (high - low).max()
    for _ in range(60):
        distance, nearest = KDTree(points).query(points, k=range(2, min(7, len(points)) + 1))
        overlap = np.maximum(gap - distance, 0) / np.maximum(distance, 1e-9)
        push = ((points[:, None] - points[nearest]) * overlap[..., None]).sum(axis=1)
        points = np.clip(points + 0.5 * push, 0, 1)
    return points
