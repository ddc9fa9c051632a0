"""When a convention counts as formed: the hold rule."""

import numpy as np

from conv_envs.game.metrics import Leader
from conv_envs.jit import kernel

_ROUNDING = 1e-9  # so that a mean of exactly the threshold reaches it


class Crossing:
    """Finds the first time that adoption reached a threshold and stayed.

    A time counts if the same convention leads all through the next `hold` units, and is at the
    threshold both at their end and on average over them. Without that, a population that swings in
    step would pass, and so would two lucky spikes.
    """

    def __init__(self, threshold: float, hold: int, limit: float = np.inf) -> None:
        self.time: int | None = None
        self._threshold, self._hold, self._limit = float(threshold), hold, float(limit)
        self._convention = np.zeros(0, np.int32)
        self._surplus = 0.0  # adoption less the threshold, summed since the leader took the lead
        self._candidates = np.zeros((0, 2))  # rows of a time, and the surplus up to it

    @property
    def pending(self) -> bool:
        """Whether a crossing is waiting out its hold."""
        return self.time is None and len(self._candidates) > 0

    @property
    def next_verdict(self) -> int:
        """When the first hold ends, while one is `pending`."""
        return int(self._candidates[0, 0]) + self._hold

    def update(self, time: int, leader: Leader) -> None:
        """Follow one more unit of time."""
        if self.pending or leader.reaches(self._threshold):
            conventions = np.array([leader.convention], np.int32)
            self.update_many(
                time, np.array([leader.adoption], float), conventions, np.array([leader.barred])
            )

    def update_many(
        self,
        first_time: int,
        adoption: np.ndarray,
        conventions: np.ndarray,
        barred: np.ndarray,
        may_count: bool = True,
    ) -> None:
        """Follow several units of time. A hold that ends in them fails unless it `may_count`."""
        if self.time is not None:
            return
        room = np.empty((len(self._candidates) + len(adoption), 2))
        room[: (waiting := len(self._candidates))] = self._candidates
        leaders = first_time, adoption, conventions, barred
        terms = self._threshold, float(self._hold), self._limit, may_count
        crossed, self._surplus, first, last = _follow(
            leaders, terms, self._convention, self._surplus, room, waiting
        )
        self.time = None if crossed < 0 else crossed
        self._convention, self._candidates = conventions[-1], room[first:last]


@kernel(checked=False, allocates=False)
def _follow(
    leaders: tuple,
    terms: tuple,
    leading: np.ndarray,
    surplus: float,
    candidates: np.ndarray,
    last: int,
) -> tuple[int, float, int, int]:
    """Return the time of a crossing or -1, the surplus, and which rows of `candidates` remain."""
    (first_time, adoption, conventions, barred), (threshold, hold, limit, may_count) = (
        leaders,
        terms,
    )
    first = 0
    for unit in range(len(adoption)):
        time, is_same = first_time + unit, len(leading) == conventions.shape[1]
        for entry in range(len(leading) if is_same else 0):
            is_same &= leading[entry] == conventions[unit, entry]
        if not is_same:
            leading, surplus, first = conventions[unit], 0.0, last
        surplus += adoption[unit] - threshold
        reached = adoption[unit] >= threshold and not barred[unit]
        if reached and time <= limit:
            candidates[last, 0], candidates[last, 1], last = time, surplus, last + 1
        if first < last and candidates[first, 0] + hold == time:
            if reached and may_count and surplus - candidates[first, 1] >= -_ROUNDING:
                return int(candidates[first, 0]), surplus, first, last
            first += 1
    return -1, surplus, first, last
