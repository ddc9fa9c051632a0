"""Rules for games in which two agents meet, act at once, and see what the other did."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from conv_envs.game.meeting import (
    LAST_FAILURES,
    PLAYS_LEFT,
    UNIT_PLAYS,
    MeetingState,
    end_step,
    give_roles,
    meet,
    share_out,
)
from conv_envs.game.rules import MATCHING, Rules
from conv_envs.game.schedule import Schedule, Steps, longest_steps, one_step
from conv_envs.jit import index, kernel, per_agent
from conv_envs.network import Network
from conv_envs.networks import edge_rows
from conv_envs.networks.rates import rates_of

_OF_NEIGHBOURS = frozenset({"gist", "values", "neighbour_values"})
MOST_PLAYS_AHEAD = 2**16  # that are drawn at once, unless a unit of time has more


class MeetingRules(Rules):
    """Plays a step of meetings in each round. In a unit of time, an agent has one play on average.

    Only agents that have a neighbour count towards that, since the others can't meet.

    With two concepts, an agent's concept is its role: 0 as initiator, and 1 as partner. Efficacy is
    the share of meetings in which each played a best reply to the other.
    """

    rounds_vary = True
    _step: int  # the coming one, among those that are drawn

    def __init__(
        self, settings: Any, network: Network, rng: np.random.Generator, schedule: type[Schedule]
    ) -> None:
        super().__init__(settings, network, rng)
        n_agents, roles = self.n_agents, self.n_concepts
        payoffs, unit = self.payoff_matrices(settings), self.plays_per_unit()
        self.concept = np.zeros(n_agents, np.int32)
        self.state = MeetingState(
            concept=self.concept,
            partner_action=np.full(n_agents, -1, np.int32),
            used=np.full((n_agents, roles), -1, np.int32),
            committed_action=np.zeros((0, roles), np.int32),
            payoffs=payoffs.astype(np.float32),
            equilibria=_equilibria(payoffs),
            counters=np.array([0, 0, unit, 0, 0, unit]),
            # A unit has fewer than twice `n_agents` plays, however far its last step runs over.
            failures=np.zeros((n_agents, 2), np.int32) if settings.relink else None,
            efficacy=np.zeros(1),
            **self._around(network),
        )
        self._count_users()
        self.schedule = schedule(network)
        self._last_plays = self._plays = 0
        self._set_steps(one_step(np.zeros(0, np.int32)))
        self._draw_the_coming_step()

    def play(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rewards = np.zeros(self.n_agents, np.float32)
        _play(tuple(self.state), *self.upcoming(), actions, rewards)
        self.move_on(steps=1)
        return rewards, self.last_played()

    def has_compiled_round(self) -> bool:
        """The loop of meetings plays on `state`, with the functions of `meeting`."""
        return not self.overrides(MeetingRules)

    def upcoming(self) -> Steps:
        """Return the last step, and two or more to come. Play any but the last, and `move_on`."""
        if self._step + 2 == len(self._steps.cuts):
            self._draw()
        return Steps(self._steps.players, self._steps.cuts[self._step - 1 :])

    def move_on(self, steps: int) -> None:
        """So many steps have been played on `state`."""
        cuts = self._steps.cuts
        self._last_plays = cuts.item(self._step + steps) - cuts.item(self._step)
        self._step, self._plays = self._step + steps, self._plays + self._last_plays

    def last_played(self) -> np.ndarray:
        """Mark who played in the last step."""
        played = np.zeros(self.n_agents, bool)
        played[self._steps.players_in(self._step - 1)] = True
        return played

    def last_plays(self) -> int:
        return self._last_plays

    def plays_per_unit(self) -> int:
        return int(np.count_nonzero(self.network.degree))

    @classmethod
    def payoff_matrices(cls, settings: Any) -> np.ndarray:
        payoffs = settings.meeting_payoffs()
        return MATCHING if payoffs is None else payoffs.astype(float)

    def position(self) -> dict[str, int] | None:
        return self.schedule.position(self._plays // 2)

    def go_on_from(self, position: Mapping[str, int]) -> None:
        if self.schedule.go_on_from(position):
            self.redraw()

    def conventions(self) -> np.ndarray:
        return self.state.used.copy()

    def gist(self, concept: np.ndarray) -> np.ndarray:
        gist = np.empty((self.n_agents, self.n_actions), np.float32)
        self._share_out(tuple(self.state), concept, gist)
        return gist

    def efficacy(self) -> float:
        return self.state.efficacy.item()

    def own_blocks(self) -> dict[str, np.ndarray]:
        meets, initiates = np.empty_like(self.concept), np.zeros(self.n_agents, bool)
        _announce(self._coming(), meets, initiates)
        blocks = {"meets": meets, "initiates": initiates}
        if "partner" in self.settings.observe:
            blocks["partner_action"] = self.state.partner_action.copy()
        return blocks

    def bars(self, convention: tuple[int, ...]) -> bool:
        """In a convention, the initiator's and the partner's actions are best replies."""
        a, b, equilibria = convention[0], convention[-1], self.state.equilibria
        return min(a, b) >= 0 and not (equilibria[a, b] if len(equilibria) else a == b)

    def begin_with(self, choices: np.ndarray) -> None:
        np.copyto(self.state.used, choices, where=choices >= 0)
        self._count_users()

    def committed(self, agents: np.ndarray, choice: tuple[int, ...]) -> None:
        if not len(self.state.committed_action):
            self.state = self.state._replace(committed_action=np.full_like(self.state.used, -1))
        self.state.committed_action[agents] = self.state.used[agents] = choice
        self._count_users()

    def released(self, agents: np.ndarray) -> None:
        self.state.committed_action[agents] = -1

    def new_payoffs(self, settings: Any) -> None:
        super().new_payoffs(settings)
        payoffs = self.payoff_matrices(settings)
        self.state = self.state._replace(
            payoffs=payoffs.astype(np.float32), equilibria=_equilibria(payoffs)
        )

    def forget(self, agents: np.ndarray) -> None:
        self.state.used[agents] = self.state.partner_action[agents] = -1
        self._count_users()

    def failures(self) -> np.ndarray:
        """Return the meetings that didn't go well, with the initiator first."""
        assert self.state.failures is not None
        return self.state.failures[: self.state.counters[LAST_FAILURES]].copy()

    def rewired(self, network: Network) -> None:
        """Agents have been told of the coming step, so it stands, but for edges that have gone."""
        super().rewired(network)
        self.schedule = type(self.schedule)(network)
        self.state = self.state._replace(**self._around(network))
        counters, unit = self.state.counters, self.plays_per_unit()
        counters[PLAYS_LEFT] = max(counters[PLAYS_LEFT] + unit - counters[UNIT_PLAYS], 1)
        counters[UNIT_PLAYS] = unit
        self._count_users()
        self._drop_steps_ahead()
        meetings = self._coming().reshape(-1, 2)
        linked = edge_rows.places_of(network, *meetings.T) >= 0
        last = one_step(self._steps.players_in(self._step - 1))
        self._set_steps(last.followed_by(one_step(meetings[linked])))

    def redraw(self) -> None:
        self._drop_steps_ahead()
        self._set_steps(one_step(self._steps.players_in(self._step - 1)))
        self._draw_the_coming_step()

    def _draw_the_coming_step(self) -> None:
        self._draw()
        coming = self._coming()
        self.concept[coming[::2]], self.concept[coming[1::2]] = 0, self.n_concepts - 1

    def _set_steps(self, steps: Steps) -> None:
        """Replace the steps that are drawn ahead. The first of these has been played."""
        self._steps, self._step, self._plays_drawn = steps, 1, 0

    def _draw(self) -> None:
        """Draw more steps: ever more whole units of time, if nothing has changed for long."""
        cuts, unit = self._steps.cuts, self.state.counters.item(UNIT_PLAYS)
        drawn = cuts.item(-1) - cuts.item(self._step)
        plays_left = (self.state.counters.item(PLAYS_LEFT) - drawn - 1) % unit + 1
        units_ahead = min(self._plays_drawn, MOST_PLAYS_AHEAD) // unit
        if self.schedule.one_at_a_time:
            wanted = (plays_left + units_ahead * unit + 1) // 2
            meetings = self.schedule.draw(self.stream.tick(), wanted)
            sees_neighbours = not _OF_NEIGHBOURS.isdisjoint(self.settings.observe)
            later = longest_steps(meetings, self.network, sees_neighbours, plays_left, unit)
        else:
            later = self.schedule.draw_steps(self.stream.tick(0), max(units_ahead, 1))
            self.stream.tick(len(later.cuts) - 1)
        self._steps, self._step = self._steps.followed_by(later, since=self._step - 1), 1
        self._plays_drawn += len(later.players)

    def _drop_steps_ahead(self) -> None:
        """Give back the ticks of whole steps after the coming one, as if they were never drawn."""
        if not self.schedule.one_at_a_time:
            self.stream.tick(self._step + 2 - len(self._steps.cuts))

    def _coming(self) -> np.ndarray:
        return self._steps.players_in(self._step)

    def _around(self, network: Network) -> dict[str, Any]:
        """On a complete network, the gist comes from counts, and needs no edges."""
        has_gist = "gist" in self.settings.observe
        counted, rates = network.is_complete and has_gist, rates_of(network)
        return {
            "users": np.zeros(self.settings.shape if counted else (0, 0), np.int64),
            "offsets": network.offsets,
            "neighbours": network.degree[:0] if network.is_complete else network.neighbours,
            "weights": rates.felt if rates and has_gist else None,
        }

    def _count_users(self) -> None:
        for users, used in zip(self.state.users, self.state.used.T, strict=False):
            users[:] = np.bincount(used[used >= 0], minlength=self.n_actions)

    @per_agent(checked=False)
    def _share_out(self, i: int, state: tuple, concept: np.ndarray, gist: np.ndarray) -> None:
        share_out(MeetingState(*state), i, concept[i], gist[i])


def _equilibria(payoffs: np.ndarray) -> np.ndarray:
    if not len(payoffs):
        return np.zeros((0, 0), bool)
    of_initiator, of_partner = payoffs == payoffs.max(axis=1, keepdims=True)
    return np.ascontiguousarray(of_initiator & of_partner.T)


@kernel(checked=False, allocates=False)
def _announce(coming: np.ndarray, meets: np.ndarray, initiates: np.ndarray) -> None:
    meets[:] = -1
    for k, i in enumerate(coming):
        meets[i], initiates[i] = coming[k ^ 1], k % 2 == 0


@kernel(checked=False, allocates=False)
def _play(
    fields: tuple, players: np.ndarray, cuts: np.ndarray, actions: np.ndarray, rewards: np.ndarray
) -> None:
    state, successes = MeetingState(*fields), 0
    for k in range(cuts[1], cuts[2], 2):
        i, j = index(players[k]), index(players[k + 1])
        rewards[i], rewards[j], went_well = meet(state, i, j, actions[i], actions[j])
        successes += went_well
    end_step(state, cuts[2] - cuts[1], successes)
    give_roles(state, players[cuts[2] : cuts[3]])
