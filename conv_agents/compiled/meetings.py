"""The compiled loop of a game of meetings. A step has few players, and only their rows are read."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from conv_agents.compiled.edge import Edge, TableFunctions, checked_action, renumbered, reorder
from conv_agents.compiled.measuring import PLAYS, ROUNDS, UnitRecords, compiled_measuring
from conv_agents.compiled.population import Functions
from conv_agents.measurement.plays import PlayRecords, add_to, log_play
from conv_agents.protocol.rule_loops import Seen, Step, as_place, part
from conv_envs.engine.observation import Observation, all_allowed
from conv_envs.engine.world import World
from conv_envs.game.meeting import (
    PLAYS_LEFT,
    MeetingState,
    end_step,
    give_roles,
    meet,
    share_out,
)
from conv_envs.game.meeting_rules import MeetingRules
from conv_envs.jit import index
from conv_envs.jit.arrays import two_like
from conv_envs.jit.compiler import inner
from conv_envs.jit.prefetch import AHEAD, fetch_agent

CACHE_SIZED = 2**14  # agents whose rows stay in a core's own cache, where prefetching only costs


class MeetingView(NamedTuple):
    """What agents are shown before a meeting, or after it. A block that is off is None."""

    mask: np.ndarray  # one row, which allows everything
    gists: np.ndarray | None  # a row for each player of a group
    values: np.ndarray | None  # a row for each agent
    own_weight: np.ndarray | None
    partner_actions: np.ndarray | None  # one for each player of a group


class PlayerGroup(NamedTuple):
    """Room for the players who act, meet and learn together, by their place among themselves."""

    order: np.ndarray  # in which they act and learn
    actions: np.ndarray
    rewards: np.ndarray


class MeetingStep(NamedTuple):
    """A group of one step, and the steps around it. An agent's place is its index in a step."""

    number: int  # of the step, in this call
    own: np.ndarray  # the group's players
    earlier: np.ndarray
    earlier_places: np.ndarray
    coming: np.ndarray
    coming_places: np.ndarray
    before: MeetingView
    after: MeetingView
    group: PlayerGroup
    plays: PlayRecords


