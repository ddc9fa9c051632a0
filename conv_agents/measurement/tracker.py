"""The base classes for whatever follows a question through a run."""

import sys
from collections.abc import Iterable, Mapping
from itertools import chain, count
from typing import Any

import numpy as np

from conv_agents.measurement.measurement import Measurement
from conv_agents.measurement.moments import Goal, Moment, Moments
from conv_envs.validation import InputError

NO_LIMIT = sys.maxsize


class Tracker:
    """Follows one question through a run. Write `update`, and give it to `train` in `trackers`.

    Attributes:
        measurement: from `begin` on. Its `world` is the game, as `env.core` is.
    """

    reads_choices = True  # whether moments have to carry each agent's choice

    def begin(self, measurement: Measurement) -> None:
        """Begin a run, before any play. An override calls this, and then clears its own state."""
        self.measurement = measurement

    def update(self, moment: Moment) -> None:
        """Follow one more unit of time."""

    def update_many(self, moments: Moments) -> None:
        """Follow several units of time. Override it to work on arrays, in place of `update`."""
        for moment in moments.each():
            self.update(moment)

    def units_to_play(self) -> int:
        """Return how many units may be played before its next update. 0 ends the run.

        With 1, the game and the learner are just as the moment shows them. More is faster:
        `update` still sees every unit, but afterwards, when the game may have moved on. A run that
        is ended without a convention is censored at that time.
        """
        return 1

    def goal(self) -> Goal | None:
        """Return an adoption after which it must be updated at once, if there is one."""
        return None

    def result(self) -> dict[str, Any]:
        """Return its answers by name, for `Result.tracked`. A taken name becomes "name 2"."""
        return {}


class BlockTracker(Tracker):
    """A tracker that takes any number of units at once, and fills in fields of the `Result`."""

    reads_choices = False

    def update_many(self, moments: Moments) -> None:
        pass

    def units_to_play(self) -> int:
        return NO_LIMIT


def checked_trackers(trackers: Any) -> list[Tracker]:
    """Return a user's trackers as a list."""
    listed = [*trackers] if isinstance(trackers, Iterable) else [trackers]
    for tracker in listed:
        if not isinstance(tracker, Tracker):
            raise InputError(
                "trackers should be a list of instances of conv_agents.Tracker, such as "
                f"[MyTracker()] (got {tracker!r:.60})"
            )
    return listed


def units_allowed_by(trackers: Iterable[Tracker]) -> int:
    """Return how many units may be played before any of these trackers has to be updated."""
    allowed = NO_LIMIT
    for tracker in trackers:
        if not isinstance(units := tracker.units_to_play(), int | np.integer | float):
            raise InputError(
                f"{type(tracker).__name__}.units_to_play() should return a number "
                f"(got {units!r:.60})"
            )
        allowed = int(min(allowed, units))
    return allowed


def answers_of(trackers: Iterable[Tracker]) -> dict[str, Any]:
    """Return these trackers' results as one. A name that is taken becomes "name 2", and so on."""
    answers: dict[str, Any] = {}
    for tracker in trackers:
        if not isinstance(result := tracker.result(), Mapping):
            raise InputError(
                f"{type(tracker).__name__}.result() should return a dict of answers by name "
                f"(got {result!r:.60})"
            )
        for name, answer in result.items():
            numbered = (f"{name} {number}" for number in count(2))
            answers[next(x for x in chain([name], numbered) if x not in answers)] = answer
    return answers
