"""Replay recorded plays to a learner, and ask for its chance of each choice beforehand."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from conv_agents import Learner
from conv_agents.protocol.probabilities import checked_probabilities
from conv_envs.engine.observation import Observation
from conv_envs.validation import InputError, require_memory
from conv_experiments.people.plays import SILENCE, RecordedPlays
from conv_experiments.people.views import UNKNOWN, Views, game_for, new_learner, teach


class _ReplayedStep(NamedTuple):
    observation: Observation
    actions: np.ndarray
    rewards: np.ndarray
    scored: np.ndarray  # the people whose choice counts
    outcomes: np.ndarray  # (scored, actions): marks the name said, or all that are new


class ChoiceReplay:
    """Works out once what everybody saw, so that many parameters can be tried on it.

    A choice is scored if a person who is not committed answers, and has said or heard some name
    before.

    Attributes:
        group: each scored choice's.
        is_new: whether its chooser had not met that name.
        uniform: its chance if all known names are alike.
        repeat_last: its chance if people repeat their last name. Before their first, each known
            name and a new one are alike.
    """

    def __init__(self, plays: RecordedPlays) -> None:
        self.env = game_for(plays, _most_names_met(plays))
        n_actions, steps = self.env.core.n_actions, plays.steps_by_play
        size = len(steps) * plays.n_people * (2 * n_actions + 32)
        require_memory(size, f"replaying {len(steps):,} plays of {plays.n_people:,} people")
        views, last_said = Views(plays, n_actions), np.full(plays.n_people, SILENCE)
        self._steps, choices = [], []
        for rows in steps:
            observation, answered = views.observe(rows), rows[plays.said[rows] != SILENCE]
            knows_some = views.n_known[plays.person[answered]] > 0
            scored = answered[knows_some & ~plays.committed[answered]]
            people, said = plays.person[scored], plays.said[scored]
            is_new = views.action_of[people, said] == UNKNOWN
            outcomes = views.name_of[people] == np.where(is_new, UNKNOWN, said)[:, None]
            outcomes &= observation.mask[people] != 0
            choices.append((scored, views.n_known[people], is_new, last_said[people]))
            last_said[plays.person[answered]] = plays.said[answered]
            played = views.play(rows, plays.said)
            self._steps.append(_ReplayedStep(observation, *played, people, outcomes))
        self._seen_after = [step.observation for step in self._steps[1:]]
        self._seen_after.append(views.observe(steps[0][:0]))
        rows, n_known, self.is_new, last = map(np.concatenate, zip(*choices, strict=True))
        if not len(rows):
            raise InputError(
                "there is no choice to score: that takes an answer by somebody who is not "
                "committed, and who has said or heard a name before"
            )
        self.group, self.uniform = plays.group[rows], ~self.is_new / n_known
        self.repeat_last = np.where(last == SILENCE, 1 / (n_known + 1), last == plays.said[rows])

    def chances(self, kind: type[Learner], parameters: Mapping[str, Any]) -> np.ndarray:
        """Return a learner's chance of each scored choice."""
        learner, chances = new_learner(kind, self.env, parameters), []
        for step, after in zip(self._steps, self._seen_after, strict=True):
            own = checked_probabilities(learner, step.observation)[step.scored]
            # A learner that ignores the mask is held to it here.
            allowed = np.einsum("ij,ij->i", own, step.observation.mask[step.scored])
            chances.append(np.einsum("ij,ij->i", own, step.outcomes) / np.maximum(allowed, 1e-300))
            teach(learner, step.observation, step.actions, step.rewards, after)
            learner.unit_ended()
        return np.concatenate(chances)

    def losses(self, chances: np.ndarray, lapse_rate: float, invention_rate: float) -> np.ndarray:
        """Return -ln P of each choice, for a model with these `chances` that sometimes strays."""
        own = (1 - lapse_rate) * chances + lapse_rate * self.uniform
        return -np.log((1 - invention_rate) * own + invention_rate * self.is_new)


def _most_names_met(plays: RecordedPlays) -> int:
    names, width = np.array([plays.said, plays.of_partner(plays.said)]), plays.said.max() + 1
    met = np.unique((plays.person * width + names)[names != SILENCE])
    return int(np.bincount(met // width).max(initial=0))