class Meetings:
    """Hands a run's meetings to the loop.

    A step is played in groups. Where pairs meet one at a time, each pair is one, since no other
    meeting of the step concerns it. Otherwise, and for a rule that may touch any row, the whole
    step is one group.

    Args:
        world: whose rules are `MeetingRules`.
        blocks: the observation blocks that the learner may read.
        by_number: whether agents act and learn in the order of their numbers.
    """

    methods = None

    def __init__(self, world: World, blocks: frozenset[str], by_number: bool) -> None:
        assert isinstance(world.rules, MeetingRules)
        self._world, self._rules, self._blocks = world, world.rules, blocks
        self._by_number, self.one_at_a_time = by_number, world.rules.schedule.one_at_a_time
        self._by_pair = world.rules.schedule.one_at_a_time and not by_number
        self.variant = self._by_pair, by_number
        n_agents, n_actions = world.n_agents, world.n_actions
        size = 2 if self._by_pair else n_agents
        self._group = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.float32)
        self._mask = all_allowed(1, n_actions)[0]
        self._gists = np.empty((2, size, n_actions), np.float32) if "gist" in blocks else [None] * 2
        self._heard = np.empty((2, size), np.int32) if "partner" in blocks else [None] * 2
        self._values: Any = [None] * 2
        if "values" in blocks:
            self._values = np.zeros((2, n_agents, n_actions), np.float32)
        # For the mean rewards, by agent. And each agent's place in an odd step, and in an even one.
        self._by_agent = (
            np.zeros(n_agents if world.published else 0, np.int32),
            np.zeros(n_agents if world.published else 0, np.int32),
            np.zeros(n_agents if world.published else 0, np.float32),
            np.ones(n_agents if world.published else 0, bool),
        )
        self._places = np.zeros((3, 0 if self._by_pair else n_agents), np.int32)

    def may_play(self, has_acted: bool) -> bool:
        """Return whether the loop can play the coming step: not if the world then changes."""
        cuts = self._rules.upcoming().cuts
        is_last = cuts[2] - cuts[1] >= self._rules.state.counters[PLAYS_LEFT]
        return not has_acted and not (is_last and self._world.quiet_units() < 1)

    def arguments(self, observation: Observation | None, actions: np.ndarray | None) -> tuple:
        """Return what the loop takes as `game`. `observation` is None if the loop made none."""
        tables = self._world.published
        own_weight = tables.own_weight if tables and "values" in self._blocks else None
        if observation is not None and own_weight is not None:
            self._values[0] = observation.values  # which show the tables of a step ago
        shown = tuple(
            (self._mask, self._gists[k], self._values[k], own_weight, self._heard[k])
            for k in (0, 1)
        )
        steps = tuple(self._rules.upcoming())
        return tuple(self._rules.state), steps, shown, self._group, self._by_agent, self._places

    def after(self, rounds: int) -> None:
        """Take note that so many steps were played. An observation is made only on demand."""
        self._rules.move_on(rounds)

    def observation(self) -> Observation:
        """Return the agents' observation after the loop, with the values that it would act on."""
        world = self._world
        world.observation = world.observe(self._rules.last_played())
        if "values" in self._blocks:
            world.observation = world.observation._replace(values=self._values[0].copy())
        return world.observation

    def loop(
        self, agents: Functions, tables: TableFunctions, can_ask: bool, observes: bool
    ) -> Callable[..., None]:
        """Return the function to compile."""
        act, learn, publish = agents.act, agents.learn, agents.publish
        show, note_reward = tables.show, tables.note_reward
        by_pair, by_number = self._by_pair, self._by_number
        has_tables, has_values = self._world.published is not None, "values" in self._blocks
        end_unit = compiled_measuring(agents, _fill_gists, can_ask, observes)

        @inner
        def place_in(players: np.ndarray, places: np.ndarray, i: int) -> int:
            """Return agent i's index in `players`, or -1."""
            if by_pair:
                return _search(players, i)
            k = places[i]
            return k if k < len(players) and players[index(k)] == i else -1

        @inner
        def seen_before(state: MeetingState, edge: Edge, step: MeetingStep, k: int) -> Seen:
            i, role = index(step.own[k]), k % 2 * (state.used.shape[1] - 1)
            played = place_in(step.earlier, step.earlier_places, i) >= 0
            return _seen(state, edge, step.before, k, i, role, played, step.own, k)

        @inner
        def let_act(
            population: tuple, state: MeetingState, edge: Edge, step: MeetingStep, k: int
        ) -> None:
            i = index(step.own[k])
            _look(state, edge, step.before, k, i, k % 2 * (state.used.shape[1] - 1))
            action = act(population, i, seen_before(state, edge, step, k), step.number)
            step.group.actions[k] = checked_action(edge, action)

        @inner
        def let_learn(
            population: tuple, state: MeetingState, edge: Edge, step: MeetingStep, k: int
        ) -> None:
            i, seen = index(step.own[k]), seen_before(state, edge, step, k)
            role = state.concept[i] if state.used.shape[1] > 1 else 0
            _look(state, edge, step.after, k, i, role)
            later = place_in(step.coming, step.coming_places, i)
            following = _seen(state, edge, step.after, k, i, role, True, step.coming, later)
            action, reward = as_place(step.group.actions[k]), step.group.rewards[k]
            learn(population, i, Step(seen, action, reward, following), step.number)

        each_acts, each_learns = (_in_turn(x, by_pair, by_number) for x in (let_act, let_learn))

        @inner
        def play_group(
            population: tuple, state: MeetingState, edge: Edge, step: MeetingStep, by_agent: tuple
        ) -> tuple[int, float]:
            """Let these players act, meet and learn. Returns their successes, and their reward."""
            own, group, successes, earned = step.own, step.group, 0, 0.0
            if by_number:
                _sort_by_agent(own, group.order)
            each_acts(population, state, edge, step)
            for k in range(0, len(own), 2):
                successes += _meet(state, edge, own, group, k)
                earned += _note_rewards(step, k)
            if has_tables:
                for k in range(len(own)):
                    note_reward(edge, _by_agent(state, own, group, k, by_agent), *by_agent)
            if has_values:
                show(edge, own, state.concept, 0, step.after.values)
            each_learns(population, state, edge, step)
            return successes, earned

        def loop(
            game: tuple, population: tuple, edge_fields: tuple, fields: tuple, limits: tuple
        ) -> None:
            state_fields, (everyone, cuts), views, group_fields, by_agent, places = game
            state, group = MeetingState(*state_fields), PlayerGroup(*group_fields)
            edge, records = Edge(*edge_fields), UnitRecords(*fields)
            before, after = MeetingView(*views[0]), MeetingView(*views[1])
            (most_plays, may_end_unit), plays = limits, PlayRecords(*records.plays)
            if by_pair:
                group = PlayerGroup(two_like(group[0]), two_like(group[1]), two_like(group[2]))
                before = MeetingView(*before[:-1], two_like(before.partner_actions))
                after = MeetingView(*after[:-1], two_like(after.partner_actions))
                pair = two_like(everyone)
            else:
                _note_places(everyone[cuts[0] : cuts[1]], places[0])
                _note_places(everyone[cuts[1] : cuts[2]], places[1])
            for k in range(1, len(cuts) - 2):
                start, end = index(cuts[k]), index(cuts[k + 1])
                players, coming = everyone[start:end], everyone[end : index(cuts[k + 2])]
                is_too_much = k > 1 and end - cuts[1] > most_plays
                if is_too_much or (len(players) >= state.counters[PLAYS_LEFT] and not may_end_unit):
                    return
                give_roles(state, coming)
                earlier = everyone[index(cuts[k - 1]) : start], places[(k - 1) % 3]
                around = *earlier, coming, places[(k + 1) % 3], before, after, group, plays
                if by_pair:
                    step, successes, earned = MeetingStep(k - 1, pair, *around), 0, 0.0
                    for first in range(start, end, 2):
                        pair[0], pair[1] = everyone[index(first)], everyone[index(first + 1)]
                        if len(state.used) > CACHE_SIZED:
                            _fetch_ahead(population, state, everyone, first)
                        of_pair = play_group(population, state, edge, step, by_agent)
                        successes, earned = successes + of_pair[0], earned + of_pair[1]
                else:
                    step = MeetingStep(k - 1, players, *around)
                    _note_places(coming, step.coming_places)
                    successes, earned = play_group(population, state, edge, step, by_agent)
                add_to(plays.in_unit, earned, len(players))
                _log_step(state, plays, k - 1, players)
                if has_values:  # before this step's tables are published, as on arrays
                    show(edge, coming, state.concept, 0, before.values)
                if has_tables:
                    for i in players:
                        publish(population, index(i), by_agent[0], edge)
                records.progress[ROUNDS], records.progress[PLAYS] = k, end - cuts[1]
                if end_step(state, len(players), successes) and end_unit(
                    state, population, edge, records, state.used, state.efficacy[0]
                ):
                    return

        return loop


