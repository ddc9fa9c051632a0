"""Reads a run after each unit of time, and hands the readings to its trackers in blocks."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from conv_agents.measurement.counting import fill_shares
from conv_agents.measurement.moments import Goal, Moments
from conv_agents.measurement.plays import Plays
from conv_agents.protocol.answers import Policies
from conv_agents.protocol.learner import NO_CONVENTION
from conv_envs.engine.world import World
from conv_envs.game import metrics
from conv_envs.game.metrics import Leader, unique_row_ids
from conv_envs.game.spec import GameSpec
from conv_envs.validation import InputError

Adoption = Literal["actions", "policy"]
Measure = Literal["actions", "policy", "spoken"]
Ask = Callable[[], Policies]

MOST_UNITS, MOST_CHOICES = 4096, 2**19  # in a block, whose choices should stay in the caches
LONGER = 8  # times, if a block has choices only at its looks


class Terms(NamedTuple):
    """What makes a convention in a run, and for how long one is awaited."""

    measured_on: Measure
    limit: int
    hold: int
    threshold: float


def measure_for(game: GameSpec, adoption: Adoption | None) -> Measure:
    """Return what adoption is measured on in a game, given the user's wish or None."""
    if adoption is not None and adoption not in game.measures:
        raise InputError(
            f"adoption should be {' or '.join(map(repr, game.measures))} "
            f"in the {game.name} game (got {adoption!r})"
        )
    return adoption or game.measures[0]


