"""What does each agent hold, since when, and how often has it switched?"""

from typing import Any

import numpy as np

from conv_agents.measurement.agent_frame import FinalAgents, words_of
from conv_agents.measurement.measurement import Ask, Measurement
from conv_agents.measurement.moments import Moments
from conv_agents.measurement.start_agreement import StartAgreementTracker
from conv_agents.measurement.tracker import BlockTracker
from conv_agents.protocol.learner import NO_CONVENTION
from conv_envs.jit import in_parts, index, kernel

AGENTS_AT_ONCE = 256  # that are passed over together, if none of them has changed


class AgentHistoryTracker(BlockTracker):
    """Follows each agent's choice, for `Result.agents()`.

    A unit of time in which an agent holds no convention leaves its history as it was. So does one
    in which it is committed, although its learner goes on choosing.

    Args:
        start: has the policies before any play.
        ask: gives the policies, so that these are followed although actions are measured.
    """

    def __init__(self, start: StartAgreementTracker, ask: Ask | None) -> None:
        self._start, self._ask = start, ask

    def begin(self, measurement: Measurement) -> None:
        super().begin(measurement)
        measurement.keeps_held, measurement.ask_held = True, self._ask
        measurement.plays.keep_by_agent(measurement.world.n_agents)
        self._history: tuple[np.ndarray, ...] = ()
        self._are_meanings = False
        # A policy is read after its unit, whatever the time of what is measured.
        self._delay = 1 - measurement.first_time if self._ask else 0
        if (first := self._start.policies) and (measurement.measures_policies or self._ask):
            self._are_meanings = first.are_meanings
            self._follow(0, first.rows[None], measurement.world.committed)

    def update_many(self, moments: Moments) -> None:
        assert moments.held is not None
        world, time, held = self.measurement.world, moments.time + self._delay, moments.held
        # The last units of the block are those that ended with the committed agents in place.
        since = world.commitment.since
        free = 0 if since is None else max(moments.units - 1 - (world.time - since), 0)
        if free:
            self._follow(time, held[:free], np.zeros_like(world.committed), moments.units - free)
        self._follow(time + free, held[free:], world.committed)

    def result(self) -> dict[str, Any]:
        world, (_, adopted_at, switches) = self.measurement.world, self._history
        adopted_at = np.where((self._last >= 0).all(axis=1), adopted_at, NO_CONVENTION)
        choices = (
            words_of(self._last, world.n_concepts) if self._are_meanings else self._last.copy()
        )
        committed, minority = np.zeros(len(choices), bool), world.commitment
        if minority.is_in_force:
            committed[minority.agents] = True
            choices[committed], adopted_at[committed] = minority.choice, minority.since
        earned, plays = self.measurement.plays.records.by_agent.T
        reward = np.divide(earned, plays, out=np.full(len(plays), np.nan), where=plays > 0)
        fields = choices, adopted_at, switches.copy(), reward, committed, world.arrived
        names = world.settings.names_of_actions
        return {"final_agents": FinalAgents(world.network, *fields, action_names=names)}

    def _follow(self, time: int, rows: np.ndarray, committed: np.ndarray, later: int = 0) -> None:
        """Follow `rows`, (units, agents, entries), after which so many units were played."""
        world, (units, n_agents, _) = self.measurement.world, rows.shape
        if not self._history:
            kind = np.int8 if max(world.settings.shape) < 128 else np.int32
            held = np.full(rows.shape[1:], NO_CONVENTION, kind)
            self._history = held, *np.zeros((2, n_agents), np.int32)
        held, _, switches = self._history
        if rows.shape[1:] != held.shape:
            raise IndexError(f"choices should keep the shape {held.shape} all through a run")
        first_units = None
        if world.arrived is not None:  # a newcomer's history leaves out its predecessor's
            first_units = units + later - 1 - (world.time - world.arrived)
            is_new = (world.arrived > 0) & (first_units >= 0)
            held[is_new], switches[is_new] = NO_CONVENTION, 0
            first_units[~is_new] = 0
        follow = _follow_one if rows.shape[2] == 1 else _follow_rows
        in_parts(follow, n_agents, self._history, time, rows, np.array(committed), first_units)
        self._last = rows[-1]


@kernel(checked=False)
def _follow_one(
    first: int,
    last: int,
    history: tuple,
    time: int,
    rows: np.ndarray,
    committed: np.ndarray,
    first_units: np.ndarray | None,
) -> None:
    """Do what `_follow_rows` does for choices of one entry, without a branch for each agent."""
    held, adopted_at, switches = history[0].ravel(), history[1], history[2]
    for unit in range(len(rows)):
        choices = rows[unit].ravel()
        for start in range(first, last, AGENTS_AT_ONCE):
            agents = range(index(start), index(min(start + AGENTS_AT_ONCE, last)))
            differences = np.int32(0)
            for i in agents:
                differences = np.int32(differences | (choices[i] ^ held[i]))
            if not differences:
                continue
            for i in agents:
                changed = (choices[i] != held[i]) & (choices[i] >= 0) & (not committed[i])
                if first_units is not None:
                    changed &= unit >= first_units[i]
                switches[i] += changed & (held[i] >= 0)
                adopted_at[i] = time + unit if changed else adopted_at[i]
                held[i] = choices[i] if changed else held[i]


@kernel(checked=False, allocates=False)
def _follow_rows(
    first: int,
    last: int,
    history: tuple,
    time: int,
    rows: np.ndarray,
    committed: np.ndarray,
    first_units: np.ndarray | None,
) -> None:
    held, adopted_at, switches = history
    for unit in range(len(rows)):
        for i in range(index(first), index(last)):
            differs, counts = False, not committed[i]
            for entry in range(rows.shape[2]):
                differs |= rows[unit, i, entry] != held[i, entry]
                counts &= rows[unit, i, entry] >= 0
            if first_units is not None:
                counts &= unit >= first_units[i]
            if differs and counts:
                adopted_at[i] = time + unit
                switches[i] += held[i, 0] >= 0
                for entry in range(rows.shape[2]):
                    held[i, entry] = rows[unit, i, entry]
