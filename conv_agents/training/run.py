"""Setting up one run of a learner in a game, and clearing up after it."""

import secrets
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any, Self

import numpy as np
from pettingzoo import ParallelEnv

from conv_agents.compiled.driver import driver_for
from conv_agents.measurement.ending import Ending
from conv_agents.measurement.event_stops import EventStops
from conv_agents.measurement.measurement import Adoption, Ask, Measurement, Terms, measure_for
from conv_agents.measurement.moments import Moment, Moments
from conv_agents.measurement.recorded import checked_quantities
from conv_agents.measurement.shares import require_time_after
from conv_agents.measurement.standard import StandardTrackers, begin_all, goals_of
from conv_agents.measurement.start_agreement import FirstRound
from conv_agents.measurement.takeover import MinorityGate
from conv_agents.measurement.target import read_target
from conv_agents.measurement.tracker import Tracker, answers_of, checked_trackers
from conv_agents.mixed import mix_in
from conv_agents.protocol import answers, lifecycle
from conv_agents.protocol.context import Logbook, RunContext
from conv_agents.protocol.declarations import game_of
from conv_agents.protocol.learner import Learner
from conv_agents.training import resuming
from conv_agents.training.result import Result
from conv_agents.training.start import read_start
from conv_agents.training.start_check import require_started
from conv_agents.training.stopwatch import Stopwatch, Watcher
from conv_envs.engine.observation import acting
from conv_envs.env.in_use import using
from conv_envs.rng import Purpose, Seed, Stream, check_seed, generator
from conv_envs.validation import Checked, Count, Index, InputError, Threshold, check

_HISTORY_BRANCH = 1000  # of the seed, which no learner has


class RunOptions(Checked):
    """The arguments of `train` that say how a run is measured."""

    limit: Count
    hold: Index
    threshold: Threshold
    play_on: bool
    adoption: Adoption | None
    resume: bool
    stories: bool
    keep_choices: bool
    burn_in: Index
    target: Any
    record: Any


