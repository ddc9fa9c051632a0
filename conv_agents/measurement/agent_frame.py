"""The agents at the end of a run, and the table that `Result.agents()` makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from conv_envs.network import Network

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False)
class FinalAgents:
    """Holds a row for each agent in arrays, and makes a frame of them only when that is asked."""

    network: Network
    choices: np.ndarray  # (agents, concepts), with -1 where an agent has no one action
    adopted_at: np.ndarray  # -1 where it holds no convention
    switches: np.ndarray
    reward: np.ndarray  # NaN where it has not played
    committed: np.ndarray
    arrived: np.ndarray | None  # only under turnover
    learners: tuple[str | None, ...] = (None,)
    owner: np.ndarray | None = None  # each agent's place in `learners`, if there are several
    action_names: tuple[str, ...] = ()

    def frame(self) -> "pl.DataFrame":
        """Return the table of `Result.agents()`."""
        import polars as pl

        holds_one = pl.Series(self.adopted_at >= 0)
        entries = pl.from_numpy(self.choices, orient="row")
        if names := dict(enumerate(self.action_names)):
            entries = entries.select(pl.all().replace_strict(names, default=None))
        choice = pl.first() if entries.width == 1 else pl.concat_str(pl.all(), separator=" ")
        owner = np.zeros(len(entries), int) if self.owner is None else self.owner
        labels = self.network.labels
        first = {"label": _column(labels, whole_numbers_only=True)}
        last = {
            "degree": pl.Series(self.network.degree),
            "learner": pl.Series(self.learners, dtype=pl.String).gather(owner),
            "committed": pl.Series(self.committed),
            "choice": entries.select(pl.when(holds_one).then(choice)).to_series(),
            "adopted_at": pl.select(pl.when(holds_one).then(self.adopted_at)).to_series(),
            "switches": pl.Series(self.switches),
            "reward": pl.Series(self.reward, nan_to_null=True),
        }
        if self.arrived is not None:
            last["arrived_at"] = pl.Series(self.arrived)
        for name, values in self.network.node_attributes.items():
            name = str(name)
            while name in first or name in last:
                name = f"node_{name}"
            first[name] = _column(values)
        return pl.DataFrame(first | last)


def words_of(meanings: np.ndarray, n_concepts: int) -> np.ndarray:
    """Return each agent's word for each concept; -1 where it has none, or more than one."""
    words = np.empty((len(meanings), n_concepts), np.int32)
    for concept in range(n_concepts):
        means_it = meanings == concept
        words[:, concept] = np.where(means_it.sum(axis=1) == 1, means_it.argmax(axis=1), -1)
    return words


def _column(values: Sequence[Any], whole_numbers_only: bool = False) -> "pl.Series":
    """Flags and numbers keep their type if all the values share it. Anything else is text."""
    import polars as pl

    values = list(values)
    kinds = {*map(type, values)} - {type(None)}
    if kinds and kinds <= {bool, np.bool_} and not whole_numbers_only:
        return pl.Series([None if x is None else bool(x) for x in values], dtype=pl.Boolean)
    if kinds and all(issubclass(kind, Integral) and kind is not bool for kind in kinds):
        if all(x is None or abs(x) < 2**63 for x in values):
            return pl.Series([None if x is None else int(x) for x in values], dtype=pl.Int64)
    elif kinds and all(issubclass(kind, Real) for kind in kinds) and not whole_numbers_only:
        return pl.Series([None if x is None else float(x) for x in values], dtype=pl.Float64)
    return pl.Series([None if x is None else str(x) for x in values], dtype=pl.String)
