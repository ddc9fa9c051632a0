"""Notes single plays, in the compiled loop and outside it: their rewards and, if asked, a log."""

import math
from typing import Any, NamedTuple

import numpy as np

from conv_envs.engine.observation import PlayedRound
from conv_envs.engine.world import World
from conv_envs.jit import index, kernel
from conv_envs.jit.compiler import inner

REWARD, COUNT = range(2)  # the places of a total
STEP, AGENT, PARTNER, CONCEPT, ACTION, COMMITTED = range(6)  # the columns of the log
LOGGED_IN_A_CALL = 2**16  # plays, unless one step has more


class PlayRecords(NamedTuple):
    """Room for what is noted of plays. What no tracker wants has no rows."""

    in_unit: np.ndarray  # the total of this unit of time
    by_agent: np.ndarray  # a total for each agent
    log: np.ndarray  # a row for each play of this call
    logged: np.ndarray  # one number: the rows in use


class Plays:
    """Adds up the rewards of a run's plays, as the game paid them.

    Attributes:
        records: what the compiled loop writes into.
        log: blocks of rows, once `keep_log` has been called.
    """

    def __init__(self) -> None:
        no_log = np.empty((0, COMMITTED + 1), np.int32)
        self.records = PlayRecords(np.zeros(2), np.zeros((0, 2)), no_log, np.zeros(1, np.int64))
        self.log: list[np.ndarray] = []

    def keep_by_agent(self, n_agents: int) -> None:
        """Keep each agent's own total too."""
        self.records = self.records._replace(by_agent=np.zeros((n_agents, 2)))

    def keep_log(self, n_agents: int) -> None:
        """Keep a row for each play too."""
        room = np.empty((LOGGED_IN_A_CALL + n_agents, COMMITTED + 1), np.int32)
        self.records = self.records._replace(log=room)

    @property
    def most_in_a_call(self) -> float:
        """How many plays a call of the compiled loop has room for."""
        return LOGGED_IN_A_CALL if len(self.records.log) else math.inf

    def add_rewards(self, rewards: np.ndarray, played: np.ndarray) -> None:
        """Count the rewards of one round, for the agents that played in it."""
        _add_rewards(self.records.in_unit, self.records.by_agent, rewards, played)

    def add_round(self, last: PlayedRound, number: int) -> None:
        """Note the round with this number, from 1, which was played on arrays."""
        self.add_rewards(last.rewards, last.played)
        if len(self.records.log):
            agents = np.flatnonzero(last.played)
            rows = self.records.log[: len(agents)]
            rows[:, STEP], rows[:, AGENT] = 0, agents
            rows[:, PARTNER] = -1 if last.meets is None else last.meets[agents]
            rows[:, CONCEPT], rows[:, ACTION] = last.concept[agents], last.actions[agents]
            self.records.logged[0] = len(agents)
            self.keep_logged(number, last.committed)

    def keep_logged(self, first_round: int, committed: np.ndarray) -> None:
        """Move what a call has logged into `log`. Its steps count from `first_round`."""
        if count := self.records.logged.item():
            self.log.append(rows := self.records.log[:count].copy())
            rows[:, STEP] += first_round
            rows[:, COMMITTED], self.records.logged[0] = committed[rows[:, AGENT]], 0

    def end_unit(self, world: World) -> float:
        """Return the mean reward of the unit that has just ended, and begin the next."""
        reward, count = self.records.in_unit.tolist()
        self.records.in_unit[:] = 0
        if world.arrived is not None and len(self.records.by_agent):
            newcomers = np.flatnonzero(world.arrived == world.time)
            self.records.by_agent[newcomers] = 0  # it was a predecessor's
        return reward / count if count else math.nan


@inner
def log_play(
    plays: PlayRecords, step: int, i: int, partner: int, concept: int, action: int
) -> None:
    """Add a row to the log, which must have room."""
    row = plays.log[index(plays.logged[0])]
    row[STEP], row[AGENT], row[PARTNER] = step, i, partner
    row[CONCEPT], row[ACTION] = concept, action
    plays.logged[0] += 1


@inner
def add_to(total: np.ndarray, reward: float, count: int) -> None:
    """Add the reward of so many plays to a total."""
    total[REWARD], total[COUNT] = total[REWARD] + reward, total[COUNT] + count


@inner
def add_rewards(
    in_unit: np.ndarray, by_agent: np.ndarray, rewards: np.ndarray, played: np.ndarray
) -> None:
    """Add the rewards of a round to the totals, without a branch on who played."""
    total, count = np.float64(0), np.int64(0)
    for i in range(index(len(played))):
        reward: Any = rewards[i]
        total, count = total + (reward if played[i] else np.float32(0)), count + played[i]
    add_to(in_unit, total, count)
    totals = by_agent.flat  # whose stride the compiler knows, so that it takes many at a time
    for i in range(len(by_agent)):
        reward = rewards[i]
        totals[2 * i + REWARD] += reward if played[i] else np.float32(0)
        totals[2 * i + COUNT] += played[i]


@kernel(checked=False, allocates=False)
def _add_rewards(
    in_unit: np.ndarray, by_agent: np.ndarray, rewards: np.ndarray, played: np.ndarray
) -> None:
    add_rewards(in_unit, by_agent, rewards, played)
