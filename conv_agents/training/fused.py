"""Many steps of meetings in one compiled call, for a learner whose `act` and `learn` are rules.

Where agents meet one at a time, a step has few players, and whole arrays for each step would cost
far more than the meetings. This plays the very same run, and touches only the players' rows.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from conv_agents.protocol.learner import Learner
from conv_agents.protocol.rule import Rule, Seen, Step, as_place, part, rule_behind, whole
from conv_agents.training.lull import Lull, measuring
from conv_envs.engine.meeting import PLAYS_LEFT, Venue, end_step, give_roles, meet, share_out
from conv_envs.engine.meeting_rules import MeetingRules
from conv_envs.engine.observation import Observation, all_allowed
from conv_envs.engine.world import World
from conv_envs.jit import index
from conv_envs.jit.compiler import inner
from conv_envs.jit.loops import AgentLoop
from conv_envs.jit.prefetch import AHEAD, fetch_agent
from conv_envs.rng import Bits, draw
from conv_envs.validation import InputError

CACHE_SIZED = 2**14  # agents whose rows stay in a core's own cache, where prefetching only costs


class View(NamedTuple):
    """What agents are shown, besides the venue. A block that is off is None."""

    mask: np.ndarray  # one row, which allows everything
    committed: np.ndarray
    partner_action: np.ndarray | None
    gists: np.ndarray | None  # room for the initiator's, the partner's, and one after the meeting


class Fused:
    def __init__(self, core: World, rules: MeetingRules, learner: Learner, *both: Rule) -> None:
        self._core, self._rules, self._learner, self._both = core, rules, learner, both
        self._ticks_a_step = sum(rule.ticks for rule in both)
        policy = _policy_for_lulls(learner, both)
        self.measures = policy is not None
        self._loop = _loop_of(*(rule.method for rule in both), policy or _no_policy)
        self._mask = all_allowed(1, core.n_actions)[0]
        has_gist = "gist" in core.settings.observe
        self._gists = np.zeros((3, core.n_actions), np.float32) if has_gist else None

    @classmethod
    def if_possible(cls, core: World, learner: Learner) -> Self | None:
        rules, act, learn = core.rules, rule_behind(learner.act), rule_behind(learner.learn)
        if not isinstance(rules, MeetingRules) or act is None or learn is None:
            return None
        own_rules = type(rules).play is MeetingRules.play and type(rules).mask is MeetingRules.mask
        plain = core.settings.labels == "common" and not (learner.publishes or core.has_board)
        fits = rules.schedule.one_at_a_time and own_rules and plain
        return cls(core, rules, learner, act, learn) if fits else None

    def observation(self) -> Observation:
        return self._core.observe(self._rules.last_played())

    def play(self, lull: Lull) -> bool:
        """Play steps, up to the end of the unit after `lull`. Returns whether it could play any.

        It leaves a unit's last step alone while the world may change after it, because the players
        of that step have to learn from the changed world.
        """
        rules, learner, venue = self._rules, self._learner, self._rules.venue
        for rule in self._both:
            rule.before(learner)
        heard = venue.partner_action if "partner" in self._core.settings.observe else None
        view = self._mask, self._core.committed, heard, self._gists
        lasted, progress = lull.length.item(), np.zeros(1, np.int64)
        ticks = learner.stream.tick(0), self._ticks_a_step, learner.policy_stream.tick(0) - lasted
        game = tuple(venue), tuple(rules.upcoming()), view, self._core.may_change
        self._loop.run(learner, ticks, game, tuple(lull), progress)
        if not (steps := progress.item()):
            return False
        learner.stream.tick(steps * self._ticks_a_step)
        learner.policy_stream.tick(lull.length.item() - lasted)
        rules.move_on(steps)
        self._core.advance(steps)
        return True


def _policy_for_lulls(learner: Learner, both: tuple[Rule, ...]) -> Callable[..., int] | None:
    """Its compiled policy, unless it needs Python between two units of time."""
    policy = rule_behind(learner.policy)
    may_rewire = getattr(learner.rewiring, "__func__", None) is not Learner.rewiring
    if policy is None or may_rewire or any(rule.needs_python for rule in (*both, policy)):
        return None
    return policy.method


def _no_policy(self: Any, i: int, concept: int, bits: Bits) -> int:
    return -1


@lru_cache
def _loop_of(*methods: Callable[..., Any]) -> AgentLoop:
    return AgentLoop(methods, _meeting, in_order=True)


def _meeting(self_type: Any, act: Any, learn: Any, policy: Any) -> Callable[..., None]:
    lull_goes_on = measuring(policy)

    def loop(
        _first: int,
        _last: int,
        attributes: tuple,
        ticks: tuple[int, int, int],
        game: tuple,
        lull_fields: tuple,
        progress: np.ndarray,
    ) -> None:
        venue_fields, (everyone, cuts), view_fields, may_change = game
        self, venue, view = self_type(*attributes), Venue(*venue_fields), View(*view_fields)
        (first_tick, ticks_a_step, policy_tick), lull = ticks, Lull(*lull_fields)
        second_role = venue.used.shape[1] - 1
        for step in range(1, len(cuts) - 2):
            plays = cuts[step + 1] - cuts[step]
            if may_change and plays >= venue.tally[PLAYS_LEFT]:
                return
            tick, successes = first_tick + (step - 1) * ticks_a_step, 0
            earlier = everyone[cuts[step - 1] : cuts[step]]
            coming = everyone[cuts[step + 1] : cuts[step + 2]]
            give_roles(venue, coming)
            for k in range(cuts[step], cuts[step + 1], 2):
                i, j = index(everyone[np.uint64(k)]), index(everyone[np.uint64(k + 1)])
                if len(venue.used) > CACHE_SIZED:
                    _fetch_ahead(attributes, venue, everyone, k)
                by_i = _seen(venue, view, 0, i, 0, _place_in(earlier, i) >= 0, j, True)
                by_j = _seen(venue, view, 1, j, second_role, _place_in(earlier, j) >= 0, i, False)
                a = _checked(act(self, i, by_i, draw(tick, i)), view)
                b = _checked(act(self, j, by_j, draw(tick, j)), view)
                of_i, of_j, went_well = meet(venue, i, j, a, b)
                successes += went_well
                learn(
                    self, i, Step(by_i, a, of_i, _next(venue, view, i, coming)), draw(tick + 1, i)
                )
                learn(
                    self, j, Step(by_j, b, of_j, _next(venue, view, j, coming)), draw(tick + 1, j)
                )
            progress[0] = step
            ends_unit = end_step(venue, plays, successes)
            if ends_unit and not lull_goes_on(self, lull, policy_tick, venue.efficacy[0]):
                return

    return loop


@inner
def _fetch_ahead(attributes: tuple, venue: Venue, everyone: np.ndarray, k: int) -> None:
    for later in (k + 2 * AHEAD, k + 2 * AHEAD + 1):
        i = everyone[np.uint64(min(later, len(everyone) - 1))]
        fetch_agent(attributes, i)
        fetch_agent((venue.used, venue.partner_action), i)


@inner
def _checked(action: int, view: View) -> int:
    if not 0 <= whole(action) < len(view.mask):
        raise InputError("an action should be from 0 to n_actions - 1")
    return as_place(whole(action))


@inner
def _place_in(players: np.ndarray, i: int) -> int:
    """Or -1. The compiler drops this search unless a rule reads what comes of it."""
    place = -1
    for k in range(len(players)):
        place = max(place, k if players[np.uint64(k)] == i else -1)
    return place


@inner
def _next(venue: Venue, view: View, i: int, coming: np.ndarray) -> Seen:
    role = venue.concept[i] if venue.used.shape[1] > 1 else 0
    k = _place_in(coming, i)
    return _seen(venue, view, 2, i, role, True, coming[k ^ 1] if k >= 0 else -1, k % 2 == 0)


@inner
def _seen(
    venue: Venue, view: View, row: int, i: int, role: int, played: bool, meets: int, initiates: bool
) -> Seen:
    edges, gist = slice(venue.offsets[i], venue.offsets[i + 1]), part(view.gists, row)
    _fill(venue, i, role, gist)
    own: Any = as_place(role), view.mask, played, view.committed[i], edges, gist
    blocks_off: Any = None, None, None, None, None, None
    meeting: Any = part(view.partner_action, i), np.int32(meets), initiates
    return Seen(*own, *blocks_off, *meeting)


@inner
def _fill(venue: Venue, i: int, role: int, gist: np.ndarray | None) -> None:
    if gist is not None:
        share_out(venue, i, role, gist)
