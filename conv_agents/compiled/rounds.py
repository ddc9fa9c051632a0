"""The compiled loop of a game in which every agent acts in every round."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from conv_agents.compiled.edge import Edge, TableFunctions, checked_action, played_for, reorder
from conv_agents.compiled.measuring import PLAYS, ROUNDS, UnitRecords, compiled_measuring
from conv_agents.compiled.population import Functions
from conv_agents.measurement.plays import PlayRecords, add_rewards, log_play
from conv_agents.protocol.rule_loops import Step, as_place, seen_by
from conv_envs.engine.observation import Observation
from conv_envs.engine.published_tables import AHEAD, CACHE_SIZED
from conv_envs.engine.world import World
from conv_envs.jit import index, prefetch
from conv_envs.jit.arrays import copy_into
from conv_envs.jit.compiler import inner
from conv_envs.jit.methods import Methods
from conv_envs.validation import InputError

_FIELDS = {
    "gist": ("gist",),
    "values": ("values", "own_weight"),
    "neighbour_payoffs": ("neighbour_payoffs", "neighbour_played"),
}
_CHANGING = ("concept", "mask", "played", "gist", "values", "neighbour_payoffs", "neighbour_played")


class Rounds:
    """Hands a run's observations to the loop, and takes them back.

    Args:
        world: whose rules have a compiled round.
        blocks: the observation blocks that the learner may read.
    """

    one_at_a_time = False

    def __init__(self, world: World, blocks: frozenset[str]) -> None:
        self._world, self._blocks = world, blocks
        self._hidden, self._changing = _places_of(blocks)
        self.methods = Methods.of(world.rules, (_play_round, fill_gist_of, unit_efficacy_of))
        # With one concept, rows are read in order, and the processor fetches them by itself.
        entries = world.n_agents * world.n_concepts * world.n_actions
        self._prefetches = world.n_concepts > 1 and entries > CACHE_SIZED
        is_plain = world.n_concepts == 1 and world.settings.labels == "common"
        self._reuses_gist = is_plain and "gist" in blocks
        self.variant = self._prefetches, self._reuses_gist
        self._everybody = np.arange(world.n_agents, dtype=np.int32)

    def may_play(self, has_acted: bool) -> bool:
        """Return whether the loop can play the coming round: not if the world then changes."""
        world = self._world
        is_last_round = world.plays_per_unit - world.plays_in_unit <= world.n_agents
        return not is_last_round or world.quiet_units() >= 1

    def arguments(self, observation: Observation | None, actions: np.ndarray | None) -> tuple:
        """Return what the loop takes as `game`. `actions` are the coming round's, if chosen."""
        assert observation is not None
        world, rules, n_agents = self._world, self._world.rules, self._world.n_agents
        self._both = [*map(self._own_copy, (observation, observation))]
        chosen = np.empty(n_agents, np.int32) if actions is None else actions.astype(np.int32)
        room = chosen, np.empty(n_agents, np.int32), np.empty(n_agents, np.float32), self._everybody
        allowed = None if world.settings.masks == "off" else rules.mask_array
        arrays = (
            rules.concept,
            rules.convention_array,
            allowed,
            rules.edge_payoffs,
            rules.edge_played,
        )
        clock = world.plays_in_unit // n_agents, world.settings.rounds_per_unit
        attributes = self.methods.attributes_of(rules)
        both = tuple(self._both)
        return attributes, rules.stream.tick(0), clock, arrays, both, room, actions is not None

    def after(self, rounds: int) -> Observation:
        """Take note that so many rounds were played, and return the agents' observation."""
        self._world.rules.stream.tick(rounds)
        self._world.observation = Observation._make(self._both[rounds % 2])
        return self._world.observation

    def observation(self) -> Observation:
        """Return the agents' observation after the loop."""
        return self._world.observation

    def _own_copy(self, observation: Observation) -> tuple:
        """Return the fields for the loop to write into. What was handed out must never change."""
        fields: list[Any] = [*observation]
        for place in self._hidden:
            fields[place] = None
        for place in self._changing:
            fields[place] = fields[place].copy()
        return tuple(fields)

    def loop(
        self, agents: Functions, tables: TableFunctions, can_ask: bool, observes: bool
    ) -> Callable[..., None]:
        """Return the function to compile."""
        rules_type, play, fill_gist, efficacy = self.methods.compiled(self._world.rules)
        act, learn, publish = agents.act, agents.learn, agents.publish
        show, note_reward = tables.show, tables.note_reward
        has_gist, has_values = "gist" in self._blocks, "values" in self._blocks
        by_edge, prefetches = "neighbour_payoffs" in self._blocks, self._prefetches
        reuses_gist = self._reuses_gist

        @inner
        def gist_for_policy(game: tuple, concept: np.ndarray, gist: np.ndarray) -> None:
            rules, seen = game
            if reuses_gist:  # the agents have just been shown it
                copy_into(seen.gist, gist)
            else:
                fill_gist(rules, concept, gist)

        end_unit = compiled_measuring(agents, gist_for_policy, can_ask, observes)

        @inner
        def fetch_ahead(tables: tuple, i: int, concepts: np.ndarray) -> None:
            if prefetches:
                prefetch.fetch_ahead(tables, i, concepts)

        @inner
        def observe(rules: Any, edge: Edge, arrays: tuple, everybody: Any, seen: Any) -> None:
            concept, used, allowed, edge_payoffs, edge_played = arrays
            _take_concepts(concept, used.shape[1], seen.concept)
            _take_mask(allowed, edge.game_action, seen.mask)
            if has_gist:
                fill_gist(rules, seen.concept, seen.gist)
                for i in range(index(len(concept))):
                    reorder(edge.game_action, i, seen.gist[i], edge.row)
            if has_values:
                show(edge, everybody, seen.concept, AHEAD, seen.values)
            if by_edge:
                for k in range(len(edge_played)):
                    seen.neighbour_payoffs[k] = edge_payoffs[k]
                    seen.neighbour_played[k] = edge_played[k]

        def loop(
            game: tuple, population: tuple, edge_fields: tuple, fields: tuple, limits: tuple
        ) -> None:
            attributes, tick, (played, rounds_per_unit), arrays, both, room, has_acted = game
            rules, edge, records = rules_type(*attributes), Edge(*edge_fields), UnitRecords(*fields)
            before, after = Observation(*both[0]), Observation(*both[1])
            (actions, in_game, rewards, everybody), (most_plays, may_end_unit) = room, limits
            n_agents, plays = index(len(actions)), PlayRecords(*records.plays)
            for round_ in range(max(most_plays // n_agents, 1)):
                played = (played + 1) % rounds_per_unit
                if played == 0 and not may_end_unit:
                    return
                for i in range(n_agents):
                    fetch_ahead(population, i, before.concept)
                    if round_ or not has_acted:
                        action = act(population, i, seen_by(i, before), round_)
                    else:
                        action = actions[i]
                    actions[i] = action = checked_action(edge, action)
                    in_game[i] = played_for(edge, i, before.concept[i], action)
                play(rules, tick + round_, in_game, rewards, after.played)
                add_rewards(plays.in_unit, plays.by_agent, rewards, after.played)
                for i in range(n_agents):
                    note_reward(edge, i, before.concept, in_game, rewards, after.played)
                for i in range(n_agents if len(plays.log) else 0):
                    if after.played[i]:
                        log_play(plays, round_, i, -1, before.concept[i], in_game[i])
                observe(rules, edge, arrays, everybody, after)
                for i in range(n_agents):
                    fetch_ahead(population, i, before.concept)
                    fetch_ahead(population, i, after.concept)
                    if after.played[i]:
                        seen, action = seen_by(i, before), as_place(actions[i])
                        step = Step(seen, action, rewards[i], seen_by(i, after))
                        learn(population, i, step, round_)
                for i in range(n_agents):
                    fetch_ahead((population, edge.tables), i, before.concept)
                    publish(population, i, before.concept, edge)
                before, after = after, before
                records.progress[ROUNDS] += 1
                records.progress[PLAYS] += n_agents
                if played == 0 and end_unit(
                    (rules, before), population, edge, records, arrays[1], efficacy(rules)
                ):
                    return

        return loop


# Called as methods, they may be `per_agent`, and are looked up again once a class is reloaded.
def _play_round(self: Any, tick: int, actions: Any, rewards: Any, played: Any) -> None:
    self.play_round(tick, actions, rewards, played)


def fill_gist_of(self: Any, concept: np.ndarray, gist: np.ndarray) -> None:
    """Call the rules' `fill_gist`."""
    self.fill_gist(concept, gist)


def unit_efficacy_of(self: Any) -> float:
    """Call the rules' `unit_efficacy`."""
    return self.unit_efficacy()


@cache
def _places_of(blocks: frozenset[str]) -> tuple[list[int], list[int]]:
    """Return the fields of an observation that the loop doesn't show, and those that it writes."""
    shown = {field for block in blocks for field in _FIELDS.get(block, ())}
    hidden, place = Observation._field_defaults.keys() - shown, Observation._fields.index
    return [*map(place, hidden)], [*map(place, {*_CHANGING} - hidden)]


@inner
def _take_concepts(concepts: np.ndarray, n_concepts: int, seen: np.ndarray) -> None:
    if n_concepts > 1:
        are_known = True
        for i in range(len(seen)):
            seen[i] = concepts[i]
            are_known &= index(concepts[i]) < n_concepts
        if not are_known:
            raise InputError("a concept should be from 0 to n_concepts - 1")


@inner
def _take_mask(allowed: np.ndarray | None, game_action: np.ndarray | None, mask: Any) -> None:
    if allowed is None:
        return
    if game_action is None:
        copy_into(allowed, mask)
    else:
        for i in range(len(mask)):
            for action in range(mask.shape[1]):
                mask[i, action] = allowed[i, index(game_action[i, action])]
