"""Agents that choose by a table, such as a language model's chances after each history."""

from collections.abc import Callable
from os import PathLike
from typing import Annotated, Any, ClassVar

import numpy as np
from pettingzoo import ParallelEnv

from baselines.lookup_table import LookupTable, read_table
from conv_agents.protocol.agent_table import AgentTable
from conv_agents.protocol.choice import any_allowed, in_proportion
from conv_agents.protocol.choice_probabilities import any_allowed_chances, in_proportion_chances
from conv_agents.protocol.declarations import game_of
from conv_agents.protocol.rule import Seen, Step, rule
from conv_agents.protocol.typed_learner import TypedLearner
from conv_envs.rng import Bits, next_bits, uniform
from conv_envs.validation import InputError


class Lookup(TypedLearner):
    """Draws a name with the chances that a table gives for what it said and heard of late.

    Its policy is what it last said, and a start fills its memory with plays that matched. The
    table's names are the game's `action_names`, in any order. In a game without those, the columns
    are the actions. Once the learner is built, `file` is the table itself, and is saved with it.
    """

    needs = ("partner",)
    reads_only_needs = True
    file_readers: ClassVar[dict[str, Callable[..., Any]]] = {"file": read_table}
    not_saved = ("file", "_columns", "_chances", "_bounds", "_successors")

    file: Annotated[Any, "the path of its table, such as `convzoo elicit` writes"] = None

    history = AgentTable(dtype=np.int32)  # its row in the table
    last_said = AgentTable(begin=-1, dtype=np.int32)
    _columns: tuple[int, ...] = ()

    def require_fit(self, env: ParallelEnv) -> None:
        """The first call, which comes as the learner is built, also reads the table."""
        super().require_fit(env)
        if self.n_concepts > 1:
            raise InputError("a table has no roles: it needs roles=False")
        if not self._columns:
            self.file = self.parameters["file"] = _as_table(self.file)
            self._columns = self._columns_for(env)
            self._chances, self._successors = _by_action(self.file, self._columns)
            sums = self._chances.cumsum(axis=1)
            self._bounds = sums[:, :-1] / sums[:, -1:]  # between the actions' parts of 0 to 1
        elif self._columns != self._columns_for(env):
            raise InputError("Lookup was built for a game whose action_names had another order")

    def _columns_for(self, env: ParallelEnv) -> tuple[int, ...]:
        """Return the table's column for each of the game's actions."""
        own, names = self.file.names, game_of(env).settings.names_of_actions
        if len(own) != self.n_actions or {*own} != {*(names or own)}:
            theirs = ", ".join(names) if names else f"n_actions={self.n_actions}"
            raise InputError(
                f"{self.file.name} has the names {', '.join(own)}, and the game has {theirs}: give "
                f"it action_names={own}"
            )
        return tuple(map(own.index, names or own))

    def start_from(self, choices: np.ndarray) -> None:
        """With a full memory, as where a convention is long established."""
        self.history[:], self.last_said[:] = 0, choices[:, 0]
        for _ in range(self.file.memory):
            self.history[:] = self._successors[self.history] + choices[:, 0] * (self.n_actions + 1)

    @rule
    def act(self, i: int, seen: Seen, bits: Bits) -> int:
        row, point, action = self.history[i], uniform(bits), 0
        for bound in self._bounds[row]:  # counted, since a search's branch can't be predicted
            action += point >= bound
        if seen.mask[action]:
            return action
        action = in_proportion(self._chances[row], seen.mask, next_bits(bits))
        return action if action >= 0 else any_allowed(seen.mask, next_bits(bits))

    @rule
    def probabilities(self, i: int, seen: Seen, chances: np.ndarray) -> None:
        if not in_proportion_chances(chances, self._chances[self.history[i]], seen.mask):
            any_allowed_chances(chances, seen.mask)

    @rule
    def learn(self, i: int, step: Step, bits: Bits) -> None:
        said, heard = step.action, step.next.partner_action
        if said >= 0:
            self.last_said[i] = said
        if said >= 0 and heard >= 0:  # a table has no row for silence
            self.history[i] = self._successors[self.history[i]] + said * self.n_actions + heard

    @rule(draws=False)
    def policy(self, i: int, concept: int, bits: Bits) -> int:
        return self.last_said[i]


def _as_table(file: Any) -> LookupTable:
    """A study, and a saved learner, hand over a table that has been read."""
    if isinstance(file, str | PathLike):
        return read_table(file)
    if getattr(file, "_fields", None) == LookupTable._fields:
        return LookupTable(*file)
    raise InputError(
        "lookup needs the path of a table, as in --param file=table.csv or "
        f"Lookup(env, file='table.csv') (got {file!r:.60})"
    )


def _by_action(table: LookupTable, columns: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Return the chances in the game's numbering, and the first row that can follow each row.

    With k names, a play is the digit 1 + k * said + heard, and a history's row is the number that
    its plays spell in base k². So the k² rows that can follow one are neighbours.
    """
    k = len(columns)
    plays = np.add.outer(k * np.array(columns), columns).ravel()  # in the table's numbering
    by_length = [np.zeros(1, int)]
    for _ in range(table.memory):
        by_length.append(np.add.outer(k * k * by_length[-1], 1 + plays).ravel())
    rows, n_full = np.concatenate(by_length), len(by_length[-1])
    n_short, n_kept = len(rows) - n_full, len(by_length[-2])
    # A full history first drops its oldest play.
    kept = np.r_[:n_short, n_short - n_kept + np.arange(n_full) % n_kept]
    return table.chances[np.ix_(rows, np.array(columns))], (k * k * kept + 1).astype(np.int32)
