"""Adoption, specificity, local conventions, and when a convention counts as formed."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from conv_envs.jit import index, kernel
from conv_envs.jit.compiler import inner
from conv_envs.network import Network

THRESHOLD = 0.9  # the adoption at which a convention has formed
GUESSES = 6
_UNDECIDED, _UNMEASURED = -1, -2  # in place of a kind


class Leader(NamedTuple):
    """The commonest choice, and the share of the measured agents that hold it."""

    convention: tuple[int, ...]
    adoption: float
    barred: bool = False  # the game's rules forbid it, so it is no convention however common

    def reaches(self, threshold: float) -> bool:
        """Return whether it can be a convention, and has at least this adoption."""
        return self.adoption >= threshold and not self.barred


def measured_in(network: Network, measure: str) -> np.ndarray:
    """Mark the agents among whom adoption is measured, as the setting `measure` asks.

    "auto" leaves out only fragments. It takes the largest component where that has two thirds of
    the agents that have a neighbour, and otherwise all of those. Each of several worlds is judged
    by itself.
    """
    if measure == "all":
        return np.ones(network.n_agents, bool)
    largest = network.largest_component()
    if measure == "largest" or largest.all():
        return largest
    largest, linked = np.reshape([largest, network.degree > 0], (2, network.n_worlds, -1))
    is_most = 3 * largest.sum(axis=1) >= 2 * linked.sum(axis=1)
    return np.where(is_most[:, None], largest, linked).ravel()


def leader(lexicons: np.ndarray, measured: np.ndarray) -> Leader:
    """Return the commonest row of `lexicons` (agents, entries) among the `measured` agents.

    An agent with -1 in its row holds no convention.
    """
    if len(lexicons) != len(measured):
        raise IndexError("conventions should have a row for each agent")
    rows = np.ascontiguousarray(lexicons, np.int32)
    holder, adoption = _commonest_kind(_kinds_of(rows), measured, np.empty(len(rows) + 1, np.int32))
    return Leader(tuple(rows[holder].tolist() if adoption else [-1] * rows.shape[1]), adoption)


def room_to_count(n_agents: int) -> np.ndarray:
    """Return the working memory that `commonest_row` needs."""
    return np.empty(n_agents + (2 << n_agents.bit_length()), np.int32)


@inner
def commonest_row(rows: np.ndarray, measured: np.ndarray, room: np.ndarray) -> tuple[int, float]:
    """Return an agent with the row that `leader` finds, and its share, in compiled code."""
    kind, slots = room[: len(rows)], room[len(rows) :]
    if rows.shape[1] == 1:
        holder, share = _commonest_kind(rows, measured, slots)
        if holder >= 0:
            return holder, share
    _look_up_rows(rows, slots, kind)
    return _commonest_kind(kind, measured, slots)


def _kinds_of(rows: np.ndarray) -> np.ndarray:
    """Return a number for each agent, below their count, that is equal where the rows are."""
    are_kinds = rows.shape[1] == 1 and rows.item(rows.argmax()) < len(rows)
    return rows[:, 0] if are_kinds else unique_row_ids(rows)


@kernel(checked=False, allocates=False)
def _commonest_kind(kinds: Any, measured: np.ndarray, counts: np.ndarray) -> tuple[int, float]:
    """Return the first agent of the commonest kind, and its share. Negative kinds don't count.

    The agent is -1 if `counts` has no room for some kind.
    """
    kind = kinds.flat
    for guess in range(GUESSES):  # a majority is quicker to confirm than to find
        if guess < len(measured) and kind[guess] >= 0 and not (guess and kind[guess] == kind[0]):
            guessed, most, total = kind[guess], np.int32(0), np.int32(0)
            for i in range(len(measured)):
                most = np.int32(most + ((kind[i] == guessed) & measured[i]))
                total = np.int32(total + measured[i])
            if 2 * most > total:
                return guess, most / total
    return _tallied(kind, measured, counts)


@inner
def _tallied(kind: np.flatiter, measured: np.ndarray, counts: np.ndarray) -> tuple[int, float]:
    n_kinds, most, total = np.int64(0), np.int32(0), 0
    for i in range(len(measured)):
        n_kinds = kind[i] + 1 if kind[i] >= n_kinds else n_kinds
    if n_kinds >= len(counts):
        return -1, 0.0
    for place in range(n_kinds + 1):
        counts[place] = 0
    for i in range(len(measured)):
        counts[index(kind[i] if kind[i] >= 0 else n_kinds)] += measured[i]
        total += measured[i]
    for place in range(n_kinds):
        most = counts[place] if counts[place] > most else most
    for i in range(len(measured)):
        if kind[i] >= 0 and counts[index(kind[i])] == most:
            return i, most / total
    return 0, 0.0


def unique_row_ids(lexicons: np.ndarray) -> np.ndarray:
    """Return for each agent the first agent with the very same row, or -1 if its row has a -1."""
    kind = np.empty(len(lexicons), np.int32)
    slots = np.empty(2 << len(kind).bit_length(), np.int32)
    _look_up_rows(np.ascontiguousarray(lexicons, np.int32), slots, kind)
    return kind


@kernel(checked=False, allocates=False)
def _look_up_rows(lexicons: np.ndarray, slots: np.ndarray, kind: np.ndarray) -> None:
    """Fill in `kind` as `unique_row_ids` gives it. `slots` is room for a hash table of agents."""
    (n_agents, n_entries), n_slots = lexicons.shape, len(slots)
    for slot in range(n_slots):
        slots[slot] = -1
    for i in range(n_agents):
        code = lowest = 0
        for entry in range(n_entries):
            code = (code + lexicons[i, entry] + 1) * 0x5851F42D4C957F2D
            lowest = min(lowest, lexicons[i, entry])
        slot = (code >> 32) & (n_slots - 1)
        while slots[slot] >= 0:
            differences = 0
            for entry in range(n_entries):
                differences |= lexicons[i, entry] ^ lexicons[index(slots[slot]), entry]
            if not differences:
                break
            slot = (slot + 1) & (n_slots - 1)
        if slots[slot] < 0:
            slots[slot] = i
        kind[i] = slots[slot] if lowest == 0 else _UNDECIDED


def specificity_of_meanings(meanings: tuple[int, ...], n_concepts: int) -> float:
    """Equation 1, for a lexicon that gives each word's concept."""
    words_per_concept = np.bincount(meanings)
    return float((1 / words_per_concept[words_per_concept > 0]).sum() / n_concepts)


