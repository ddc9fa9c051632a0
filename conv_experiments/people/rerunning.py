"""Let a learner play the recorded meetings in the people's places."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from conv_agents import Learner
from conv_agents.protocol.probabilities import checked_probabilities
from conv_envs.validation import Checked, Count, Index, Share, check
from conv_experiments.people.plays import SILENCE, RecordedPlays
from conv_experiments.people.views import (
    UNKNOWN,
    Views,
    game_for,
    learner_class,
    new_learner,
    teach,
)


class RerunOptions(Checked):
    runs: Count = 1
    seed: Index = 0
    lapse_rate: Share = 0.0
    invention_rate: Share = 0.0


def rerun(
    learner: str | type,
    choices: Any,
    *,
    runs: int = 1,
    seed: int = 0,
    lapse_rate: float = 0.0,
    invention_rate: float = 0.0,
    action_names: Sequence[str] | None = None,
    **parameters: Any,
) -> list[pl.DataFrame]:
    """Play the recorded meetings again, with a learner choosing for the people.

    Who met whom stays, as do the silences, the committed agents' answers and each person's first
    answer. A new name is drawn from those that people of that group came up with.

    Args:
        learner: a class with `probabilities`, or a name such as "recency-logit".
        choices: what `read_choices` gives or takes.
        runs: how often to play them.
        seed: for all the runs' draws.
        lapse_rate: the chance of any known name, in place of the learner's choice.
        invention_rate: the chance of a new name, in place of either.
        action_names: as for `score`.
        parameters: the learner's.

    Returns:
        For each run, the same rows with the learner's `choice`.
    """
    rates = {"lapse_rate": lapse_rate, "invention_rate": invention_rate}
    options = check(RerunOptions, {"runs": runs, "seed": seed, **rates})
    kind, plays = learner_class(learner), RecordedPlays(choices, action_names)
    names = pl.Series("choice", [name for own in plays.names for name in own], pl.String)
    first = np.cumsum([0, *map(len, plays.names)])[plays.group]
    return [
        plays.frame.with_columns(names.gather(first + pl.Series(said).replace(SILENCE, None)))
        for said in rerun_answers(kind, plays, parameters, options)
    ]


def rerun_answers(
    kind: type[Learner], plays: RecordedPlays, parameters: Mapping[str, Any], options: RerunOptions
) -> Iterator[np.ndarray]:
    """Yield each run's counterpart of `plays.said`."""
    env = game_for(plays, min(max(map(len, plays.names)), 2 * len(plays.steps_by_play)))
    is_free, inventions = _is_free(plays), _inventions(plays, env.core.n_actions)
    steps = plays.steps_by_meeting
    for run in range(options.runs):
        rng, said = np.random.default_rng([options.seed, run]), plays.said.copy()
        learner = new_learner(kind, env, parameters, seed=int(rng.integers(2**31)))
        views, units = Views(plays, env.core.n_actions), 0
        seen = views.observe(steps[0])
        for rows, coming in zip(steps, [*steps[1:], steps[0][:0]], strict=True):
            while units + 1 <= plays.play[rows].mean():  # a unit of time is a play for each
                learner.unit_ended()
                units += 1
            free = rows[is_free[rows]]
            people = plays.person[free]
            chances = checked_probabilities(learner, seen)[people] * seen.mask[people]
            new = inventions[plays.group[free]] * (views.action_of[people] == UNKNOWN)
            said[free] = _draw(_chances_of_names(views, people, chances, new, options), rng)
            actions, rewards = views.play(rows, said)
            before, seen = seen, views.observe(coming)
            teach(learner, before, actions, rewards, seen)
        yield said


def _is_free(plays: RecordedPlays) -> np.ndarray:
    """Mark the plays that the learner chooses."""
    answered = plays.said != SILENCE
    first = np.full(plays.n_people, len(answered))
    np.minimum.at(first, plays.person[answered], plays.play[answered])
    return answered & ~plays.committed & (plays.play > first[plays.person])


def _inventions(plays: RecordedPlays, n_actions: int) -> np.ndarray:
    """Count the people who said a name before they had met it: (groups, names)."""
    views = Views(plays, n_actions)
    counts = np.zeros((len(plays.groups), views.action_of.shape[1]))
    for rows in plays.steps_by_play:
        own = rows[(plays.said[rows] != SILENCE) & ~plays.committed[rows]]
        new = own[views.action_of[plays.person[own], plays.said[own]] == UNKNOWN]
        np.add.at(counts, (plays.group[new], plays.said[new]), 1)
        views.play(rows, plays.said)
    return counts


def _chances_of_names(
    views: Views, people: np.ndarray, chances: np.ndarray, new: np.ndarray, options: RerunOptions
) -> np.ndarray:
    """Turn the chances of actions into those of the group's names. `new` weighs the unknown."""
    chances, new, actions = _as_shares(chances), _as_shares(new), views.action_of[people]
    known = actions != UNKNOWN
    if views.is_open:
        spare = chances[np.arange(len(people)), views.n_known[people], None]
        chances = np.take_along_axis(chances, actions, axis=1) * known + spare * new
    # With the two floors, one who wants a new name and finds none says a known one.
    lapse_rate = max(options.lapse_rate, 1e-100)
    own = (1 - lapse_rate) * chances + lapse_rate * _as_shares(known)
    return max(1 - options.invention_rate, 1e-100) * own + options.invention_rate * new


def _as_shares(weights: np.ndarray) -> np.ndarray:
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)


def _draw(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw a column of each row, in proportion to its weights."""
    totals = weights.cumsum(axis=1)
    return (totals <= rng.random((len(totals), 1)) * totals[:, -1:]).sum(axis=1)
