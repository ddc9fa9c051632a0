"""Plays a learner in a game, round by round: on the game's arrays, or through its dicts."""

from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from conv_agents.measurement.measurement import Measurement
from conv_agents.measurement.moments import Goal, Moments
from conv_agents.measurement.plays import Plays
from conv_agents.measurement.policies import PolicyReader
from conv_agents.protocol import answers, lifecycle, rule_logs
from conv_agents.protocol.context import RunContext
from conv_agents.protocol.declarations import game_of
from conv_agents.protocol.forgetting import ForgettingCheck
from conv_agents.protocol.learner import Learner
from conv_agents.protocol.lifecycle import begin_run, may_read_tables, with_parts
from conv_envs.engine.observation import NO_ROUND, Observation
from conv_envs.env.parallel_env import ByAgent
from conv_envs.validation import InputError


class Driver:
    """Plays straight on the arrays of a bare game.

    Attributes:
        observation: what the agents see now.
        policies: reads the learner's policies.
        plays: is told of each round.
        is_cut_short: whether a wrapper has ended the run.
    """

    def __init__(self, env: ParallelEnv, learner: Learner) -> None:
        self.env, self.learner, self.world = env, learner, game_of(env).core
        self.plays, self.is_cut_short = Plays(), False

    def reset(self, seed: int | None) -> None:
        """Reset the game."""
        self.observation = self.world.reset(seed, tables=may_read_tables(self.learner))

    def begin(self, context: RunContext) -> None:
        """Begin the learner's run, once the game has been reset."""
        begin_run(self.learner, self.world.network, context)
        self.policies = PolicyReader(self.learner, self.world, self.observation)
        self._learners = [*with_parts(self.learner)]
        self._changes_one_row = all(x.changes_one_row for x in self._learners if x.publishes)
        watched = self._learners if self.world.settings.turnover else ()
        self._forgetting = [ForgettingCheck(each, self.world.network) for each in watched]
        self._actions: np.ndarray | None = None

    def play(self, units: int, goals: list[Goal], measurement: Measurement) -> Moments:
        """Play and measure at most so many units of time, or until one of the goals is met."""
        try:
            for _ in range(min(units, measurement.room, measurement.units_to_look)):
                self.play_unit()
                measurement.read_unit()
                self.note_time(measurement.units)
                if self.is_cut_short or measurement.meets(goals):
                    break
        finally:  # a NaN is the likeliest cause of any error that follows it
            answers.require_no_nan(self.learner)
        return measurement.take_block()

    def play_unit(self) -> None:
        """Play the rounds of one unit of time."""
        time = self.world.time
        if time:
            self.rewire()
        while self.world.time == time and not self.is_cut_short:
            self.play_round()

    def play_round(self) -> np.ndarray:
        """Let the agents act, step the game, and let them learn. Returns the actions."""
        world, learner = self.world, self.learner
        network, changes, time = world.network, world.changes, world.time
        earlier = world.arrived, world.rules.settings, world.commitment.is_in_force
        observation, actions, self._actions = self.observation, self.act(), None
        self.observation, rewards = self.step(actions)
        self.plays.add_round(world.last_round, world.round)
        world.last_round = NO_ROUND  # which frees its arrays
        if world.network is not network:  # first, since the next observation has the new edges
            learner.rewired(world.network)
        learner.learn(observation, actions, rewards, self.observation)
        has_new_rows = world.changes > changes and self._tell_of_changes(*earlier)
        if learner.publishes:
            one_row = not has_new_rows and self._changes_one_row
            self.publish(learner.table(), observation.concept if one_row else None)
        for each in self._learners if world.time > time else ():
            each.unit_ended()
        self.policies.after_round(self.observation)
        return actions

    def act(self) -> np.ndarray:
        """Return the actions of the coming round. The learner chooses them only once."""
        if self._actions is None:
            if self.world.round == 0 and self.world.rules.shows_start:
                self.policies.after_round(self._with_the_start())
            if self.world.round == 0 and self.learner.publishes:
                self.publish(self.learner.table(), None)
            self._actions = self.learner.act(self.observation)
            self.policies.after_acting(self._actions)
        return self._actions

    def _tell_of_changes(self, arrived: Any, settings: Any, was_committed: bool) -> bool:
        """Tell the learner what is no longer as given. Returns whether any agent begins anew."""
        world, learner = self.world, self.learner
        if world.rules.settings is not settings:
            lifecycle.follow_payoffs(learner, world.rules.payoff_matrices(world.rules.settings))
        if are_freed := was_committed and not world.commitment.is_in_force:
            lifecycle.free_agents(learner, world)
        if has_newcomers := world.arrived is not arrived:
            agents = np.flatnonzero(world.arrived != arrived)
            lifecycle.welcome_newcomers(learner, agents, world.labels)
            for check in self._forgetting:
                check.after_forget()
        return are_freed or has_newcomers

    def _with_the_start(self) -> Observation:
        """Bring the first gist up to date, since the agents' choices came after the reset."""
        gist = self.world.observe(self.observation.played).gist
        self.observation = self.observation._replace(gist=gist)
        return self.observation

    def step(self, actions: np.ndarray) -> tuple[Observation, np.ndarray]:
        """Play these actions in the game. Returns the next observation and the rewards."""
        return self.world.step(actions)

    def publish(self, tables: np.ndarray, changed: np.ndarray | None) -> None:
        """Show the learner's tables to the neighbours, as `World.publish` does."""
        self.world.publish(tables, changed)

    def rewire(self) -> None:
        """Move the edges that the learner wants moved. Its agents act on what they saw before."""
        if edges := self.learner.rewiring():
            game_of(self.env).rewire(*edges)
            self.learner.rewired(self.world.network)

    def note_time(self, units: int) -> None:
        """Let what the learner logs from now on count for the unit after so many."""
        for each in self._learners:
            rule_logs.collect(each)
        if (logbook := self.learner.run_context.logbook) is not None:
            logbook.unit = units