def _in_turn(play: Any, by_pair: bool, by_number: bool) -> Any:
    """Return a function that calls `play` for each player of a group."""

    def in_turn(population: tuple, state: MeetingState, edge: Edge, step: MeetingStep) -> None:
        if by_pair:  # the compiler would not unroll so long a loop
            play(population, state, edge, step, index(0))
            play(population, state, edge, step, index(1))
        else:
            for turn in range(len(step.own)):
                k = index(step.group.order[turn] if by_number else turn)
                play(population, state, edge, step, k)

    return inner(in_turn)


@inner
def _look(state: MeetingState, edge: Edge, shown: MeetingView, k: int, i: int, role: int) -> None:
    """Fill in what agent i, which is player k of its group, sees now."""
    _fill_gist(state, edge, i, role, part(shown.gists, k))
    _hear(state, edge, i, shown.partner_actions, k)


@inner
def _fill_gist(state: MeetingState, edge: Edge, i: int, role: int, gist: np.ndarray | None) -> None:
    if gist is not None:
        share_out(state, i, role, gist)
        reorder(edge.game_action, i, gist, edge.row)


@inner
def _hear(state: MeetingState, edge: Edge, i: int, heard: np.ndarray | None, k: int) -> None:
    if heard is not None:
        heard[k] = renumbered(edge.own_action, i, state.partner_action[i])


