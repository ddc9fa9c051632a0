"""Adoption, specificity, local conventions, and when a convention counts as formed."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from conv_envs.jit import index, kernel
from conv_envs.network import Network

THRESHOLD = 0.9  # the adoption at which a convention has formed
GUESSES = 6
_UNDECIDED, _UNMEASURED = -1, -2  # in place of a kind
_ROUNDING = 1e-9  # so that a mean of exactly the threshold reaches it


class Leader(NamedTuple):
    """The commonest choice, and the share of the measured agents that hold it."""

    convention: tuple[int, ...]
    adoption: float
    barred: bool = False  # the game's rules forbid it, so it is no convention however common

    def reaches(self, threshold: float) -> bool:
        return self.adoption >= threshold and not self.barred


def leader(lexicons: np.ndarray, measured: np.ndarray) -> Leader:
    """The commonest row of `lexicons` (agents, entries) among the agents marked in `measured`.

    An agent with -1 in its row holds no convention.
    """
    holder, adoption = commonest(_kinds(lexicons), measured)
    row = lexicons[holder].tolist() if adoption else [-1] * lexicons.shape[1]
    return Leader(tuple(row), adoption)


def _kinds(lexicons: np.ndarray) -> np.ndarray:
    """For each agent a number below that of the agents, the same for the same row; or -1."""
    if lexicons.shape[1] == 1 and _largest(actions := lexicons.ravel()) < len(actions):
        return actions
    kind = unique_row_ids(lexicons)
    if lexicons.min() < 0:
        kind[(lexicons < 0).any(axis=1)] = _UNDECIDED
    return kind


@kernel(checked=False)
def _largest(numbers: np.ndarray) -> int:
    largest = numbers[0]
    for i in range(len(numbers)):
        largest = max(largest, numbers[i])
    return largest


def commonest(kind: np.ndarray, measured: np.ndarray) -> tuple[int, float]:
    """An agent of the commonest kind, and its share. A tie goes by the agents' order.

    A kind is a number from 0, below that of the agents, or else negative for none.
    """
    if len(kind) != len(measured):
        raise IndexError("conventions should have a row for each agent")
    holder, share = _guessed_majority(kind[:GUESSES], kind, measured)
    return (holder, share) if share else _tallied(kind, measured, np.zeros(len(kind) + 1, np.int32))


@kernel(checked=False)
def _guessed_majority(guesses: np.ndarray, kind: np.ndarray, measured: np.ndarray) -> tuple:
    """The share is 0 unless a guess has a majority. This is many times quicker than a tally."""
    for guess in range(len(guesses)):
        guessed, most, total = guesses[guess], 0, 0
        if guess and guessed == guesses[0]:
            continue
        for i in range(len(kind)):
            most, total = most + ((kind[i] == guessed) & measured[i]), total + measured[i]
        if 2 * most > total and guessed >= 0:
            return guess, most / total
    return 0, 0.0


@kernel(checked=False)
def _tallied(kind: np.ndarray, measured: np.ndarray, tally: np.ndarray) -> tuple[int, float]:
    best = most = total = 0
    for i in range(len(kind)):
        tally[index(kind[i] + 1 if kind[i] >= 0 else 0)] += measured[i]
        total += measured[i]
    for i in range(len(kind)):
        if kind[i] >= 0 and tally[index(kind[i] + 1)] > most:
            best, most = i, tally[index(kind[i] + 1)]
    return best, most / total


def unique_row_ids(lexicons: np.ndarray) -> np.ndarray:
    """For each agent, the first agent with the very same row. Exact for rows of any size."""
    kind = np.empty(len(lexicons), np.int32)
    _look_up_rows(lexicons, np.full(2 << len(kind).bit_length(), -1, np.int32), kind)
    return kind


@kernel
def _look_up_rows(lexicons: np.ndarray, slots: np.ndarray, kind: np.ndarray) -> None:
    """`slots` is a hash table of agents."""
    (n_agents, n_entries), n_slots = lexicons.shape, len(slots)
    for i in range(n_agents):
        code = 0
        for entry in range(n_entries):
            code = (code + lexicons[i, entry] + 1) * 0x5851F42D4C957F2D
        slot = (code >> 32) & (n_slots - 1)
        while slots[slot] >= 0:
            differences = 0
            for entry in range(n_entries):
                differences |= lexicons[i, entry] ^ lexicons[slots[slot], entry]
            if not differences:
                break
            slot = (slot + 1) & (n_slots - 1)
        if slots[slot] < 0:
            slots[slot] = i
        kind[i] = slots[slot]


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
    kind = np.where(measured, _kinds(lexicons), np.int32(_UNMEASURED))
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


@kernel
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


class Crossing:
    """Finds the first time that adoption reached a threshold and stayed.

    A time counts if the same convention leads all through the next `hold` units, and is at the
    threshold both at their end and on average over them. Without that, a population that swings in
    step would pass, and so would two lucky spikes.
    """

    def __init__(self, threshold: float, hold: int, limit: float = np.inf) -> None:
        self.time: int | None = None
        self._threshold, self._hold, self._limit = threshold, hold, limit
        self._convention: tuple[int, ...] = ()
        self._surplus = 0.0  # adoption less the threshold, summed since the leader took the lead
        self._candidates: deque[tuple[int, float]] = deque()  # a time, and the surplus up to it

    @property
    def pending(self) -> bool:
        """Whether a crossing is waiting out its hold."""
        return self.time is None and bool(self._candidates)

    @property
    def next_verdict(self) -> int:
        """When the first hold ends, while one is `pending`."""
        return self._candidates[0][0] + self._hold

    def update(self, time: int, leader: Leader) -> None:
        """Call once for each unit of time, in order."""
        if self.time is not None:
            return
        if leader.convention != self._convention:
            self._convention, self._surplus = leader.convention, 0.0
            self._candidates.clear()
        self._surplus += leader.adoption - self._threshold
        reached = leader.reaches(self._threshold)
        if reached and time <= self._limit:
            self._candidates.append((time, self._surplus))
        if self._candidates and self.next_verdict == time:
            crossed, surplus_then = self._candidates.popleft()
            if reached and self._surplus - surplus_then >= -_ROUNDING:
                self.time = crossed
