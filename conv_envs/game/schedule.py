"""Who meets whom next, in a game where agents meet in pairs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import numpy as np

from conv_envs.jit import index, kernel
from conv_envs.network import Network


class Schedule(ABC):
    """Draws meetings on one network."""

    one_at_a_time: ClassVar[bool] = True  # otherwise each draw is one step

    def __init__(self, network: Network) -> None:
        self.network = network

    @abstractmethod
    def draw(self, tick: int, wanted: int) -> np.ndarray:
        """int32 rows of (initiator, partner). If they meet one at a time, `wanted` of them.

        Those may last for many units of time, so they can't depend on how the meetings go.
        """

    def draw_steps(self, first_tick: int, most: int) -> "Steps":
        """Return one step or more, each with its own tick, where all of a step meet at once."""
        return one_step(self.draw(first_tick, self.network.n_agents // 2))

    def position(self, played: int) -> dict[str, int] | None:
        """Return where a fixed order stands once so many meetings are played, if it has one."""
        return None

    def go_on_from(self, position: Mapping[str, int]) -> bool:
        """Make the next draw begin at an earlier run's `position`. Returns whether it could."""
        return False


class Steps(NamedTuple):
    """Meetings in order, cut into steps in which no agent is in two.

    Step s is `players[cuts[s] : cuts[s + 1]]`. An initiator stands at an even place k, and so each
    player's partner stands at `k ^ 1`.
    """

    players: np.ndarray
    cuts: np.ndarray

    def players_in(self, step: int) -> np.ndarray:
        return self.players[self.cuts[step] : self.cuts[step + 1]]

    def followed_by(self, later: "Steps", since: int = 0) -> "Steps":
        """These steps, from step `since` on, and then the later ones."""
        kept, cuts = self.players[self.cuts[since] :], self.cuts[since:-1] - self.cuts[since]
        players = np.concatenate([kept, later.players])
        return Steps(players, np.concatenate([cuts, later.cuts + len(kept)]))


def one_step(meetings: np.ndarray) -> Steps:
    return Steps(meetings.ravel(), np.array([0, meetings.size]))


def longest_steps(
    meetings: np.ndarray, network: Network, sees_neighbours: bool, plays_left: int, unit: int
) -> Steps:
    """The longest runs of meetings that give the same outcome at once as one after another.

    Those share no agent and, if agents see their neighbours, no two of them are next to each other.
    A step also ends with each unit of time, which has `unit` plays, or `plays_left` if it is
    the first.
    """
    players = meetings.ravel()
    if sees_neighbours and network.is_complete:
        return Steps(players, np.arange(0, len(players) + 1, 2))
    cuts, affected_at = np.empty(len(meetings) + 1, np.int64), np.zeros(network.n_agents, np.int32)
    edges = (network.offsets, network.neighbours) if sees_neighbours else None
    return Steps(players, cuts[: _cut(players, plays_left, unit, edges, affected_at, cuts) + 1])


@kernel(checked=False, allocates=False)
def _cut(
    players: np.ndarray,
    plays_left: int,
    unit: int,
    edges: tuple[np.ndarray, np.ndarray] | None,
    affected_at: np.ndarray,
    cuts: np.ndarray,
) -> int:
    """Fill in `cuts`, and return the number of steps, which count from 1 in `affected_at`."""
    steps, k, unit_end = 0, 0, plays_left
    while k < len(players):
        cuts[steps], steps = k, steps + 1
        unit_end += unit if k >= unit_end else 0
        while k < min(unit_end, len(players)):
            pair = index(players[np.uint64(k)]), index(players[np.uint64(k + 1)])
            if affected_at[pair[0]] == steps or affected_at[pair[1]] == steps:
                break
            affected_at[pair[0]], affected_at[pair[1]], k = steps, steps, k + 2
            if edges is not None:
                offsets, neighbours = edges
                for i in pair:
                    for j in neighbours[offsets[i] : offsets[i + 1]]:
                        affected_at[index(j)] = steps
    cuts[steps] = len(players)
    return steps
