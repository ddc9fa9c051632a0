"""Did the agents agree before any play, so that nothing emerged?"""

from typing import Any, NamedTuple

import numpy as np

from conv_agents.measurement.crossing import CrossingTracker
from conv_agents.measurement.measurement import Measurement
from conv_agents.measurement.moments import Moments
from conv_agents.measurement.tracker import BlockTracker
from conv_agents.protocol.answers import Policies
from conv_envs.engine.labels import Labels
from conv_envs.game.metrics import Leader

# A policy with ties is a random draw, and a few agents' draws may agree by luck, but not so often.
DRAWS_AT_START = 10
FEWEST_PLAYERS = 16  # fewer could agree by luck, so the actions of idle agents then count too


class FirstRound(NamedTuple):
    """The very first actions, which stand in for policies that can't be known before play."""

    concepts: np.ndarray
    actions: Any  # in the agents' own numbering
    labels: Labels
    acting: np.ndarray  # marks the agents whose action counts


class StartAgreementTracker(BlockTracker):
    """Finds whether the agents began with a convention. Such a run has no times.

    Attributes:
        policies: those before any play, if they can be known, until the first update.
        leader: the convention that those agreed on, with a word for each concept, if they did.
        before_play: whether agreement was seen before any play, or in the actions chosen then.
    """

    def __init__(self, crossing: CrossingTracker, first_round: FirstRound | None) -> None:
        self._crossing, self._first_round = crossing, first_round

    def begin(self, measurement: Measurement) -> None:
        super().begin(measurement)
        self.policies: Policies | None = None
        self.leader: Leader | None = None
        self.before_play = self.agreed = self._never_apart = False
        if measurement.ask is None:
            return
        self.policies, threshold = measurement.ask_policies(), measurement.terms.threshold
        first = measurement.leader_of(self.policies)
        again = (
            measurement.leader_of(measurement.ask_policies()) for _ in range(1, DRAWS_AT_START)
        )
        # They may begin as one on a barred lexicon, and then move to a convention together.
        self._never_apart = first.adoption >= threshold and all(
            draw.adoption >= threshold and draw.convention == first.convention for draw in again
        )
        if self._never_apart and not first.barred:
            self.before_play = self.agreed = True
            self.leader = measurement.in_words(first, self.policies)

    def update_many(self, moments: Moments) -> None:
        threshold, self.policies = self.measurement.terms.threshold, None
        if moments.time == 0 and moments.adoption[0] >= threshold and not moments.barred[0]:
            self.before_play = self.agreed = True
        if self._crossing.was_open:
            self._never_apart = self._never_apart and bool(moments.adoption.min() >= threshold)
            if self._crossing.has_crossed:
                self.agreed |= self._never_apart or self._first_round_conformed()

    def result(self) -> dict[str, Any]:
        no_times = dict.fromkeys(("t80", "t90", "time")) if self.agreed else {}
        return {"agreed_at_start": self.agreed, **no_times}

    def _first_round_conformed(self) -> bool:
        measurement = self.measurement
        if self._first_round is None or measurement.first_time == 0:
            return False
        concepts, actions, labels, acting = self._first_round
        convention = np.array(measurement.in_words(measurement.leader).convention)
        conforming = labels.choices_for_game(np.ravel(actions)) == convention[concepts]
        measured = measurement.world.measured
        groups = [players := acting & measured]
        if players.sum() < FEWEST_PLAYERS:
            groups.append(measured)
        threshold = measurement.terms.threshold
        return all(conforming[group].sum() >= threshold * group.sum() for group in groups)