def specificity_of_words(words: tuple[int, ...]) -> float:
    """Distinct words / concepts. With one word a concept, equation 1 would hide homonyms."""
    return len(set(words)) / len(words)


@dataclass(frozen=True)
class LocalConventions:
    """How a population is divided. Committed agents are left out."""

    agreement: float  # share of edges whose ends hold the same convention
    groups: int  # connected groups that each hold one convention
    largest: tuple[int, ...]  # sizes of the ten largest groups


def local_conventions(
    network: Network, lexicons: np.ndarray, measured: np.ndarray
) -> LocalConventions:
    """Agreement and groups among the agents marked in `measured`.

    An agent that holds no convention agrees with nobody, and is in no group.
    """
    kind = np.where(measured, _kinds_of(np.asarray(lexicons, np.int32)), np.int32(_UNMEASURED))
    if network.is_complete:
        sizes, total = np.bincount(kind[kind >= 0]), int(measured.sum())
        agreeing, edges = int(sizes @ (sizes - 1)), total * (total - 1)
    else:
        group, sizes = network.groups(kind), np.zeros(len(kind), np.int32)
        agreeing, edges = _divisions(network.offsets, network.neighbours, kind, group, sizes)
    sizes = sizes[sizes > 0]
    sizes.sort()
    # Without an edge between measured agents, nobody disagrees.
    return LocalConventions(
        agreeing / edges if edges else 1.0, len(sizes), tuple(sizes[:-11:-1].tolist())
    )


@kernel(allocates=False)
def _divisions(
    offsets: np.ndarray,
    neighbours: np.ndarray,
    kind: np.ndarray,
    group: np.ndarray,
    sizes: np.ndarray,
) -> tuple[int, int]:
    """Among the measured agents, add up the groups, the edges that agree, and all edges."""
    agreeing = edges = 0
    for i in range(len(kind)):
        if kind[i] != _UNMEASURED:
            sizes[group[i]] += kind[i] >= 0
            for j in neighbours[offsets[i] : offsets[i + 1]]:
                edges += kind[j] != _UNMEASURED
                agreeing += (kind[j] == kind[i]) & (kind[i] >= 0)
    return agreeing, edges
