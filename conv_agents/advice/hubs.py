"""What students near the same hubs have in common, so that it is searched for only once.

Every leaf of a star has the whole star within reach, and a search from each would take quadratic
time. Students at the same distances from the hubs form a group. The group shares one search, for
the paths through hubs, and each student looks only for the agents to whom it has a shorter path.
"""

from typing import NamedTuple

import numpy as np

from conv_envs.jit import kernel
from conv_envs.network import Network

MIN_HUB_DEGREE = 64
MIN_AGENTS = 4000  # among fewer, a search costs less than a student's stock of draws
FAR = 2**31 - 1  # the distance of an agent out of reach


class Groups(NamedTuple):
    of_agent: np.ndarray
    hubs: np.ndarray
    to_hubs: np.ndarray  # (groups, hubs): the distances; FAR where a hub leads to nobody in reach


class Rings(NamedTuple):
    """Agents by distance: those at distance d are `agents[starts[d]:starts[d + 1]]`."""

    agents: np.ndarray
    starts: np.ndarray


def group_by_hubs(network: Network, reach: int) -> Groups:
    """Take hubs from the largest down, while each saves more steps than its new groups cost."""
    n_agents, degree = network.n_agents, network.degree
    groups = Groups(np.zeros(n_agents, np.int64), np.zeros(0, np.int64), np.zeros((1, 0), np.int32))
    if n_agents < MIN_AGENTS:
        return groups
    candidates = np.flatnonzero(degree >= MIN_HUB_DEGREE)
    for hub in candidates[np.argsort(-degree[candidates], kind="stable")]:
        distance = np.full(n_agents, FAR, np.int32)
        source, at_zero = np.array([hub], np.int64), np.zeros(1, np.int32)
        near = spread(network.offsets, network.neighbours, source, at_zero, reach - 1, distance)
        pairs, of_agent = np.unique(groups.of_agent << 32 | distance, return_inverse=True)
        saved = int(degree[hub]) * len(near.agents)
        if saved < (len(pairs) - len(groups.to_hubs)) * len(network.neighbours):
            break
        to_hubs = np.column_stack([groups.to_hubs[pairs >> 32], pairs & FAR]).astype(np.int32)
        groups = Groups(of_agent, np.append(groups.hubs, hub), to_hubs)
    return groups


@kernel
def spread(
    offsets: np.ndarray,
    neighbours: np.ndarray,
    sources: np.ndarray,
    begins_at: np.ndarray,
    reach: int,
    distance: np.ndarray,
) -> Rings:
    """Search from several sources, each at a distance of its own. `distance` begins as all FAR."""
    agents, count, starts = np.empty(len(distance), np.int32), 0, [0]
    last_source = 0
    for begin in begins_at:
        last_source = max(last_source, begin if begin <= reach else 0)
    for d in range(reach + 1):
        for k, source in enumerate(sources):
            if begins_at[k] == d and distance[source] == FAR:
                distance[source], agents[count] = d, source
                count += 1
        for place in range(starts[max(d - 1, 0)], starts[d]):
            for j in neighbours[offsets[agents[place]] : offsets[agents[place] + 1]]:
                if distance[j] == FAR:
                    distance[j], agents[count] = d, j
                    count += 1
        if count == starts[d] and d >= last_source:
            break
        starts.append(count)
    return Rings(agents[:count], np.array(starts))
