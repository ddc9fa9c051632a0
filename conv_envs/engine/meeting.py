"""One meeting, in compiled code.

`MeetingRules` plays a step at a time with these, and the training loop many steps in one call.
"""

from typing import NamedTuple

import numpy as np

from conv_envs.engine.gists import counts_to_shares, share_by_count, share_by_weight
from conv_envs.jit import index
from conv_envs.jit.compiler import inner

SUCCESSES, PLAYS, PLAYS_LEFT, FAILURES, LAST_FAILURES = range(5)


class Venue(NamedTuple):
    """The state of a game of meetings. The first two are as in an `Observation`."""

    concept: np.ndarray
    partner_action: np.ndarray
    used: np.ndarray  # (agents, roles): the action last played, or -1
    insisted: np.ndarray  # (agents, roles): a committed agent's choice, or -1. Empty if none is
    users: np.ndarray  # (roles, actions): how often each is in `used`. Empty unless it is needed
    offsets: np.ndarray
    neighbours: np.ndarray  # empty if the network is complete
    weights: np.ndarray | None  # beside `neighbours`, where the gist counts them by weight
    payoffs: np.ndarray  # [role, my action, yours]. Empty for +1 on a match, and -1 otherwise
    equilibria: np.ndarray  # [initiator's action, partner's]. Empty with the payoffs
    tally: np.ndarray  # successes, plays, plays left and failures in this unit; the last's failures
    failures: np.ndarray | None  # for relinking: rows of (initiator, partner)
    efficacy: np.ndarray  # one number, for the last whole unit


@inner
def meet(venue: Venue, i: int, j: int, a: int, b: int) -> tuple[np.float32, np.float32, bool]:
    """Initiator i chose a, and its partner j chose b. Returns both rewards, and if it went well."""
    a, b = _carried_out(venue, i, 0, a), _carried_out(venue, j, venue.used.shape[1] - 1, b)
    venue.partner_action[i], venue.partner_action[j] = b, a
    _note_if_failed(venue, venue.failures, i, j, a, b)
    if len(venue.payoffs):
        return venue.payoffs[0, a, b], venue.payoffs[1, b, a], venue.equilibria[a, b]
    reward = np.float32(2 * (a == b) - 1)
    return reward, reward, a == b


@inner
def _note_if_failed(
    venue: Venue, failures: np.ndarray | None, i: int, j: int, a: int, b: int
) -> None:
    if failures is None:
        return
    if not (venue.equilibria[a, b] if len(venue.payoffs) else a == b):
        row = venue.tally[FAILURES]
        failures[row, 0], failures[row, 1], venue.tally[FAILURES] = i, j, row + 1


@inner
def _carried_out(venue: Venue, i: int, role: int, action: int) -> int:
    role, action = index(role), index(action)
    if len(venue.insisted) and venue.insisted[i, role] >= 0:
        action = index(venue.insisted[i, role])
    if len(venue.users):
        if venue.used[i, role] >= 0:
            venue.users[role, venue.used[i, role]] -= 1
        venue.users[role, action] += 1
    venue.used[i, role] = action
    return action


@inner
def end_step(venue: Venue, plays: int, successes: int) -> bool:
    """Count a step, and the meetings in it that went well. Returns whether it ended a unit."""
    tally = venue.tally
    tally[SUCCESSES] += successes
    tally[PLAYS] += plays
    tally[PLAYS_LEFT] -= plays
    if tally[PLAYS_LEFT] > 0:
        return False
    venue.efficacy[0] = 2 * tally[SUCCESSES] / tally[PLAYS]
    tally[LAST_FAILURES] = tally[FAILURES]
    tally[SUCCESSES] = tally[PLAYS] = tally[FAILURES] = 0
    tally[PLAYS_LEFT] += len(venue.used)
    return True


@inner
def give_roles(venue: Venue, players: np.ndarray) -> None:
    for k in range(len(players) if venue.used.shape[1] > 1 else 0):
        venue.concept[index(players[k])] = k % 2


@inner
def share_out(venue: Venue, i: int, role: int, gist: np.ndarray) -> None:
    """Agent i's gist. A neighbour that is yet to play this role counts for all actions alike."""
    _share_out(venue, venue.weights, i, role, gist)


@inner
def _share_out(
    venue: Venue, weights: np.ndarray | None, i: int, role: int, gist: np.ndarray
) -> None:
    """The compiler drops a branch on None only for an argument."""
    edges = slice(venue.offsets[i], venue.offsets[i + 1])
    if weights is not None:
        share_by_weight(venue.neighbours[edges], weights[edges], venue.used, role, gist)
    elif len(venue.users):  # the network is complete
        degree = unknown = edges.stop - edges.start
        for action in range(len(gist)):
            others = venue.users[role, action] - (venue.used[i, role] == action)
            gist[action], unknown = others, unknown - others
        counts_to_shares(gist, unknown, degree)
    else:
        share_by_count(venue.neighbours[edges], venue.used, role, gist)
