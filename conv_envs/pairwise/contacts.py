"""Schedules that play the contacts of a time-stamped network, over and over."""

from collections.abc import Mapping

import numpy as np

from conv_envs.engine.played_networks import TimedNetwork, played_as
from conv_envs.game.schedule import Schedule
from conv_envs.jit import kernel
from conv_envs.network import Network
from conv_envs.rng import draw, randint


class InTimeOrder(Schedule):
    """One meeting at a time: the next contact, with roles by a coin."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self._pairs = played_as(TimedNetwork, network).pairs_in_order
        self._first = self._next = 0  # contacts, counted on through every pass

    def draw(self, tick: int, wanted: int) -> np.ndarray:
        meetings = np.empty((wanted, 2), np.int32)
        _next_contacts(tick, self._pairs, self._next, meetings)
        self._next += wanted
        return meetings

    def position(self, played: int) -> dict[str, int]:
        return {"contact": (self._first + played) % len(self._pairs)}

    def go_on_from(self, position: Mapping[str, int]) -> bool:
        if is_alike := position.keys() == self.position(0).keys():
            self._first = self._next = position["contact"]
        return is_alike


class Shuffled(InTimeOrder):
    """The control: the same contacts in one random order, which lasts for the run."""

    _order = -1  # the seed of the order, once there is one

    def draw(self, tick: int, wanted: int) -> np.ndarray:
        if self._order < 0:
            self._shuffle(tick)
        return super().draw(tick, wanted)

    def position(self, played: int) -> dict[str, int]:
        return super().position(played) | {"order": self._order}

    def go_on_from(self, position: Mapping[str, int]) -> bool:
        if is_alike := super().go_on_from(position):
            self._shuffle(position["order"])
        return is_alike

    def _shuffle(self, order: int) -> None:
        in_time = played_as(TimedNetwork, self.network).pairs_in_order
        self._order = order
        self._pairs = in_time[np.random.default_rng(order).permutation(len(in_time))]


@kernel(checked=False, allocates=False)
def _next_contacts(tick: int, pairs: np.ndarray, played: int, meetings: np.ndarray) -> None:
    contact = played % len(pairs)
    for m in range(len(meetings)):
        role = randint(draw(tick, m), 2)
        meetings[m, role], meetings[m, 1 - role] = pairs[contact, 0], pairs[contact, 1]
        contact = contact + 1 if contact + 1 < len(pairs) else 0
