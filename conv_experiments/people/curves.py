"""How a group's agreement grows with its people's plays."""

from collections.abc import Callable

import numpy as np

from conv_experiments.people.plays import SILENCE, RecordedPlays

BLOCK = 5  # plays, unless that would make more than MOST_BLOCKS
MOST_BLOCKS = 40

# For answers like `plays.said`: the plays that count, and those of them that succeeded.
Measure = Callable[[RecordedPlays, np.ndarray], tuple[np.ndarray, np.ndarray]]


def matched(plays: RecordedPlays, said: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Among the plays in which both answered, mark those in which they gave the same name."""
    heard = plays.of_partner(said)
    return np.minimum(said, heard) != SILENCE, said == heard


def followed(plays: RecordedPlays, said: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Among the others' answers, mark the name on which a group's committed agents ended."""
    answered, theirs = said != SILENCE, np.full(len(plays.groups), SILENCE)
    for group in np.unique(plays.group[answered & plays.committed]):
        rows = np.flatnonzero(answered & plays.committed & (plays.group == group))
        theirs[group] = said[rows[plays.play[rows].argmax()]]
    name = theirs[plays.group]
    return answered & ~plays.committed & (name != SILENCE), said == name


def block_size(plays: RecordedPlays) -> int:
    """Return how many of each person's plays make one point of a curve."""
    return max(BLOCK, -(-len(plays.steps_by_play) // MOST_BLOCKS))


def shares(plays: RecordedPlays, said: np.ndarray, measure: Measure) -> np.ndarray:
    """Return a measure's share by group and block, with NaN where most people had stopped."""
    block = plays.play // block_size(plays)
    counted, succeeded = measure(plays, said)
    totals, successes = np.zeros((2, len(plays.groups), block.max() + 1))
    np.add.at(totals, (plays.group, block), counted)
    np.add.at(successes, (plays.group, block), counted & succeeded)
    enough = (totals > 0) & (2 * totals >= totals.max(axis=1, keepdims=True))
    return successes / np.where(enough, totals, np.nan)
