"""A run's means over time and its learner's findings: their names in words, and their intervals."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from conv_agents.measurement.recorded import REWARD_COLUMN
from conv_envs.game.action_names import named
from conv_experiments.planning.cell import Cell

if TYPE_CHECKING:
    from conv_experiments.statistics import Estimate

LEARNED = "learned."  # begins the column of each of a learner's findings


def action_of(column: str) -> int | None:
    """Return the action whose share a column holds, as 1 for `share_1`, or None for any other."""
    found = re.fullmatch(r"share_(\d+)", column)
    return int(found[1]) if found else None


def in_words(column: str, convention: str, action_names: Sequence[str] = ()) -> str:
    """Return a heading for a mean or a finding. A name that the user chose stays as it is."""
    if (action := action_of(column)) is not None:
        return f"Share of {convention} {named([action], action_names)}"
    if column == REWARD_COLUMN:
        return "Reward per play"
    return f"Learner's {column.removeprefix(LEARNED)}" if column.startswith(LEARNED) else column


def is_long_run(cell: Cell) -> bool:
    """Return whether a cell asks about time spent, and not only about how soon its runs agree."""
    return any(map(cell.settings.get, ("play_on", "burn_in", "record")))


def across_runs(column: str, values: ArrayLike) -> "Estimate":
    """Estimate a column's mean across runs: with Gaffke's interval for a share, else Student's."""
    from conv_experiments import statistics  # a single run shouldn't wait for SciPy

    if action_of(column) is None:
        return statistics.student_mean(values)
    return statistics.mean(values, most=1)
