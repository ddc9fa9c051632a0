"""The network as an RGB array, with agents coloured by convention."""

import numpy as np

from conv_envs.game.metrics import unique_row_ids
from conv_envs.game.settings import GameSettings
from conv_envs.generators.lattice import Lattice
from conv_envs.jit import kernel
from conv_envs.network import Network
from conv_envs.rendering.layout import layout
from conv_envs.validation import InputError

MOST_AGENTS = 50_000  # past this, an agent is less than a dot
SIZE = 560  # pixels a side
_MOST_EDGES = 40_000

# Paul Tol's vibrant and muted colours, which colour-blind readers can tell apart; then grey.
_HEX = "0077bb ee7733 009988 ee3377 33bbee cc3311 ddcc77 332288 999933 aa4499 117733 882255 c4c4c4"
COLOURS = np.frombuffer(bytes.fromhex(_HEX), np.uint8).reshape(-1, 3)
OTHER = len(COLOURS) - 1


class Palette:
    """Gives the commonest conventions a colour each, which they keep while they stay common."""

    def __init__(self, settings: GameSettings) -> None:
        concepts, actions = settings.shape
        self._actions = actions if concepts == 1 and actions <= OTHER else 0  # with a colour each
        self._slots: dict[bytes, int] = {}

    def conventions(self) -> dict[int, tuple[int, ...]]:
        """Return the convention that each colour stands for now, by its place in COLOURS."""
        if self._actions and not self._slots:
            return {action: (action,) for action in range(self._actions)}
        rows = {slot: np.frombuffer(key, np.int32) for key, slot in self._slots.items()}
        return {slot: tuple(rows[slot].tolist()) for slot in sorted(rows)}

    def slots(self, conventions: np.ndarray) -> np.ndarray:
        """Each agent's place in COLOURS. A convention that only one agent holds is grey."""
        if self._actions and conventions.shape[1] == 1:
            return np.where(conventions[:, 0] < 0, OTHER, conventions[:, 0]).astype(np.uint8)
        kind = unique_row_ids(conventions)
        holders = np.bincount(kind[kind >= 0], minlength=len(kind))
        common = {
            conventions[agent].astype(np.int32).tobytes(): agent
            for agent in np.argsort(-holders, kind="stable")[:OTHER]
            if holders[agent] > 1
        }
        self._slots = {key: slot for key, slot in self._slots.items() if key in common}
        free = [slot for slot in reversed(range(OTHER)) if slot not in self._slots.values()]
        slot_of_kind = np.full(len(kind) + 1, OTHER, np.uint8)  # the last is for a kind of -1
        for key, agent in common.items():
            if key not in self._slots:
                self._slots[key] = free.pop()
            slot_of_kind[agent] = self._slots[key]
        return slot_of_kind[kind]


def require_drawable(n_agents: int) -> None:
    if n_agents > MOST_AGENTS:
        raise InputError(f"a picture holds at most {MOST_AGENTS:,} agents (n_agents={n_agents:,})")


class Picture:
    """Lays a network out once, so that a frame only has to colour the agents' pixels."""

    def __init__(self, network: Network) -> None:
        require_drawable(network.n_agents)
        self.network = network
        of_its_cell = 0.5 if isinstance(network, Lattice) else 0.24
        radius = float(np.clip(of_its_cell * SIZE / np.sqrt(network.n_agents), 0.8, 11))
        self._margin = margin = radius + 3
        self._points = margin + (SIZE - 2 * margin) * layout(network, 2.1 * radius / SIZE)
        self._paint_edges(network)
        reach = np.arange(-int(radius) - 1, int(radius) + 2)
        x, y = (self._points[:, axis, None, None] for axis in (0, 1))
        columns, rows = np.broadcast_arrays(x.astype(int) + reach, y.astype(int) + reach[:, None])
        distance = np.hypot(columns + 0.5 - x, rows + 0.5 - y)
        inside = distance < radius + 0.5
        # Where discs overlap, the nearest agent is painted last.
        order = np.argsort(-distance[inside])
        self._pixel = (rows * SIZE + columns)[inside][order]
        self._agent = np.nonzero(inside)[0][order]
        self._cover = np.minimum(radius + 0.5 - distance[inside][order], 1, dtype=np.float32)
        self._is_rim = distance[inside][order] > 0.55 * radius

    def draw(self, network: Network, slots: np.ndarray, committed: np.ndarray) -> np.ndarray:
        """A frame of (SIZE, SIZE, 3). Committed agents have a black rim."""
        if network is not self._edges_of:
            self._paint_edges(network)
        frame = self._background.copy()
        dots = self._pixel, self._agent, self._cover, self._is_rim
        _paint_agents(frame, *dots, COLOURS[slots], np.array(committed))
        return frame.reshape(SIZE, SIZE, 3)

    def _paint_edges(self, network: Network) -> None:
        if network.is_complete and network.n_edges > _MOST_EDGES:  # too many even to list
            edges = np.random.default_rng(0).integers(network.n_agents, size=(_MOST_EDGES, 2))
        else:
            edges = network.edges()[:: network.n_edges // _MOST_EDGES + 1]
        start, line = self._points[edges[:, 0]], np.diff(self._points[edges], axis=1)[:, 0]
        if isinstance(self.network, Lattice):  # an edge may leave by one side, and enter opposite
            width = SIZE - 2 * self._margin
            wraps = width * np.round(line / width)
            again = wraps.any(axis=1)
            start = np.concatenate([start, (start + wraps)[again]])
            line = np.concatenate([line - wraps, (line - wraps)[again]])
        crossings = np.zeros(SIZE**2, np.int32)
        _count_crossings(crossings, start, line)
        ink = 1 - np.exp(-np.arange(crossings.max() + 1) / (0.5 + 3 * crossings.mean()))
        self._background = np.tile((255 - 70 * ink).astype(np.uint8)[:, None], 3).take(crossings, 0)
        self._edges_of = network


@kernel
def _count_crossings(crossings: np.ndarray, start: np.ndarray, line: np.ndarray) -> None:
    """Add 1 to each pixel that a line crosses."""
    for k in range(len(start)):
        dots = int(max(abs(line[k, 0]), abs(line[k, 1]))) + 1
        x, y, dx, dy = start[k, 0], start[k, 1], line[k, 0] / dots, line[k, 1] / dots
        for _ in range(dots):
            if 0 <= x < SIZE and 0 <= y < SIZE:
                crossings[int(y) * SIZE + int(x)] += 1
            x, y = x + dx, y + dy


@kernel
def _paint_agents(
    frame: np.ndarray,
    pixel: np.ndarray,
    agent: np.ndarray,
    cover: np.ndarray,
    is_rim: np.ndarray,
    colours: np.ndarray,
    committed: np.ndarray,
) -> None:
    """Lay an agent's colour over each pixel of its disc, as far as the disc covers it."""
    for k in range(len(pixel)):
        for channel in range(3):
            colour = 0 if is_rim[k] and committed[agent[k]] else colours[agent[k], channel]
            frame[pixel[k], channel] = cover[k] * colour + (1 - cover[k]) * frame[pixel[k], channel]
