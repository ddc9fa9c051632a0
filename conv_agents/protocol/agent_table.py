"""A learner's table with a row for each agent, declared once for founders and newcomers alike."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from conv_envs.validation import require_memory

Beginning = float | Callable[[Any, tuple[int, ...]], Any]


class AgentTable:
    """Declares an array with a row for each agent, which `reset` makes and `forget` wipes.

    `q = AgentTable("n_concepts", "n_actions")` in a learner's class gives it `self.q`.

    Args:
        axes: those after the agent's. Each is a size, or the name of an attribute or parameter.
        begin: what rows hold at first: a number, or a function of the learner and of the shape to
            fill, such as `lambda self, shape: self.rng.random(shape)`. There, a parameter with a
            value for each agent broadcasts over the rows.
        dtype: the type of the entries.
    """

    def __init__(
        self, *axes: int | str, begin: Beginning = 0, dtype: DTypeLike = np.float32
    ) -> None:
        self._axes, self._begin, self._dtype = axes, begin, dtype

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, learner: Any, owner: type | None = None) -> np.ndarray:
        if learner is None:  # autoreload replaces only what it can read from the class
            return self  # type: ignore[return-value]
        # Once it is made, the learner's own attribute hides this one.
        raise AttributeError(f"{self._name} is made in reset(): call super().reset(network) first")

    def is_sized_by(self, name: str) -> bool:
        """Return whether the attribute of this name is the size of one of its axes."""
        return name in self._axes

    def shape_for(self, learner: Any) -> tuple[int, ...]:
        """Return the shape that the table has in this learner."""
        sizes = (getattr(learner, axis) if isinstance(axis, str) else axis for axis in self._axes)
        return learner.n_agents, *sizes

    def made_for(self, learner: Any) -> np.ndarray:
        """Return a new table for this learner, with every row as it begins."""
        table = zeros(learner, *self.shape_for(learner), dtype=self._dtype)
        if self._begin:
            table[:] = self.first_rows(learner, table.shape)
        return table

    def first_rows(self, learner: Any, shape: tuple[int, ...], agents: Any = ...) -> Any:
        """Return what these agents' new rows of this shape hold, as an array or one number."""
        if not callable(self._begin):
            return self._begin
        with _as_columns(learner, agents, len(shape)):
            return self._begin(learner, shape)


@contextmanager
def _as_columns(learner: Any, agents: Any, n_axes: int) -> Iterator[None]:
    """For a block, let parameters that differ by agent broadcast over these agents' rows."""
    own = vars(learner)
    arrays = {x: own[x] for x in learner._parameters_by_agent if isinstance(own.get(x), np.ndarray)}
    own.update({name: x[agents].reshape(-1, *[1] * (n_axes - 1)) for name, x in arrays.items()})
    try:
        yield
    finally:
        own.update(arrays)


def declared_tables(kind: type) -> dict[str, AgentTable]:
    """Return a class's tables by name, with those of base classes first."""
    names = _table_names(kind, sum(len(vars(base)) for base in kind.__mro__))
    return {name: each for name in names if type(each := getattr(kind, name)) is AgentTable}


@lru_cache(maxsize=64)
def _table_names(kind: type, n_members: int) -> tuple[str, ...]:
    """The number of members is part of the key, since autoreload may add some to a class."""
    members = (member for base in reversed(kind.__mro__) for member in vars(base).items())
    return tuple(dict.fromkeys(name for name, member in members if type(member) is AgentTable))


def zeros(learner: Any, *shape: int, dtype: DTypeLike = np.float32) -> np.ndarray:
    """Return a new table for a learner, or raise if its tables would then not fit in memory."""
    learner.table_bytes += math.prod(shape) * np.dtype(dtype).itemsize
    cause = f"{type(learner).__name__} with n_agents={learner.n_agents}, {learner._sizes}"
    require_memory(learner.table_bytes, cause)
    return np.zeros(shape, dtype)


def any_action(learner: Any, shape: tuple[int, ...]) -> np.ndarray:
    """Return random actions, as the `begin` of a table."""
    return learner.rng.integers(learner.n_actions, size=shape, dtype=np.int32)
