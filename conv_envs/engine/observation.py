"""What agents see: one typed batch, and its flat form for PettingZoo."""

from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from conv_envs.game.settings import GameSettings
from conv_envs.validation import InputError

MOST_MASK_ENTRIES = 128


class Observation(NamedTuple):
    """Holds what every agent sees, with the agent as first axis. A block that is off is None.

    The game never changes these arrays once it has handed them out. The per-neighbour blocks are
    kept by edge: agent i's entries are those from `offsets[i]` up to `offsets[i + 1]`.
    """

    concept: np.ndarray  # int32 (agents,); always 0 in a game with one concept
    mask: np.ndarray  # int8 (agents, actions); 1 where the action is allowed
    played: np.ndarray  # bool (agents,); was in a game in the step that led here
    committed: np.ndarray  # bool (agents,); the game plays for this agent
    offsets: np.ndarray  # int64 (agents + 1,)
    gist: np.ndarray | None = None  # float32 (agents, actions)
    values: np.ndarray | None = None  # float32 (agents, actions); sum of f(i,j) x j's row
    own_weight: np.ndarray | None = None  # float32 (agents,); f(i,i)
    neighbour_values: np.ndarray | None = None  # float32 (edges, actions)
    neighbour_weights: np.ndarray | None = None  # float32 (edges,); f(i,j)
    neighbour_payoffs: np.ndarray | None = None  # float32 (edges,)
    neighbour_played: np.ndarray | None = None  # bool (edges,); shared a game in this step
    partner_action: np.ndarray | None = None  # int32 (agents,); its last partner's; -1 before that
    # Only where few agents act in a step. Both describe the coming one. A reviser meets itself.
    meets: np.ndarray | None = None  # int32 (agents,); its partner; -1 if its action isn't needed
    initiates: np.ndarray | None = None  # bool (agents,)
    new: np.ndarray | None = None  # bool (agents,); only under turnover: it has just come


class PlayedRound(NamedTuple):
    """Holds a round as the game played it, in the game's numbering. The agent is the first axis."""

    concept: np.ndarray  # as in the `Observation` before it, like the next two
    meets: np.ndarray | None
    committed: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    played: np.ndarray


NO_ROUND = PlayedRound._make([np.empty(0)] * len(PlayedRound._fields))


class Layout:
    """Says where each block lies in an agent's flat float32 observation."""

    def __init__(self, settings: GameSettings, max_neighbours: int) -> None:
        concepts, actions = settings.shape
        sizes = {
            "concept": concepts,
            "gist": actions,
            "values": actions + 1,
            "neighbour_values": max_neighbours * (actions + 1),
            "neighbour_payoffs": max_neighbours * 2,
            "partner": actions,
        }
        # With one concept and no block, that concept is the constant that stands for "nothing".
        shown: set[str] = {*settings.observe}
        if settings.shows_concept or not shown:
            shown.add("concept")
        self.max_neighbours = max_neighbours
        self.slices: dict[str, slice] = {}
        self.size = 0
        for block, size in sizes.items():
            if block in shown:
                self.slices[block] = slice(self.size, self.size + size)
                self.size += size

    def space(self) -> spaces.Box:
        """Return the space of one agent's flat observation."""
        low, high = np.full(self.size, -np.inf, np.float32), np.full(self.size, np.inf, np.float32)
        for block in self.slices.keys() & {"concept", "gist", "partner"}:
            low[self.slices[block]], high[self.slices[block]] = 0, 1
        return spaces.Box(low, high, dtype=np.float32)

    def flatten(self, seen: Observation) -> np.ndarray:
        """Return an observation as a new array of (agents, size)."""
        n_agents = len(seen.concept)
        flat = np.zeros((n_agents, self.size), np.float32)
        for block, place in self.slices.items():
            part = flat[:, place]
            if block == "concept":
                part[np.arange(n_agents), seen.concept] = 1
            elif block == "gist":
                part[:] = seen.gist
            elif block == "values":
                part[:, :-1], part[:, -1] = seen.values, seen.own_weight
            elif block == "partner":
                part[:] = one_hot(np.asarray(seen.partner_action), part.shape[1])
            else:
                by_edge = np.column_stack([getattr(seen, name) for name in _BY_EDGE[block]])
                padded = np.zeros((n_agents, self.max_neighbours, by_edge.shape[1]), np.float32)
                padded[self._filled(seen.offsets)] = by_edge
                part[:] = padded.reshape(n_agents, -1)
        return flat

    def unflatten(self, flat: np.ndarray, rest: Observation) -> Observation:
        """Return `rest`, with the concept and the blocks read from `flat`."""
        if flat.shape != (len(rest.concept), self.size):
            raise InputError(
                f"observations should keep their {self.size} entries for each of "
                f"{len(rest.concept)} agents (got shape {flat.shape})"
            )
        fields: dict[str, np.ndarray] = {}
        for block, place in self.slices.items():
            part = flat[:, place].astype(np.float32, order="C")
            if block == "concept":
                fields[block] = part.argmax(axis=1).astype(np.int32)
            elif block == "gist":
                fields[block] = part
            elif block == "values":
                fields[block], fields["own_weight"] = part[:, :-1].copy(), part[:, -1].copy()
            elif block == "partner":
                action = np.where(part.any(axis=1), part.argmax(axis=1), -1)
                fields["partner_action"] = action.astype(np.int32)
            else:
                padded = part.reshape(len(flat), self.max_neighbours, -1)
                by_edge = padded[self._filled(rest.offsets)]
                first, last = by_edge[:, :-1].copy(), by_edge[:, -1].copy()
                if block == "neighbour_payoffs":
                    first, last = first.ravel(), last > 0
                fields.update(zip(_BY_EDGE[block], (first, last), strict=True))
        return rest._replace(**fields)

    def _filled(self, offsets: np.ndarray) -> np.ndarray:
        return np.arange(self.max_neighbours) < np.diff(offsets)[:, None]


_BY_EDGE = {
    "neighbour_values": ("neighbour_values", "neighbour_weights"),
    "neighbour_payoffs": ("neighbour_payoffs", "neighbour_played"),
}


def acting(seen: Observation) -> np.ndarray:
    """Mark the agents whose next action counts: where they meet in pairs, those that will meet."""
    return np.ones(len(seen.concept), bool) if seen.meets is None else seen.meets >= 0


def all_allowed(n_agents: int, n_actions: int) -> np.ndarray:
    """Return a mask that allows everything. With very many actions, it is a view of one number."""
    if n_actions > MOST_MASK_ENTRIES:
        return np.broadcast_to(np.int8(1), (n_agents, n_actions))
    mask = np.empty((n_agents, n_actions), np.int8)
    mask.fill(1)
    return mask


def one_hot(choices: np.ndarray, size: int) -> np.ndarray:
    """Return `choices` with a new last axis of `size` zeros and a 1, or all zeros for -1."""
    return (choices[..., None] == np.arange(size)).astype(np.float32)