@inner
def _seen(
    state: MeetingState,
    edge: Edge,
    shown: MeetingView,
    k: int,
    i: int,
    role: int,
    played: bool,
    players: np.ndarray,
    place: int,
) -> Seen:
    """Return what `_look` has filled in. `place` is the agent's among the `players`, or -1."""
    edges, off = slice(state.offsets[i], state.offsets[i + 1]), None
    own: Any = as_place(role), shown.mask, played, edge.committed[i], edges, part(shown.gists, k)
    values: Any = part(shown.values, i), part(shown.own_weight, i), off, off, off, off
    meets = players[index(place ^ 1)] if place >= 0 else np.int32(-1)
    meeting: Any = part(shown.partner_actions, k), meets, place % 2 == 0
    return Seen(*own, *values, *meeting)


@inner
def _meet(state: MeetingState, edge: Edge, players: np.ndarray, group: PlayerGroup, k: int) -> bool:
    """Play the meeting of players k and k + 1. Returns whether it went well."""
    i, j = index(players[k]), index(players[k + 1])
    a = renumbered(edge.game_action, i, as_place(group.actions[k]))
    b = renumbered(edge.game_action, j, as_place(group.actions[k + 1]))
    group.rewards[k], group.rewards[k + 1], went_well = meet(state, i, j, a, b)
    return went_well


@inner
def _note_rewards(step: MeetingStep, k: int) -> float:
    """Note the rewards of players k and k + 1, and return their sum."""
    plays, rewards = step.plays, step.group.rewards
    i, j = index(step.own[k]), index(step.own[k + 1])
    if len(plays.by_agent):
        add_to(plays.by_agent[i], rewards[k], 1)
        add_to(plays.by_agent[j], rewards[k + 1], 1)
    return np.float64(rewards[k]) + rewards[k + 1]


@inner
def _log_step(state: MeetingState, plays: PlayRecords, number: int, players: np.ndarray) -> None:
    """Log the plays of a step that has just been played, if a log is kept."""
    for k in range(len(players) if len(plays.log) else 0):
        i, role = index(players[k]), k % 2 * (state.used.shape[1] - 1)
        log_play(plays, number, i, players[k ^ 1], role, state.used[i, role])


@inner
def _by_agent(
    state: MeetingState, players: np.ndarray, group: PlayerGroup, k: int, arrays: tuple
) -> int:
    """Note player k's role, action and reward in arrays by agent. Returns the agent."""
    i, role = index(players[k]), k % 2 * (state.used.shape[1] - 1)
    arrays[0][i], arrays[1][i], arrays[2][i] = role, state.used[i, role], group.rewards[k]
    return i


@inner
def _fill_gists(state: MeetingState, roles: np.ndarray, gists: np.ndarray) -> None:
    for i in range(index(len(gists))):
        share_out(state, i, roles[i], gists[i])


@inner
def _search(players: np.ndarray, i: int) -> int:
    """Return agent i's index, or -1. The compiler drops this unless a rule reads the result."""
    place = -1
    for k in range(len(players)):
        place = max(place, k if players[np.uint64(k)] == i else -1)
    return place


@inner
def _note_places(players: np.ndarray, places: np.ndarray) -> None:
    for k in range(len(players)):
        places[index(players[k])] = k


@inner
def _sort_by_agent(players: np.ndarray, order: np.ndarray) -> None:
    """Fill in the players' places in the order of their numbers, by Shell's method."""
    for k in range(len(players)):
        order[k] = k
    gap = len(players)
    while gap > 1:
        gap = gap // 3 + 1 if gap > 2 else 1
        for k in range(gap, len(players)):
            moving, place = order[k], k
            while place >= gap and players[order[place - gap]] > players[moving]:
                order[place], place = order[place - gap], place - gap
            order[place] = moving


@inner
def _fetch_ahead(population: tuple, state: MeetingState, everyone: np.ndarray, k: int) -> None:
    for later in (k + 2 * AHEAD, k + 2 * AHEAD + 1):
        i = everyone[np.uint64(min(later, len(everyone) - 1))]
        fetch_agent(population, i)
        fetch_agent((state.used, state.partner_action), i)
