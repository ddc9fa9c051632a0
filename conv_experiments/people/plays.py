"""A table of choices as arrays, and the two orders in which its plays are gone through."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from conv_envs.network import Network
from conv_envs.network_files.listing import listed
from conv_envs.validation import InputError
from conv_experiments.people.meetings import SCHEMA, paired, refuse_any
from conv_experiments.people.reading import read_choices

SILENCE = NOBODY = -1


class RecordedPlays:
    """Has an entry in each array for each row of `frame`.

    Attributes:
        groups: their labels, in order of appearance.
        names: for each group its names: the `action_names`, or else those that were said in it.
        group: an index into `groups`.
        person: counted through all the groups.
        play: how many plays that person has had before.
        other: the partner's row, or `NOBODY`.
        said: an index into the group's `names`, or `SILENCE`.
        committed: whether a confederate played.
    """

    def __init__(self, choices: Any, action_names: Sequence[str] | None = None) -> None:
        is_ready = isinstance(choices, pl.DataFrame) and {*SCHEMA.items()} <= {
            *choices.schema.items()
        }
        self.frame = choices.select(SCHEMA.names()) if is_ready else read_choices(choices)
        self.action_names = None if action_names is None else tuple(action_names)
        plays, choice = paired(self.frame), pl.col("choice")
        if plays["other"].is_null().all():
            raise InputError("the choices hold no meeting")
        by_group = plays.group_by("group", maintain_order=True).agg(
            choice.drop_nulls().unique().sort()
        )
        self.groups, self.names = by_group["group"].to_list(), by_group["choice"].to_list()
        said = choice.rank("dense").over("group").cast(pl.Int64) - 1
        if self.action_names is not None:
            allowed = listed(self.action_names).replace("{", "{{").replace("}", "}}")
            problem = f"{{choice!r:.40}} is not among the action_names, {allowed}"
            refuse_any(plays, ~choice.is_in(self.action_names), problem)
            self.names = [list(self.action_names)] * len(self.groups)
            said = choice.replace_strict({x: i for i, x in enumerate(self.action_names)})
        arrays = plays.select(
            group=_in_order_of_appearance("group"),
            person=_in_order_of_appearance("group", "agent"),
            play=pl.col("round").rank("dense").over("group", "agent") - 1,
            other=pl.col("other").cast(pl.Int64).fill_null(NOBODY),
            said=said.fill_null(SILENCE),
        )
        self.group, self.person, self.play, self.other, self.said = (
            column.to_numpy().astype(np.int64) for column in arrays
        )
        self.committed = plays["committed"].to_numpy()
        self.n_people = int(self.person.max()) + 1

    def of_partner(self, values: np.ndarray, rows: Any = ...) -> np.ndarray:
        """Return the partners' entries of an array like `said`, and -1 where there is none."""
        return np.where(self.other[rows] == NOBODY, -1, values[self.other[rows]])

    @cached_property
    def network(self) -> Network:
        """Links all who ever met."""
        met = self.other != NOBODY
        return Network(range(self.n_people), self.person[met], self.person[self.other[met]])

    @cached_property
    def steps_by_play(self) -> list[np.ndarray]:
        """The rows of everybody's first play, then those of their second, and so on."""
        return np.split(np.argsort(self.play, kind="stable"), np.bincount(self.play).cumsum()[:-1])

    @cached_property
    def steps_by_meeting(self) -> list[np.ndarray]:
        """The rows in as few steps as keep each person's order, and both sides of a meeting."""
        in_order, counts = np.lexsort((self.play, self.person)), np.bincount(self.person)
        first, done, steps = counts.cumsum() - counts, np.zeros_like(counts), []
        while len(due := in_order[(first + done)[done < counts]]):
            other = np.where(self.other[due] == NOBODY, due, self.other[due])
            steps.append(due[done[self.person[other]] == self.play[other]])
            if not len(steps[-1]):
                raise InputError(
                    f"the rounds of the group {self.groups[self.group[due[0]]]!r:.40} contradict "
                    "each other: no order of its meetings fits everybody's rounds"
                )
            done[self.person[steps[-1]]] += 1
        return steps


def _in_order_of_appearance(*keys: str) -> pl.Expr:
    return pl.col("row").min().over(keys).rank("dense") - 1
