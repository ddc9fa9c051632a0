"""G(n, m): every graph with so many edges is equally likely."""

import numpy as np

from conv_envs.generators.recipe import Recipe
from conv_envs.generators.tail_bounds import least_safe_degree, log_poisson_tail
from conv_envs.jit import kernel
from conv_envs.network import Network


def draw(recipe: Recipe, rng: np.random.Generator) -> Network:
    size, count = recipe.n_agents, recipe.n_edges
    pairs = size * (size - 1) // 2
    if count > pairs // 500:  # pairs are numbered by distance round a ring, then by first agent
        ends = np.empty((2, count), np.int32)
        _find_ends(rng.choice(pairs, count, replace=False, shuffle=False), size, ends)
        return Network(range(size), *ends)
    # Where repeats are rare, it is faster to draw freely and then make up for them.
    network = Network(range(size), *rng.integers(size, size=(2, count), dtype=np.int32))
    more: set[tuple[int, int]] = set()
    while network.n_edges + len(more) < count:
        low, high = sorted(rng.integers(size, size=2).tolist())
        if low != high and high not in network.neighbours_of(low):
            more.add((low, high))
    return network.rewired([], sorted(more))


def degree_bound(recipe: Recipe) -> int:
    return least_safe_degree(recipe, lambda degree: log_poisson_tail(degree, recipe.mean_degree))


@kernel(allocates=False)
def _find_ends(pairs: np.ndarray, size: int, ends: np.ndarray) -> None:
    for edge in range(len(pairs)):
        gap, agent = pairs[edge] // size, pairs[edge] % size
        other = agent + gap + 1
        ends[0, edge], ends[1, edge] = agent, other - size * (other >= size)
