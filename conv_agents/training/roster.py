"""The agents at the end of a run, and the table that `Result.agents()` makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from conv_agents.mixed import Mixed
from conv_agents.protocol.answers import NO_CONVENTION, Policies
from conv_agents.protocol.learner import Learner
from conv_agents.training.stories import Stories
from conv_envs.engine.world import World
from conv_envs.network import Network

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False)
class Roster:
    """Arrays with the agent as first axis. Nothing is made into a frame until that is asked for."""

    network: Network
    choices: np.ndarray  # (agents, concepts), with -1 where an agent has no one action
    adopted_at: np.ndarray  # -1 where it holds no convention
    switches: np.ndarray
    committed: np.ndarray
    arrived: np.ndarray | None  # only under turnover
    learners: tuple[str | None, ...] = (None,)
    owner: np.ndarray | None = None  # each agent's place in `learners`, if there are several

    @classmethod
    def of(cls, core: World, stories: Stories, final: Policies) -> Self:
        holds_one = (final.rows >= 0).all(axis=1)
        adopted_at = np.where(holds_one, stories.adopted_at, NO_CONVENTION)
        choices = _words(final.rows, core.n_concepts) if final.are_meanings else final.rows
        committed, minority = np.zeros(len(choices), bool), core.commitment
        if minority.since is not None:
            committed[minority.agents], choices = True, choices.copy()
            choices[committed], adopted_at[committed] = minority.choice, minority.since
        switches = stories.switches.copy()
        return cls(core.network, choices, adopted_at, switches, committed, core.arrived)

    def played_by(self, learner: Learner) -> Self:
        """With the names of the learners and, in a mix, whose each agent is."""
        mix = next((each for each in learner.with_parts() if isinstance(each, Mixed)), None)
        if mix is None:
            return replace(self, learners=(type(learner).__name__,))
        names = [type(part).__name__ for part in mix.parts]
        apart = (f"{x} {k}" if names.count(x) > 1 else x for k, x in enumerate(names, 1))
        return replace(self, learners=tuple(apart), owner=mix.owner.copy())

    def frame(self) -> "pl.DataFrame":
        import polars as pl

        holds_one = pl.Series(self.adopted_at >= 0)
        entries = pl.from_numpy(self.choices, orient="row")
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
        }
        if self.arrived is not None:
            last["arrived_at"] = pl.Series(self.arrived)
        for name, values in self.network.node_attributes.items():
            name = str(name)
            while name in first or name in last:
                name = f"node_{name}"
            first[name] = _column(values)
        return pl.DataFrame(first | last)


def _words(meanings: np.ndarray, n_concepts: int) -> np.ndarray:
    """Each agent's word for each concept; -1 where it has none, or more than one."""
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