class Run:
    """One call of `train`. In a `with` block, the game and the learner are ready to play.

    Attributes:
        trackers: the standard ones and the user's, each after those that it reads.
    """

    def __init__(
        self,
        env: ParallelEnv,
        learner: Learner,
        seed: Seed,
        start: Any,
        options: dict[str, Any],
        trackers: Iterable[Tracker],
        watch: Callable[[Moment], object] | None,
    ) -> None:
        self._env, self._learner, self._game = env, learner, game_of(env)
        require_whole_population(learner)
        learner.require_fit(env)
        self._options = check(RunOptions, options | {"limit": self._limit(options["limit"])})
        require_time_after(self._options.burn_in, self._options.limit)
        self._record, target = checked_quantities(self._options.record), self._options.target
        self._target = None if target is None else read_target(target, self._game.core)
        self._start = None if start is None else self._checked_start(start)
        if seed is None and self._options.resume:
            seed = resuming.last_seed(learner)
        self._seed = secrets.randbits(53) if (seed := check_seed(seed)) is None else seed
        self._stopwatch, self._logbook = Stopwatch(), Logbook()
        self._users_trackers = checked_trackers(trackers)
        self._watchers = [] if watch is None else [Watcher(watch, self._stopwatch)]

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            learners = (each._in_use for each in lifecycle.with_parts(self._learner))
            stack.enter_context(using([self._game.in_use, *learners]))
            if not self._options.resume:
                resuming.require_nothing_to_lose(self._learner)
            first_choices = self._reset(stack)
            stack.enter_context(self._stopwatch)
            actions = self._first_actions(first_choices)
            self._begin_trackers(actions)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._cleanup.__exit__(*error)

    def play(self, units: int) -> Moments:
        """Play at most so many units of time, and return what was measured in them."""
        return self._driver.play(units, goals_of(self.trackers), self._measurement)

    def result(self) -> Result:
        """Return what the trackers have found, with how the run was made."""
        if not self._measurement.units:
            raise InputError(
                "a tracker ended the run before any play: units_to_play() gave 0 or less"
            )
        learner, seconds = self._learner, self._stopwatch.read()
        result = Result.of(
            self._standard,
            self._logbook.means(),
            tracked=answers_of(self._users_trackers),
            seconds=seconds,
            learned={name: float(value) for name, value in learner.findings().items()},
            seed=self._seed,
            evaluated=not learner.learns,
            resumed=self._is_resumed,
            shares_a_policy=learner.shares_a_policy,
            start=None if self._start is None else self._start.name,
        )
        return result.played_by(*_names_and_owners(learner))

    def _limit(self, limit: Any) -> Any:
        game, rounds = self._game, self._game.settings.rounds_per_unit
        if limit is None and (limit := game.max_cycles // rounds) < 1:
            raise InputError(f"max_cycles should allow one {game.core.time_unit}: {rounds} rounds")
        return limit

    def _checked_start(self, start: Any) -> Any:
        if self._options.resume:
            raise InputError("give start or resume=True, not both: a start replaces what is held")
        start = read_start(start, self._game.core)
        lifecycle.require_start(self._learner)
        return start

    def _reset(self, stack: ExitStack) -> np.ndarray | None:
        """Reset the game and the learner. Returns the choices of `start=`, if there is one."""
        learner, world, seed, resume = (
            self._learner,
            self._game.core,
            self._seed,
            self._options.resume,
        )
        options = self._options
        measured_on = measure_for(world.game, options.adoption)
        self._terms = Terms(measured_on, options.limit, options.hold, options.threshold)
        self._is_resumed = resuming.is_resumed(learner, resume)
        self._brings_choices = resuming.brings_choices(learner, resume)
        resume_count = resuming.prepare_world(world, learner, seed, resume)
        self._driver = driver_for(self._env, learner)
        self._driver.reset(seed)
        choices = None if self._start is None else self._start.dealt(world, seed)
        stack.callback(lifecycle.end_run, learner)
        self._driver.begin(RunContext.of(world, seed, logbook=self._logbook, resumes=resume))
        if self._is_resumed:
            lifecycle.release_committed(learner, world.network)
        resuming.note_training(learner, world, seed, resume_count)
        stack.callback(resuming.note_training, learner, world, seed, resume_count)
        if choices is not None:
            learner.start_from(world.labels.choices_for_agents(choices.copy()))
        answers.require_no_nan(learner)
        return choices

    def _first_actions(self, first_choices: np.ndarray | None) -> np.ndarray:
        """Let the agents act: before their first choices are known, unless the game shows those."""
        if not self._game.core.rules.shows_start:
            self._driver.act()
        self._begin_with(first_choices)
        return self._driver.act()

    def _begin_with(self, first_choices: np.ndarray | None) -> None:
        """Tell the game what the agents hold. A policy may rest on the first `act`."""
        learner, world = self._learner, self._game.core
        if first_choices is not None:
            require_started(self._driver, first_choices)
            world.begin_with(first_choices)
        elif self._brings_choices and lifecycle.answers_unprompted(learner):
            world.begin_with(world.labels.choices_for_game(answers.checked_policy(learner)))

    def _begin_trackers(self, actions: np.ndarray) -> None:
        driver, world, options = self._driver, self._game.core, self._options
        first_round = None
        if driver.policies.rests_on_play:
            seen = world.observation
            due = acting(seen) | getattr(self._learner, "answers_for_all", False)
            first_round = FirstRound(seen.concept, np.array(actions), world.labels, due)
        # Where an agent keeps its action until it revises, that action is what it holds.
        on_actions = self._terms.measured_on == "actions" and not world.rules.shows_start
        ask_held = self._asking_apart() if on_actions and options.stories else None
        asked = options.burn_in, self._record, self._target, options.keep_choices
        self._standard = standard = StandardTrackers(
            self._terms, first_round, options.stories, ask_held, *asked
        )
        play_on = options.play_on or bool(world.settings.events)  # to see what survives them
        ending = Ending(standard.deciding, standard.takeover, play_on, lambda: driver.is_cut_short)
        self.trackers = [*standard, MinorityGate(standard.crossing), EventStops(), ending]
        self.trackers += *self._users_trackers, *self._watchers
        self._measurement = Measurement(world, self._terms, driver.policies.read)
        begin_all(self.trackers, self._measurement)
        driver.plays = self._measurement.plays

    def _asking_apart(self) -> Ask:
        """Return a way to ask with other draws, so that a result is the same without stories."""
        rng = generator(self._seed, Purpose.POLICY, _HISTORY_BRANCH)
        return self._driver.policies.drawing_from(rng, Stream(rng))


def _names_and_owners(learner: Learner) -> tuple[list[str], np.ndarray | None]:
    """Return the names of the learners and, in a mix, the place among them of each agent's."""
    mix = mix_in(learner)
    if mix is None:
        return [type(learner).__name__], None
    names = [type(part).__name__ for part in mix.parts]
    apart = [f"{name} {k}" if names.count(name) > 1 else name for k, name in enumerate(names, 1)]
    return apart, mix.owner.copy()


def require_whole_population(learner: Learner) -> None:
    if not isinstance(learner, Learner):
        raise InputError(
            "learner should be an instance of conv_agents.Learner, such as MultipleQ(env) "
            f"or as_learner(MyAgent)(env) (got {learner!r:.60})"
        )
    if learner.agents is not None and len(learner.agents) < learner.n_agents:
        raise InputError("a learner with agents= plays only those: combine learners with Mixed")
