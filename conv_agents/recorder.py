"""A PettingZoo wrapper that measures somebody else's training loop."""

import copy
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv
from pettingzoo.utils import BaseParallelWrapper

from conv_agents.evaluation import OutsidePolicy, PolicyFunction
from conv_agents.learner import game_of
from conv_agents.measurement import Measurement
from conv_agents.result import Result
from conv_envs.chance import Seed
from conv_envs.core import Game
from conv_envs.shell import ByAgent
from conv_envs.validation import Checked, Count, Index, InputError, check

NO_LIMIT = 2**62


class _Options(Checked):
    limit: Count | None
    hold: Index
    across_resets: bool


class Recorder(BaseParallelWrapper):
    """Records adoption and efficacy after each unit of time, and changes nothing in the game.

    A trainer keeps its policy over many short PettingZoo episodes, so one run goes on across resets
    until `finish()`. With `across_resets=False` each episode is a run. `results` holds the finished
    runs. `hold` is as in `train`, and crossings after `limit` don't count.

    The lexicon game needs `policy`, a function as for `evaluate`, to measure whole policies as
    `train` does. Without it the spoken lexicons are measured, and the result is marked `spoken`.
    The coordination game measures the actions played, and never calls `policy`.
    """

    def __init__(
        self,
        env: ParallelEnv,
        policy: PolicyFunction | None = None,
        *,
        limit: int | None = None,
        hold: int = 50,
        across_resets: bool = True,
    ) -> None:
        self._game = game_of(env)
        super().__init__(env)
        settings = self._game.settings
        if self._game.max_cycles < (rounds := settings.rounds_per_unit):
            raise InputError(f"max_cycles should allow one {settings.time_unit}: {rounds} rounds")
        given = {"limit": limit, "hold": hold, "across_resets": across_resets}
        self._options = check(_Options, given)
        asked = None if policy is None else OutsidePolicy(self._game.core, policy)
        self._policy = asked if settings.game == "lexicon" else None
        self._spoken = settings.game == "lexicon" and policy is None
        self.results: list[Result] = []
        self._run: _Recording | None = None

    def reset(self, seed: Seed = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        if not self._options.across_resets:
            self._end_run()
        elif self._run is not None and self._commits_late():
            raise InputError(
                "committed_from counts from each reset, so one run can't span resets: "
                "use committed_from=0, or across_resets=False"
            )
        return self.env.reset(seed=seed, options=options)

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        outcome = self.env.step(actions)
        core, options = self._game.core, self._options
        if self._run is None:
            self._run = _Recording(core, options.limit or NO_LIMIT, options.hold)
        self._run.rounds += 1
        if core.round % core.settings.rounds_per_unit == 0:
            began = perf_counter()
            self._run.catch_up(core, self._lexicons(outcome[0]), began)
        if not (self._game.agents or options.across_resets):
            self._end_run()
        return outcome

    def result(self) -> Result:
        """The run so far or, between runs, the last one that finished."""
        if self._run is not None and self._run.units:
            return replace(self._run.so_far(), spoken=self._spoken)
        if self.results and self._run is None:
            return self.results[-1]
        raise InputError(
            f"no whole {self._game.settings.time_unit} has been played through this Recorder. "
            "SuperSuit's concat_vec_envs_v1 plays a copy: use conv_envs.adapters.sb3"
        )

    def finish(self) -> Result:
        """End the run and add it to `results`. The next step begins another."""
        result = self.result()
        if self._run is not None:
            self.results.append(result)
            self._run = None
        return result

    def _end_run(self) -> None:
        if self._run is not None and self._run.units:
            self.finish()
        self._run = None

    def _commits_late(self) -> bool:
        return (
            self._game.settings.committed_from != 0 and len(self._game.core.commitment.agents) > 0
        )

    def _lexicons(self, observations: ByAgent) -> np.ndarray | None:
        if self._policy is None:
            return None
        rows = [observations[agent] for agent in self._game.possible_agents]
        flat = [row["observation"] if isinstance(row, dict) else row for row in rows]
        return self._policy.lexicons(np.array(flat))


class _Recording(Measurement):
    """A measurement whose game may be reset under it, and which ends when the trainer stops."""

    def __init__(self, core: Game, limit: int, hold: int) -> None:
        super().__init__(core, limit, hold)
        self.rounds = self.units = 0
        self._hold, self._seconds, self._since = hold, 0.0, perf_counter()

    def catch_up(self, core: Game, lexicons: np.ndarray | None, began: float) -> None:
        # A reset gives the game new arrays, so a shallow copy still shows the end of the last run.
        self._core = copy.copy(core)
        # Rounds that a reset cut off from their unit of time were played, and so they count.
        while self.units < self.rounds // core.settings.rounds_per_unit:
            self.record(lexicons)
            self.units += 1
        self._seconds += began - self._since
        self._since = perf_counter()

    def so_far(self) -> Result:
        # A crossing in the last `hold` units could not be confirmed, so the run is censored before.
        return replace(
            self.result(self._seconds, {}),
            limit=min(self._limit, max(self.units - self._hold, 0)),
            plays=self._core.n_agents * self.rounds,
        )