class Measurement:
    """Reads who holds which choice in a world. Choices are in the game's numbering.

    Args:
        world: the game, as `env.core`.
        terms: those of the run.
        ask: gives the agents' policies in their own numbering, where they can be known.

    Attributes:
        units: how many units of time have been read.
        first_time: the time of the first.
        plays: is told of every round, by whoever plays it.
        leader: that of the last.
        policies: those of the last, and `earlier_policies` of the one before, if they are measured.
    """

    def __init__(self, world: World, terms: Terms, ask: Ask | None) -> None:
        self.world, self.terms, self.ask = world, terms, ask
        self.measures_policies = terms.measured_on == "policy"
        # Time counts the units played before whatever is measured: an action is chosen before its
        # own step, and a policy, a lexicon or the last of several rounds is read after it.
        self.first_time = int(terms.measured_on != "actions" or not world.unit_is_one_round)
        self.units, self.leader = 0, Leader((), 0.0)
        self.plays = Plays()
        self.policies: Policies | None = None
        self.earlier_policies: Policies | None = None
        self.game_metrics: dict[str, float] = {}
        self.keeps_choices = self.keeps_held = False  # the trackers say
        self.n_shares = 0  # how many actions' shares a tracker wants
        self.ask_held: Ask | None = None  # gives `Moments.held`, unless that is what is measured
        self.look_stride = 0  # the units between two `looks`, while a tracker wants them
        self._looks: Iterator[np.ndarray] | None = None  # of the last block, if a driver took them
        self._final: tuple[int, np.ndarray] | None = None
        self._begin_block()

    @property
    def next_time(self) -> int:
        """The time of the next unit to be read."""
        return self.units + self.first_time

    @property
    def room(self) -> int:
        """How many more units the block can take."""
        entries = self.world.n_agents * self.world.n_concepts
        units = MOST_CHOICES // entries * (1 if self.keeps_choices or self.keeps_held else LONGER)
        return min(MOST_UNITS, max(units, 1)) - len(self._leaders)

    @property
    def units_to_look(self) -> int:
        """How many units a block may have, if its driver leaves the looks to be taken after it."""
        return self.look_stride - self.units % self.look_stride if self.look_stride else MOST_UNITS

    def looks(self, before: int) -> Iterator[tuple[int, Leader]]:
        """Yield the number of each look in the last block, and the policies' leader at it.

        Look k comes after k strides, and those from so many units on are left out.
        """
        if not (stride := self.look_stride):
            return
        if self._looks is None:
            if self.units % stride == 0 and self.units < before:
                yield self.units // stride, self.leader_of(self.ask_policies())
            return
        first = (self._block_began // stride) + 1
        for look, rows in zip(range(first, (before - 1) // stride + 1), self._looks, strict=False):
            yield look, self.leader_of(Policies(rows))

    def read_unit(self) -> None:
        """Add the unit of time that has just ended to the block."""
        world, policies = self.world, None
        if self.measures_policies:
            self.earlier_policies = self.policies
            self.policies = policies = self.ask_policies()
        self.leader = world.leader() if policies is None else self.leader_of(policies)
        self._leaders.append(self.leader)
        self._efficacy.append(world.efficacy())
        self._reward.append(self.plays.end_unit(world))
        self.read_game_metrics()
        if "specificity" in self.game_metrics:
            self._specificity.append(self.game_metrics["specificity"])
        if self.keeps_choices or (self.keeps_held and policies is not None):
            self._choices.append(world.counted_conventions() if policies is None else policies.rows)
        if self.n_shares and not (policies and policies.are_meanings):
            self._read_shares(world.counted_conventions() if policies is None else policies.rows)
        if self.keeps_held and policies is None:
            held = self.ask_held().for_game(world.labels).rows if self.ask_held else None
            self._held.append(world.conventions() if held is None else held)
        self.units += 1

    def _read_shares(self, rows: np.ndarray) -> None:
        self._shares.append(shares := np.empty(self.n_shares))
        fill_shares(np.ascontiguousarray(rows, np.int32), self.world.measured, shares)

    def read_game_metrics(self) -> None:
        """Read the game's own figures, for the latest leader."""
        self.game_metrics = self.world.rules.metrics(self.in_words(self.leader).convention)
        if self.policies is not None and self.policies.are_meanings:
            own = metrics.specificity_of_meanings(self.leader.convention, self.world.n_concepts)
            self.game_metrics = self.game_metrics | {"specificity": own}

    def meets(self, goals: list[Goal]) -> bool:
        """Return whether the latest unit meets any of these goals."""
        for goal in goals:
            if self.leader.adoption >= goal.adoption:
                leader = self.leader if goal.convention is None else self.in_words(self.leader)
                if goal.is_met(leader):
                    return True
        return False

    def take_block(self) -> Moments:
        """Return the units that were read since the last block."""
        leaders, adoption, barred = zip(*self._leaders, strict=True)
        self._looks = None
        choices = _stacked(self._choices) if self._choices else None
        moments = Moments(
            self.next_time - len(adoption),
            np.array(adoption, float),
            np.array(self._efficacy),
            np.array(leaders, np.int32),
            np.array(barred),
            np.array(self._specificity) if self._specificity else None,
            choices,
            _stacked(self._held) if self._held else choices,
            _stacked(self._shares) if self._shares else None,
            np.array(self._reward),
        )
        self._begin_block()
        return moments

    def add_block(
        self,
        looks: Iterator[np.ndarray],
        adoption: np.ndarray,
        efficacy: np.ndarray,
        conventions: np.ndarray,
        policies: np.ndarray,
        used: np.ndarray,
        shares: np.ndarray,
        reward: np.ndarray,
    ) -> Moments:
        """Return units that were read in compiled code. `policies` and `used` may have fewer."""
        self._looks, self._block_began = looks, self.units
        rules, specificity = self.world.rules, None
        firsts = unique_row_ids(conventions + 1)  # each distinct leader is judged once
        leaders = {k: tuple(conventions[k].tolist()) for k in np.flatnonzero(np.bincount(firsts))}
        barred, figures = np.zeros(len(firsts), bool), np.zeros(len(firsts))
        for k, convention in leaders.items():
            is_partial = self.measures_policies and NO_CONVENTION in convention
            barred[k] = not is_partial and rules.bars(convention)
            if "specificity" in self.world.game.metrics:
                figures[k], specificity = rules.metrics(convention)["specificity"], figures
        if self.measures_policies:
            self.earlier_policies = Policies(policies[-2]) if len(policies) > 1 else self.policies
            self.policies = Policies(policies[-1])
        self.leader = Leader(leaders[firsts[-1]], adoption.item(-1), barred.item(firsts[-1]))
        time, self.units = self.next_time, self.units + len(adoption)
        self.read_game_metrics()
        of_all_units = [x if len(x) == len(adoption) else None for x in (policies, used)]
        choices = of_all_units[0 if self.measures_policies else 1]
        held = of_all_units[0 if len(policies) else 1]
        specificity = None if specificity is None else specificity[firsts]
        leading = adoption, efficacy, conventions, barred[firsts], specificity
        return Moments(time, *leading, choices, held, shares if self.n_shares else None, reward)

    def ask_policies(self) -> Policies:
        """Return what the agents hold now."""
        assert self.ask is not None
        return self.ask().for_game(self.world.labels)

    def leader_of(self, policies: Policies) -> Leader:
        """Return the commonest of these policies among the measured agents."""
        leader = metrics.leader(policies.rows, self.world.measured)
        # A word has one meaning, so such a lexicon has no homonym.
        if policies.are_meanings or NO_CONVENTION in leader.convention:
            return leader
        return self.world.judged(leader)

    def in_words(self, leader: Leader, policies: Policies | None = None) -> Leader:
        """Return a leader of these policies, or of the measured ones, with a word for each concept.

        That is -1 where a lexicon of meanings has no word for a concept, or more than one.
        """
        if (policies := policies or self.policies) is None or not policies.are_meanings:
            return leader
        meanings, concepts = leader.convention, range(self.world.n_concepts)
        words = tuple(meanings.index(s) if meanings.count(s) == 1 else -1 for s in concepts)
        return leader._replace(convention=words)

    def led_by(self, choice: tuple[int, ...], moments: Moments) -> np.ndarray:
        """Mark the units in which this choice led, and was allowed. It has a word a concept."""
        if self.policies is not None and self.policies.are_meanings:
            return np.array([self.in_words(x).convention == choice for _, x in moments.leaders()])
        return (moments.conventions == choice).all(axis=1) & ~moments.barred

    def final_choices(self) -> np.ndarray:
        """Return each agent's choice as the run stands: its policy, where that can be known."""
        if self.policies is not None:
            return self.policies.rows
        if self._final is None or self._final[0] != self.units:
            rows = self.world.conventions() if self.ask is None else self.ask_policies().rows
            self._final = self.units, rows
        return self._final[1]

    def _begin_block(self) -> None:
        self._leaders: list[Leader] = []
        self._efficacy: list[float] = []
        self._reward: list[float] = []
        self._specificity: list[float] = []
        self._choices: list[np.ndarray] = []
        self._held: list[np.ndarray] = []
        self._shares: list[np.ndarray] = []


def _stacked(rows: list[np.ndarray]) -> np.ndarray:
    return rows[0][None] if len(rows) == 1 else np.array(rows)
