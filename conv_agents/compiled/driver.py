"""The driver that plays in the compiled loop, where there is one and it repays compiling."""

from time import perf_counter
from typing import Any

import numpy as np
from numba.core.errors import NumbaError
from pettingzoo import ParallelEnv

from conv_agents.compiled import population
from conv_agents.compiled.block import Block
from conv_agents.compiled.edge import edge_of
from conv_agents.compiled.measuring import PLAYS, ROUNDS
from conv_agents.compiled.program import Parts
from conv_agents.measurement.measurement import Measurement
from conv_agents.measurement.moments import Goal, Moments
from conv_agents.protocol import answers
from conv_agents.protocol.context import RunContext
from conv_agents.protocol.declarations import game_of
from conv_agents.protocol.learner import Learner
from conv_agents.training.drivers import DictDriver, Driver
from conv_envs.engine.observation import Observation
from conv_envs.env.parallel_env import is_unchanged
from conv_envs.jit.compiler import is_our_class
from conv_envs.jit.methods import FROM_COMPILED_CODE, explained

CALL_SECONDS = 0.05  # Python sees Ctrl-C only between calls
FIRST_CALL_ENTRIES = 2**18  # plays times actions


def driver_for(env: ParallelEnv, learner: Learner) -> Driver:
    """Return the fastest driver that gives the same run as PettingZoo's API would."""
    if not is_unchanged(env) or game_of(env).render_mode == "human":
        return DictDriver(env, learner)
    return CompiledDriver(env, learner)


class CompiledDriver(Driver):
    """Plays whole blocks of units in compiled code, and leaves to `Driver` what that can't do.

    That is any round after which the world may change, and measuring a policy that is no rule.
    """

    _observation: Observation | None = None

    @property
    def observation(self) -> Observation:
        """Where few agents play in a round, the loop needs none, and it is made on demand."""
        if self._observation is None:
            assert self._parts is not None
            self._observation = self._parts.game.observation()
        return self._observation

    @observation.setter
    def observation(self, observation: Observation) -> None:
        self._observation = observation

    def begin(self, context: RunContext) -> None:
        super().begin(context)
        world, self._parts = self.world, Parts.of(self.world, self.learner)
        self._may_rewire = any(
            type(each).rewiring is not Learner.rewiring
            for each in population.members_of(self.learner)
        )
        self._needs_arrays = False  # for the coming round
        self._most_plays = max(FIRST_CALL_ENTRIES // min(world.n_actions, 128), 1)
        self._sure_units = 0
        self._no_room: Block | None = None  # for units that are measured outside the loop
        self._edge: tuple[Any, Any] = None, None

    def play(self, units: int, goals: list[Goal], measurement: Measurement) -> Moments:
        world, self._measurement = self.world, measurement
        self._sure_units = min(units, measurement.terms.hold + 1) if goals else units
        parts = self._usable_parts()
        most = int(min(units, world.quiet_units(), measurement.room))
        if parts is None or most < 1 or not self._can_measure(parts):
            return super().play(units, goals, measurement)
        block = Block(parts, measurement, most, goals, self.policies.stream_apart)
        try:
            while not block.is_over:
                if self._call_loop(parts, block):
                    continue
                if block.units:
                    break
                time = world.time
                self.play_round()
                if world.time > time:
                    measurement.read_unit()
                    self.note_time(measurement.units)
                    return measurement.take_block()
        finally:
            self._require_sound_tables(parts)
        self._note_observation()
        moments = block.moments()
        self.note_time(measurement.units)
        return moments

    def play_unit(self) -> None:
        world, time = self.world, self.world.time
        if time:
            self.rewire()
        while world.time == time:
            if (parts := self._usable_parts()) and self._may_call(parts):
                self._no_room = self._no_room or Block(parts, self._measurement, 0, [], None)
                if self._call_loop(parts, self._no_room):
                    self._note_observation()
                    continue
            self.play_round()

    def play_round(self) -> np.ndarray:
        if self._parts is not None:
            self._parts.note_round_on_arrays()
        self._needs_arrays = False
        return super().play_round()

    def rewire(self) -> None:
        if self._may_rewire:
            network, self.observation = self.world.network, self.observation  # as it was before
            super().rewire()
            self._needs_arrays = self.world.network is not network

    def _usable_parts(self) -> Parts | None:
        """Return the loop's parts, if it is to be used from here on."""
        if (parts := self._parts) is None:
            return None
        world = self.world
        rounds_a_unit = world.plays_per_unit * max(world.round, 1) / (world.plays or world.n_agents)
        is_usable = parts.still_fit() and parts.repays(self._sure_units * rounds_a_unit)
        return parts if is_usable else None

    def _can_measure(self, parts: Parts) -> bool:
        world, wanted = self.world, self._measurement
        needs_policies = wanted.measures_policies or wanted.ask_held or wanted.look_stride
        # Ours follows from the convention alone, and so can be worked out afterwards.
        has_series = "specificity" in world.game.metrics and not is_our_class(type(world.rules))
        return (parts.can_ask or not needs_policies) and not (self._may_rewire or has_series)

    def _may_call(self, parts: Parts) -> bool:
        """Return whether the loop may play the coming round."""
        return not self._needs_arrays and parts.game.may_play(self._actions is not None)

    def _call_loop(self, parts: Parts, block: Block) -> bool:
        """Play rounds in the loop, until it returns. Returns whether it could play any."""
        if not self._may_call(parts):
            return False
        world, progress, has_acted = self.world, block.records.progress, self._actions is not None
        most_plays = min(self._most_plays, parts.plays_allowed(), self.plays.most_in_a_call)
        limits = most_plays, world.quiet_units() >= 1
        members = [
            population.member_arguments(learner, kind, has_acted, ticks, logs)
            for learner, kind, ticks, logs in zip(
                parts.learners, parts.kinds, block.ticks, block.logs, strict=True
            )
        ]
        game = parts.game.arguments(self._observation, self._actions)
        agents = population.population_arguments(self.learner, members)
        progress[ROUNDS] = progress[PLAYS] = 0
        began = perf_counter()
        try:
            parts.function()(game, agents, self._edge_now(), tuple(block.records), limits)
        except FROM_COMPILED_CODE as error:
            if not isinstance(error, NumbaError) or parts.is_ours:
                raise explained(error, parts.name) from error
            parts.program.is_broken = self._needs_arrays = True  # arrays play, or say what is wrong
        if not (rounds := progress.item(ROUNDS)):
            return False
        if perf_counter() - began < CALL_SECONDS / 4:
            self._most_plays = max(self._most_plays, 4 * progress.item(PLAYS))
        for learner, kind in zip(parts.learners, parts.kinds, strict=True):
            learner.stream.tick(rounds * kind.ticks_a_round - has_acted * kind.act.ticks)
        self._observation, self._actions = parts.game.after(rounds), None
        self.plays.keep_logged(world.round + 1, world.committed)
        world.advance(rounds, progress.item(PLAYS))
        return True

    def _edge_now(self) -> tuple:
        """Return the loop's `edge`, which is made anew once the world has changed."""
        world = self.world
        if self._edge[0] != (changes := world.changes):
            self._edge = changes, edge_of(world)
        return self._edge[1]

    def _note_observation(self) -> None:
        if self.learner.policy_observes:
            self.policies.after_round(self.observation)

    def _require_sound_tables(self, parts: Parts) -> None:
        """Raise for a NaN, which publishing whole tables on arrays would have found."""
        answers.require_no_nan(self.learner)
        for learner in parts.learners:
            if learner.publishes and not learner.changes_one_row:
                answers.checked_table(learner)
