"""Measures a run once in each unit of time, and knows when it is decided."""

from array import array
from typing import NamedTuple

import numpy as np

from conv_agents.result import History, Result
from conv_envs import metrics
from conv_envs.core import Game
from conv_envs.metrics import Crossing

EFFICACY_WINDOW = 20


class Moment(NamedTuple):
    """A run after one more unit of time. `lexicons` is what was measured; None means actions."""

    time: int
    adoption: float
    efficacy: float
    lexicons: np.ndarray | None


class Measurement:
    """The history and crossings of one run of `core`, from its reset."""

    def __init__(self, core: Game, limit: int, hold: int) -> None:
        self._core, self._limit = core, limit
        self._is_lexicon = core.settings.game == "lexicon"
        # Time counts the steps before this one, but the episodes up to and including this one.
        self._first_time = int(self._is_lexicon)
        last_time = limit - 1 + self._first_time
        self._t80, self._t90, self._takeover = (
            Crossing(threshold, hold, last_time) for threshold in (0.8, 0.9, 0.9)
        )
        self._adoption, self._efficacy, self._specificity = array("d"), array("d"), array("d")
        self._lexicons: np.ndarray | None = None
        self._are_meanings = False

    def record(self, lexicons: np.ndarray | None = None, are_meanings: bool = False) -> Moment:
        """Measure `lexicons`, (agents, concepts) or if `are_meanings` (agents, words).

        With None, measure what the game saw: the actions played, or the lexicons spoken.
        """
        core, time = self._core, len(self._adoption) + self._first_time
        leader = core.leader() if lexicons is None else metrics.leader(lexicons, core.measured)
        convention, adoption = leader
        efficacy = core.efficacy()
        self._lexicons, self._are_meanings, self._leader = lexicons, are_meanings, convention
        self._adoption.append(adoption)
        self._efficacy.append(efficacy)
        if are_meanings:
            self._specificity.append(metrics.specificity_of_meanings(convention, core.n_concepts))
        elif self._is_lexicon:
            self._specificity.append(metrics.specificity_of_words(convention))
        self._t80.update(time, convention, adoption)
        self._t90.update(time, convention, adoption)
        since = core.commitment.since
        if since is not None and time >= since + self._first_time:
            theirs = self._words() == core.commitment.choice
            self._takeover.update(time, convention, adoption if theirs else 0.0)
        return Moment(time, adoption, efficacy, lexicons)

    def is_over(self, play_on: bool) -> bool:
        """At the end of the hold, or at the limit once no crossing is waiting out its hold."""
        if len(self._adoption) >= self._limit:
            return not (self._t80.pending or self._t90.pending or self._takeover.pending)
        if play_on or self._t90.time is None:
            return False
        return self._takeover.time is not None or len(self._core.commitment.agents) == 0

    def _words(self) -> tuple[int, ...]:
        """The leader's word for each concept; -1 where it has none, or more than one."""
        leader = self._leader
        if not self._are_meanings:
            return leader
        concepts = range(self._core.n_concepts)
        return tuple(leader.index(s) if leader.count(s) == 1 else -1 for s in concepts)

    def result(
        self, seconds: float, learned: dict[str, float], policy: np.ndarray | None = None
    ) -> Result:
        """Local conventions are those of `policy`, or else of what was last measured."""
        core, units = self._core, len(self._adoption)
        since, takeover = core.commitment.since, self._takeover.time
        lexicons = self._lexicons if policy is None else policy
        lexicons = core.conventions() if lexicons is None else lexicons
        return Result(
            game=core.settings.game,
            observed=core.settings.observe,
            limit=min(self._limit, units) if self._t90.time is None else self._limit,
            t80=self._t80.time,
            t90=self._t90.time,
            adoption=self._adoption[-1],
            efficacy=float(np.mean(self._efficacy[-EFFICACY_WINDOW:])),
            specificity=self._specificity[-1] if self._is_lexicon else None,
            convention=self._words(),
            measured_agents=int(core.measured.sum()),
            local=metrics.local_conventions(core.network, lexicons, core.measured),
            committed_at=since,
            t_takeover=None if takeover is None or since is None else takeover - since,
            plays=core.n_agents * core.round,
            seconds=seconds,
            history=History(
                time=np.arange(units) + self._first_time,
                adoption=np.array(self._adoption),
                efficacy=np.array(self._efficacy),
                specificity=np.array(self._specificity) if self._is_lexicon else None,
            ),
            learned=learned,
        )
