"""What is recorded of each unit of time."""

from collections.abc import Iterator
from itertools import count, repeat
from typing import NamedTuple

import numpy as np

from conv_envs.game.metrics import Leader


class Moment(NamedTuple):
    """A run after one more unit of time.

    Attributes:
        time: as in `Result.history.time`.
        adoption: the share of the measured agents that hold `convention`.
        efficacy: that of this unit.
        lexicons: what adoption is measured on, as (agents, concepts) in the game's numbering, with
            -1 for none. For a learner with `meanings()`, it is those.
        convention: the commonest of those rows among the measured agents.
        shares: the share of each action among the measured agents, if the run keeps shares.
        reward: the mean reward of a play in this unit, or NaN if nobody played.
    """

    time: int
    adoption: float
    efficacy: float
    lexicons: np.ndarray
    convention: tuple[int, ...]
    shares: np.ndarray | None = None
    reward: float = np.nan


class Moments(NamedTuple):
    """Units of time in a row. Each array has the unit as its first axis."""

    time: int  # of the first
    adoption: np.ndarray
    efficacy: np.ndarray
    conventions: np.ndarray  # (units, entries): the commonest choice
    barred: np.ndarray  # whether the rules forbid that choice
    specificity: np.ndarray | None  # if the game has that metric
    choices: np.ndarray | None  # (units, agents, entries): what is measured, if a tracker reads it
    held: np.ndarray | None  # the same for what each agent holds, if agents' histories are kept
    shares: np.ndarray | None  # (units, actions), if they are kept
    reward: np.ndarray

    @property
    def units(self) -> int:
        """How many units there are."""
        return len(self.adoption)

    def each(self) -> Iterator[Moment]:
        """Return the units one by one."""
        assert self.choices is not None
        return map(
            Moment,
            count(self.time),
            self.adoption.tolist(),
            self.efficacy.tolist(),
            map(np.ndarray.copy, self.choices),
            map(tuple, self.conventions.tolist()),
            repeat(None) if self.shares is None else self.shares.copy(),
            self.reward.tolist(),
        )

    def leaders(self, first: int = 0, last: int | None = None) -> Iterator[tuple[int, Leader]]:
        """Yield the time and the leader of each unit, from number `first` to before `last`."""
        part = slice(first, last)
        conventions = map(tuple, self.conventions[part].tolist())
        leaders = map(Leader, conventions, self.adoption[part].tolist(), self.barred[part].tolist())
        return enumerate(leaders, self.time + first)

    def first_at(self, threshold: float) -> int:
        """Return the number of the first unit with a convention at this adoption, or `units`."""
        reached = (self.adoption >= threshold) & ~self.barred
        return int(first) if reached[first := reached.argmax()] else self.units


class Goal(NamedTuple):
    """An adoption, of one convention or of any, after which a driver returns to its trackers."""

    adoption: float
    convention: tuple[int, ...] | None = None

    def is_met(self, leader: Leader) -> bool:
        """Return whether this leader has got there."""
        return leader.reaches(self.adoption) and self.convention in (None, leader.convention)
