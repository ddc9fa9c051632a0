"""The runs that a recorder measures, in one world or in each world of a batch."""

import copy
from collections.abc import Callable
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from conv_agents.measurement.measurement import Adoption, Measurement, Terms, measure_for
from conv_agents.measurement.standard import StandardTrackers, begin_all, goals_of
from conv_agents.measurement.start_agreement import FirstRound
from conv_agents.protocol.answers import Policies
from conv_agents.training.result import Result
from conv_envs.engine.observation import acting
from conv_envs.engine.world import World
from conv_envs.game.metrics import THRESHOLD
from conv_envs.game.settings import GameSettings
from conv_envs.game.spec import GameSpec
from conv_envs.validation import Checked, Count, Index, InputError, Threshold, check, counted

NO_LIMIT = 2**62


class RecorderOptions(Checked):
    """The keywords of `Recorder`."""

    limit: Count | None = None
    hold: Index = 50
    threshold: Threshold = THRESHOLD
    adoption: Adoption | None = None
    across_resets: bool | None = None


class Recordings:
    """Begins and ends a recorder's runs.

    Attributes:
        runs: the run in progress in each world, or nothing.
        results: those that have ended.
        across_resets: whether a run goes on when the game is reset.
    """

    def __init__(
        self, game: GameSpec, settings: GameSettings, policy: Any, options: dict[str, Any]
    ) -> None:
        given, self._unit = check(RecorderOptions, options), game.time_unit_for(dict(settings))
        measured_on = measure_for(game, given.adoption)
        if policy is None and measured_on == "policy":
            if given.adoption is not None:
                raise InputError("adoption='policy' needs the policy: Recorder(env, policy)")
            measured_on = "spoken"
        self._terms = Terms(measured_on, given.limit or NO_LIMIT, given.hold, given.threshold)
        self._is_shared = getattr(policy, "shares_a_policy", None)
        self._is_private = settings.labels == "private"
        # Each reset draws other private labels, and so another convention.
        self.across_resets = (
            not self._is_private if given.across_resets is None else given.across_resets
        )
        self._splits_unasked = self._is_private and given.across_resets is None
        self._commits_late = settings.has_committed and settings.committed_from != 0
        self.runs: list[Recording] = []
        self.results: list[Result] = []
        self._last: list[Result] = []

    def new_run(
        self, world: World, ask: Callable[[], np.ndarray] | None, actions: Any
    ) -> "Recording":
        """Return a run that begins with these actions. `ask` gives the policies, if it can."""
        return Recording(world, self._terms, ask, actions)

    def before_reset(self) -> None:
        """End the runs, unless they go on across resets."""
        if not self.across_resets:
            self.end()
        elif self.runs and self._commits_late:
            raise InputError(
                "committed_from counts from each reset, so one run can't span resets: "
                "use committed_from=0, or across_resets=False"
            )
        for run in self.runs:
            run.update_trackers()

    def after_reset(self, worlds: Callable[[], Any]) -> None:
        """Raise if a run would go on in other private labels. `worlds()` lists the worlds."""
        if not (self.runs and self._is_private):
            return
        for run, world in zip(self.runs, worlds(), strict=True):
            if np.any(run.labels.game_action != world.labels.game_action):
                raise InputError(
                    "this reset has drawn other private labels, which undoes any convention, so "
                    "one run can't span it: leave out across_resets, to measure each episode"
                )

    def latest(self) -> list[Result]:
        """Return the runs so far or, between runs, the last that finished."""
        if self._has_a_unit():
            return self._confirmable(self._so_far())
        if self._last and not self.runs:
            return self._confirmable(self._last)
        raise InputError(
            f"no whole {self._unit} has been played through this Recorder. "
            "SuperSuit's concat_vec_envs_v1 plays a copy: use conv_envs.adapters.sb3"
        )

    def finish(self) -> list[Result]:
        """End the runs, and return them."""
        self.end()
        return self.latest()

    def end(self) -> None:
        """End the runs, and keep them if they have a unit of time."""
        if self._has_a_unit():
            self._last = self._so_far()
            self.results += self._last
        self.runs = []

    def _so_far(self) -> list[Result]:
        return [replace(run.so_far(), shares_a_policy=self._is_shared) for run in self.runs]

    def _has_a_unit(self) -> bool:
        return bool(self.runs) and all(run.units for run in self.runs)

    def _confirmable(self, latest: list[Result]) -> list[Result]:
        """Raise if several episodes were measured one by one, and none could show a convention."""
        everything = self.results + (latest if self.runs else [])
        are_several = self._splits_unasked and len(everything) > len(latest)
        if are_several and not any(result.limit for result in everything):
            longest = max(len(result.history.time) for result in everything)
            raise InputError(
                "under private labels each episode is a run of its own, and none of "
                f"{counted(longest, self._unit)} can confirm a convention with "
                f"hold={self._terms.hold}: lower hold, or play longer episodes. "
                "Their curves are in the recorder's `results`"
            )
        return latest


