"""The runs that a recorder measures, in one world or in each world of a batch."""

import copy
from collections.abc import Callable
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from conv_agents.protocol.answers import Policies
from conv_agents.training.loop import Adoption, measure_for
from conv_agents.training.measurement import Measurement
from conv_agents.training.result import Measure, Result
from conv_agents.training.storyteller import Storyteller
from conv_envs.engine.labels import Labels
from conv_envs.engine.metrics import THRESHOLD
from conv_envs.engine.settings import GameSettings
from conv_envs.engine.spec import GameSpec
from conv_envs.engine.world import World
from conv_envs.validation import Checked, Count, Index, InputError, Threshold, check

NO_LIMIT = 2**62
FEWEST_WITNESSES = 16  # fewer players could agree by luck, so idle agents are asked too


class _Options(Checked):
    limit: Count | None = None
    hold: Index = 50
    threshold: Threshold = THRESHOLD
    adoption: Adoption | None = None
    across_resets: bool = True


class Recordings:
    """`runs` has the run in progress in each world, or nothing. `results` are those that ended."""

    def __init__(
        self, game: GameSpec, settings: GameSettings, has_policy: bool, options: dict[str, Any]
    ) -> None:
        self.options, self._game = check(_Options, options), game
        self.measured_on = measure_for(game, self.options.adoption)
        if not has_policy and self.measured_on == "policy":
            if self.options.adoption is not None:
                raise InputError("adoption='policy' needs the policy: Recorder(env, policy)")
            self.measured_on = "spoken"
        self._commits_late = settings.has_committed and settings.committed_from != 0
        self.runs: list[Recording] = []
        self.results: list[Result] = []
        self._last: list[Result] = []

    def new_run(self, core: World, ask: Callable[[], np.ndarray] | None) -> "Recording":
        return Recording(core, self.measured_on, ask, self.options)

    def before_reset(self) -> None:
        if not self.options.across_resets:
            self.end()
        elif self.runs and self._commits_late:
            raise InputError(
                "committed_from counts from each reset, so one run can't span resets: "
                "use committed_from=0, or across_resets=False"
            )

    def latest(self) -> list[Result]:
        """The runs so far or, between runs, the last that finished."""
        if self._has_a_unit():
            return [run.so_far() for run in self.runs]
        if self._last and not self.runs:
            return self._last
        raise InputError(
            f"no whole {self._game.time_unit} has been played through this Recorder. "
            "SuperSuit's concat_vec_envs_v1 plays a copy: use conv_envs.adapters.sb3"
        )

    def finish(self) -> list[Result]:
        self._last = self.latest()
        if self.runs:
            self.results += self._last
            self.runs = []
        return self._last

    def end(self) -> None:
        """`finish`, if there is anything to keep."""
        if self._has_a_unit():
            self.finish()
        self.runs = []

    def _has_a_unit(self) -> bool:
        return bool(self.runs) and all(run.units for run in self.runs)


def played_outside() -> InputError:
    return InputError(
        "the game was reset or played outside this Recorder: reset the Recorder, "
        "and give evaluate() or a second trainer an environment of its own"
    )


class Recording(Measurement):
    """A measurement whose game may be reset under it, and which ends when the trainer stops.

    `ask` gives every agent's action for every concept.
    """

    def __init__(
        self,
        core: World,
        measured_on: Measure,
        ask: Callable[[], np.ndarray] | None,
        options: _Options,
    ) -> None:
        self._lexicons, limit = ask, options.limit or NO_LIMIT
        asked = None if ask is None else self._asked
        terms = limit, options.hold, options.threshold
        super().__init__(core, measured_on, asked, *terms, Storyteller())
        self.plays, self._seconds = 0, 0.0
        self._first_round: tuple[np.ndarray, Any, Labels, np.ndarray] | None = None

    def begin_with(self, concepts: np.ndarray, actions: Any) -> None:
        """Call before the first step. `actions` are in the agents' order, and not yet checked."""
        self.begin()
        if self._ask is None and self._first_time > 0:
            core = self._core
            meets = core.rules.own_blocks().get("meets")
            acting = core.measured if meets is None else core.measured & (meets >= 0)
            self._first_round = np.array(concepts), copy.deepcopy(actions), core.labels, acting
        self._since = perf_counter()

    def catch_up(self, core: World, began: float) -> None:
        """Call when a unit of time has ended. The trainer's time stopped at `began`."""
        # A reset gives the game new arrays, so a shallow copy still shows the end of the last run.
        self._core = copy.copy(core)
        # Rounds that a reset cut off from their unit of time were played, and so they count.
        while self.units < self.plays // core.plays_per_unit:
            self.record()
        if self._first_round is not None and self._crossing.time is not None:
            self._agreed_at_start = self._spoke_the_convention(*self._first_round)
            self._first_round = None
        self._seconds += began - self._since

    def go_on(self) -> None:
        """The trainer's time runs again."""
        self._since = perf_counter()

    def so_far(self) -> Result:
        # A crossing in the last `hold` units could not be confirmed, so the run is censored before.
        return replace(
            self.result(self._seconds, {}, {}),
            limit=min(self._limit, max(self.units - self._hold, 0)),
            planned_limit=None,
            plays=self.plays,
        )

    def _asked(self) -> Policies:
        assert self._lexicons is not None
        return Policies(self._lexicons())

    def _spoke_the_convention(
        self, concepts: np.ndarray, actions: Any, labels: Labels, acting: np.ndarray
    ) -> bool:
        """With no policy to ask, the very first words are all that shows an agreement at start."""
        words = labels.choices_for_game(np.ravel(actions))
        conforming = words == np.array(self._leader.convention)[concepts]
        groups = [acting] if acting.sum() >= FEWEST_WITNESSES else [acting, self._core.measured]
        return all(conforming[group].sum() >= self._threshold * group.sum() for group in groups)

    def _takeover_limit(self, since: int) -> int:
        return min(self._limit, max(self.units - since - self._hold, 0))