class DictDriver(Driver):
    """Plays through `reset` and `step`, so that wrappers and subclasses have their say."""

    def reset(self, seed: int | None) -> None:
        self._game = game_of(self.env)
        self.observation = self._as_arrays(*self.env.reset(seed=seed))

    def step(self, actions: np.ndarray) -> tuple[Observation, np.ndarray]:
        agents = self._game.possible_agents
        if np.shape(actions) != (len(agents),):
            raise InputError(
                f"act() should give one action for each of {len(agents)} agents "
                f"(got shape {np.shape(actions)})"
            )
        by_agent = dict(zip(agents, np.asarray(actions).tolist(), strict=True))
        observations, rewards, terminated, truncated, infos = self.env.step(by_agent)
        self.is_cut_short = any(terminated.values()) or any(truncated.values())
        reward_array = np.array([rewards[agent] for agent in agents], np.float32)
        if not np.isfinite(reward_array).all():
            raise InputError("rewards should be finite (got NaN or infinity from a wrapper)")
        return self._as_arrays(observations, infos), reward_array

    def publish(self, tables: np.ndarray, changed: np.ndarray | None) -> None:
        getattr(self.env, "publish", self._game.publish)(tables)

    def _as_arrays(self, observations: ByAgent, infos: ByAgent) -> Observation:
        world, agents = self.world, self._game.possible_agents
        rows, notes = [observations[agent] for agent in agents], [infos[agent] for agent in agents]
        where = world.settings.masks
        if where == "off":
            mask = np.ones((world.n_agents, world.n_actions), np.int8)
        else:
            holders = notes if where == "info" else rows
            mask = np.array([holder["action_mask"] for holder in holders], np.int8)
        if where == "observation":
            rows = [row["observation"] for row in rows]
        kinds = {
            "played": bool,
            "committed": bool,
            "meets": np.int32,
            "initiates": bool,
            "new": bool,
        }
        from_infos = {
            name: np.array([note[name] for note in notes], kind)
            for name, kind in kinds.items()
            if name in notes[0]
        }
        concept = np.zeros(world.n_agents, np.int32)
        rest = Observation(concept, mask, offsets=world.network.offsets, **from_infos)
        return world.layout.unflatten(np.array(rows), rest)
