"""One meeting, in compiled code.

`MeetingRules` plays a step at a time with these, and the training loop many steps in one call.
"""

from typing import NamedTuple

import numpy as np

from conv_envs.jit import index
from conv_envs.jit.compiler import inner
from conv_envs.networks.gists import counts_to_shares, share_by_count, share_by_weight

SUCCESSES, PLAYS, PLAYS_LEFT, FAILURES, LAST_FAILURES, UNIT_PLAYS = range(6)


class MeetingState(NamedTuple):
    """The state of a game of meetings. The first two are as in an `Observation`."""

    concept: np.ndarray
    partner_action: np.ndarray
    used: np.ndarray  # (agents, roles): the action last played, or -1
    committed_action: np.ndarray  # (agents, roles), or -1 for a free agent. Empty if all are
    users: np.ndarray  # (roles, actions): how often each is in `used`. Empty unless it is needed
    offsets: np.ndarray
    neighbours: np.ndarray  # empty if the network is complete
    weights: np.ndarray | None  # beside `neighbours`, where the gist counts them by weight
    payoffs: np.ndarray  # [role, my action, yours]. Empty for +1 on a match, and -1 otherwise
    equilibria: np.ndarray  # [initiator's action, partner's]. Empty with the payoffs
    counters: np.ndarray  # the counts that are named above, for this unit of time
    failures: np.ndarray | None  # for relinking: rows of (initiator, partner)
    efficacy: np.ndarray  # one number, for the last whole unit


@inner
def meet(
    state: MeetingState, i: int, j: int, a: int, b: int
) -> tuple[np.float32, np.float32, bool]:
    """Initiator i chose a, and its partner j chose b. Returns both rewards, and if it went well."""
    role, a, b = index(state.used.shape[1] - 1), index(a), index(b)
    if len(state.committed_action) | len(state.users):  # one test spares most runs four
        a, b = _carried_out(state, i, index(0), a), _carried_out(state, j, role, b)
    state.used[i, 0], state.used[j, role] = a, b
    state.partner_action[i], state.partner_action[j] = b, a
    _note_if_failed(state, state.failures, i, j, a, b)
    if len(state.payoffs):
        return state.payoffs[0, a, b], state.payoffs[1, b, a], state.equilibria[a, b]
    reward = np.float32(2 * (a == b) - 1)
    return reward, reward, a == b


@inner
def _note_if_failed(
    state: MeetingState, failures: np.ndarray | None, i: int, j: int, a: int, b: int
) -> None:
    if failures is None:
        return
    if not (state.equilibria[a, b] if len(state.payoffs) else a == b):
        row = state.counters[FAILURES]
        failures[row, 0], failures[row, 1], state.counters[FAILURES] = i, j, row + 1


@inner
def _carried_out(state: MeetingState, i: int, role: int, action: int) -> int:
    """Return what the game plays for agent i, and count that among the `users`."""
    if len(state.committed_action) and state.committed_action[i, role] >= 0:
        action = index(state.committed_action[i, role])
    if len(state.users):
        if state.used[i, role] >= 0:
            state.users[role, state.used[i, role]] -= 1
        state.users[role, action] += 1
    return action


@inner
def end_step(state: MeetingState, plays: int, successes: int) -> bool:
    """Count a step, and the meetings in it that went well. Returns whether it ended a unit."""
    counters = state.counters
    counters[SUCCESSES] += successes
    counters[PLAYS] += plays
    counters[PLAYS_LEFT] -= plays
    if counters[PLAYS_LEFT] > 0:
        return False
    state.efficacy[0] = 2 * counters[SUCCESSES] / counters[PLAYS]
    counters[LAST_FAILURES] = counters[FAILURES]
    counters[SUCCESSES] = counters[PLAYS] = counters[FAILURES] = 0
    counters[PLAYS_LEFT] = (counters[PLAYS_LEFT] - 1) % counters[UNIT_PLAYS] + 1
    return True


@inner
def give_roles(state: MeetingState, players: np.ndarray) -> None:
    for k in range(len(players) if state.used.shape[1] > 1 else 0):
        state.concept[index(players[k])] = k % 2


@inner
def share_out(state: MeetingState, i: int, role: int, gist: np.ndarray) -> None:
    """Agent i's gist. A neighbour that is yet to play this role counts for all actions alike."""
    _share_out(state, state.weights, i, role, gist)


@inner
def _share_out(
    state: MeetingState, weights: np.ndarray | None, i: int, role: int, gist: np.ndarray
) -> None:
    """The compiler drops a branch on None only for an argument."""
    edges = slice(state.offsets[i], state.offsets[i + 1])
    if weights is not None:
        share_by_weight(state.neighbours[edges], weights[edges], state.used, role, gist)
    elif len(state.users):  # the network is complete
        degree = unknown = edges.stop - edges.start
        for action in range(len(gist)):
            others = state.users[role, action] - (state.used[i, role] == action)
            gist[action], unknown = others, unknown - others
        counts_to_shares(gist, unknown, degree)
    else:
        share_by_count(state.neighbours[edges], state.used, role, gist)