def played_outside() -> InputError:
    """Return the error for a game that was played around its recorder."""
    return InputError(
        "the game was reset or played outside this Recorder: reset the Recorder, "
        "and give evaluate() or a second trainer an environment of its own"
    )


class Recording:
    """Feeds the trackers of a run that somebody else plays, and whose game may be reset under it.

    Args:
        world: the game, before the run's first step.
        terms: those of the run.
        ask: gives every agent's action for every concept, if that can be known.
        actions: those of that step, in the agents' order, and not yet checked.
    """

    def __init__(
        self, world: World, terms: Terms, ask: Callable[[], np.ndarray] | None, actions: Any
    ) -> None:
        self._ask, self.labels, first_round = ask, world.labels, None
        if ask is None:
            seen = world.observation
            first_round = FirstRound(
                seen.concept, copy.deepcopy(actions), world.labels, acting(seen)
            )
        self._measurement = Measurement(world, terms, None if ask is None else self._policies)
        self._trackers = [*StandardTrackers(terms, first_round, stories=True, ask_held=None)]
        begin_all(self._trackers, self._measurement)
        self._plan()
        self._plays = self._plays_unread = 0
        self._plays_per_unit, self._seconds, self._since = world.plays_per_unit, 0.0, perf_counter()

    @property
    def units(self) -> int:
        """The units of time that have been measured."""
        return self._measurement.units

    def add_step(self, plays: int, rewards: np.ndarray, played: np.ndarray) -> None:
        """Count one more step: the plays by which time passes, and the rewards of who played."""
        self._measurement.plays.add_rewards(rewards, played)
        self._plays, self._plays_unread = self._plays + plays, self._plays_unread + plays

    def read_unit(self, world: World, paused_at: float) -> None:
        """Measure the unit that has just ended. The trainer's time stopped at `paused_at`."""
        measurement = self._measurement
        # A reset gives the game new arrays, so a shallow copy still shows the end of the last run.
        measurement.world, self.labels = copy.copy(world), world.labels
        # Rounds that a reset cut off from their unit of time were played, and so they count.
        units = max(self._plays_unread // self._plays_per_unit, 1)
        self._plays_unread = max(self._plays_unread - units * self._plays_per_unit, 0)
        self._plays_per_unit = world.plays_per_unit
        for _ in range(units):
            measurement.read_unit()
            is_due = measurement.units >= self._next_update or not measurement.room
            if is_due or measurement.meets(self._goals):
                self.update_trackers()
        self._seconds += paused_at - self._since

    def go_on(self) -> None:
        """Let the trainer's time run again."""
        self._since = perf_counter()

    def update_trackers(self) -> None:
        """Hand the trackers the units that they have not seen."""
        if self._measurement.units > self._units_seen:
            moments = self._measurement.take_block()
            for tracker in self._trackers:
                tracker.update_many(moments)
            self._plan()

    def so_far(self) -> Result:
        """Return the run as it stands."""
        self.update_trackers()
        measurement = self._measurement
        (_, limit, hold, _), since = measurement.terms, measurement.world.commitment.since
        # A crossing in the last `hold` units could not be confirmed, so the run is censored before.
        confirmable = measurement.units - hold
        return Result.of(
            self._trackers,
            {},
            seconds=self._seconds,
            plays=self._plays,
            limit=min(limit, max(confirmable, 0)),
            planned_limit=None,
            takeover_limit=None if since is None else min(limit, max(confirmable - since, 0)),
        )

    def _plan(self) -> None:
        self._units_seen, self._goals = self._measurement.units, goals_of(self._trackers)
        self._next_update = self._units_seen + min(x.units_to_play() for x in self._trackers)

    def _policies(self) -> Policies:
        assert self._ask is not None
        return Policies(self._ask())
