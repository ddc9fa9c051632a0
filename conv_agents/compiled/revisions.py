"""The compiled loop of a game in which one agent at a time revises its action."""

from collections.abc import Callable
from typing import Any

import numpy as np

from conv_agents.compiled.edge import Edge, TableFunctions, checked_action, played_for, reorder
from conv_agents.compiled.measuring import PLAYS, ROUNDS, UnitRecords, compiled_measuring
from conv_agents.compiled.population import Functions
from conv_agents.compiled.rounds import fill_gist_of, unit_efficacy_of
from conv_agents.measurement.plays import PlayRecords, add_to, log_play
from conv_agents.protocol.rule_loops import Seen, Step, as_place, part
from conv_envs.engine.observation import Observation, all_allowed
from conv_envs.engine.world import World
from conv_envs.jit.arrays import two_like
from conv_envs.jit.compiler import inner
from conv_envs.jit.methods import Methods


class Revisions:
    """Hands a run's revisions to the loop, which reads only the reviser's rows.

    Args:
        world: whose rules have `whose_turn`, `fill_own_gist` and `revise`.
        blocks: the observation blocks that the learner may read.
    """

    variant = ()
    one_at_a_time = True

    def __init__(self, world: World, blocks: frozenset[str]) -> None:
        self._world, self._blocks = world, blocks
        functions = _whose_turn, _fill_own_gist, _revise, fill_gist_of, unit_efficacy_of
        self.methods = Methods.of(world.rules, functions)
        n_agents, n_actions = world.n_agents, world.n_actions
        self._mask = all_allowed(1, n_actions)[0]
        self._gists = np.empty((n_agents, n_actions), np.float32) if "gist" in blocks else None
        self._values: Any = [None] * 2
        if "values" in blocks:
            self._values = np.zeros((2, n_agents, n_actions), np.float32)
        self._outcomes = np.zeros(n_agents, np.float32), np.zeros(n_agents, bool)
        self._last = np.full(1, -1, np.int32)  # the agent that played in the last round, if any

    def may_play(self, has_acted: bool) -> bool:
        """Return whether the loop can play the coming round."""
        return not has_acted

    def arguments(self, observation: Observation | None, actions: np.ndarray | None) -> tuple:
        """Return what the loop takes as `game`. `observation` is None if the loop made none."""
        world, tables = self._world, self._world.published
        own_weight = tables.own_weight if tables and "values" in self._blocks else None
        if observation is not None:
            self._last[0] = observation.played.argmax() if observation.played.any() else -1
            if own_weight is not None:
                self._values[0] = observation.values  # which show the tables of a round ago
        rules, clock = world.rules, (world.plays_in_unit, world.plays_per_unit)
        shown = self._mask, world.network.offsets, self._gists, *self._values, own_weight
        arrays = rules.convention_array, np.zeros_like(rules.concept), *self._outcomes, self._last
        return self.methods.attributes_of(rules), rules.stream.tick(0), clock, shown, arrays

    def after(self, rounds: int) -> None:
        """Take note that so many rounds were played. An observation is made only on demand."""
        self._world.rules.stream.tick(rounds)

    def observation(self) -> Observation:
        """Return the agents' observation after the loop, with the values that it would act on."""
        world = self._world
        world.observation = world.observe(np.arange(world.n_agents) == self._last)
        if "values" in self._blocks:
            world.observation = world.observation._replace(values=self._values[0].copy())
        return world.observation

    def loop(
        self, agents: Functions, tables: TableFunctions, can_ask: bool, observes: bool
    ) -> Callable[..., None]:
        """Return the function to compile."""
        rules_type, whose_turn, fill_own_gist, revise, fill_gist, efficacy = self.methods.compiled(
            self._world.rules
        )
        act, learn, publish = agents.act, agents.learn, agents.publish
        show, note_reward = tables.show, tables.note_reward
        has_gist, has_values = "gist" in self._blocks, "values" in self._blocks
        has_tables = self._world.published is not None
        end_unit = compiled_measuring(agents, fill_gist, can_ask, observes)

        def loop(
            game: tuple, population: tuple, edge_fields: tuple, fields: tuple, limits: tuple
        ) -> None:
            attributes, tick, (in_unit, unit), shown, (used, concepts, rewards, played, last) = game
            rules, edge, records = rules_type(*attributes), Edge(*edge_fields), UnitRecords(*fields)
            (most_plays, may_end_unit), (gists, before, after) = limits, shown[2:5]
            who, actions = two_like(last), used.reshape(len(used))
            plays = PlayRecords(*records.plays)
            for round_ in range(most_plays):
                if (in_unit := in_unit + 1) == unit and not may_end_unit:
                    return
                i = who[0] = whose_turn(rules)
                if has_gist:
                    fill_own_gist(rules, i, gists)
                    reorder(edge.game_action, i, gists[i], edge.row)
                seen = _seen(edge, shown, before, i, last[0] == i, True)
                action = checked_action(edge, act(population, i, seen, round_))
                paid, has_played = revise(rules, tick + round_, i, played_for(edge, i, 0, action))
                reward: Any = np.float32(paid)
                if has_tables:
                    rewards[i], played[i] = reward, has_played
                    note_reward(edge, i, concepts, actions, rewards, played)
                who[1], last[0] = whose_turn(rules), i if has_played else -1
                if has_values:  # before its table is published, as on arrays
                    show(edge, who[:1], concepts, 0, after)
                if has_played:
                    add_to(plays.in_unit, reward, 1)
                    if len(plays.by_agent):
                        add_to(plays.by_agent[i], reward, 1)
                    if len(plays.log):
                        log_play(plays, round_, i, i, 0, actions[i])
                    following = _seen(edge, shown, after, i, True, who[1] == i)
                    learn(population, i, Step(seen, action, reward, following), round_)
                if has_values:
                    show(edge, who[1:], concepts, 0, before)
                publish(population, i, concepts, edge)
                records.progress[ROUNDS] = records.progress[PLAYS] = round_ + 1
                if in_unit == unit:
                    in_unit = 0
                    if end_unit(rules, population, edge, records, used, efficacy(rules)):
                        return

        return loop


def _whose_turn(self: Any) -> int:
    return self.whose_turn()


def _fill_own_gist(self: Any, i: int, gist: np.ndarray) -> None:
    self.fill_own_gist(i, gist)


def _revise(self: Any, tick: int, i: int, action: int) -> tuple[float, bool]:
    return self.revise(tick, i, action)


@inner
def _seen(edge: Edge, shown: tuple, values: Any, i: int, played: bool, is_due: bool) -> Seen:
    mask, offsets, gists, _, _, own_weight = shown
    own: Any = as_place(0), mask, played, edge.committed[i], slice(offsets[i], offsets[i + 1])
    blocks: Any = part(gists, i), part(values, i), part(own_weight, i), None, None, None, None, None
    turn: Any = np.int32(i if is_due else -1), is_due
    return Seen(*own, *blocks, *turn)
