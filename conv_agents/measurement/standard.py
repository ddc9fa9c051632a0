"""The trackers that every run has."""

from collections.abc import Iterator

from conv_agents.measurement.agent_history import AgentHistoryTracker
from conv_agents.measurement.choices import ChoiceTracker
from conv_agents.measurement.crossing import LOW, CrossingTracker
from conv_agents.measurement.exploration import ExplorationTracker
from conv_agents.measurement.final_state import FinalStateTracker
from conv_agents.measurement.history import HistoryTracker
from conv_agents.measurement.measurement import Ask, Measurement, Terms
from conv_agents.measurement.moments import Goal
from conv_agents.measurement.play_check import PlayCheck
from conv_agents.measurement.recorded import Quantities, RecordTracker
from conv_agents.measurement.rewards import RewardTracker
from conv_agents.measurement.shares import ShareTracker
from conv_agents.measurement.start_agreement import FirstRound, StartAgreementTracker
from conv_agents.measurement.switches import SwitchTracker
from conv_agents.measurement.takeover import TakeoverTracker
from conv_agents.measurement.target import TargetTracker
from conv_agents.measurement.tracker import Tracker


class StandardTrackers:
    """Fill in a `Result`. They are listed so that each comes after those that it reads.

    Args:
        terms: those of the run.
        first_round: its first actions, if policies can't be known before play.
        stories: whether to follow each agent.
        ask_held: gives the policies for that, where actions are measured.
        burn_in: as in `train`, like `record`, `target` and `keep_choices`.

    Attributes:
        crossing: follows the first convention.
        deciding: gives the run's time. It follows the target, if there is one.
    """

    def __init__(
        self,
        terms: Terms,
        first_round: FirstRound | None,
        stories: bool,
        ask_held: Ask | None,
        burn_in: int = 0,
        record: Quantities | None = None,
        target: tuple[int, ...] | None = None,
        keep_choices: bool = False,
    ) -> None:
        history, play_check = HistoryTracker(), PlayCheck(min(LOW, terms.threshold))
        self.crossing = crossing = CrossingTracker(play_check)
        start = StartAgreementTracker(crossing, first_round)
        self.takeover = TakeoverTracker(start, history, play_check)
        self._all: list[Tracker] = [history, play_check, crossing, start, self.takeover]
        self._all += SwitchTracker(crossing, start), ExplorationTracker(crossing, start)
        self._all += FinalStateTracker(), ShareTracker(burn_in), RewardTracker(burn_in)
        self._all += [AgentHistoryTracker(start, ask_held)] if stories else []
        self._all += [ChoiceTracker()] if keep_choices else []
        self._all += [RecordTracker(record, burn_in)] if record else []
        self.deciding = TargetTracker(play_check, target) if target else crossing
        self._all += [self.deciding] if target else []

    def __iter__(self) -> Iterator[Tracker]:
        return iter(self._all)


def begin_all(trackers: list[Tracker], measurement: Measurement) -> None:
    """Begin a run in each of these trackers."""
    measurement.keeps_choices = any(tracker.reads_choices for tracker in trackers)
    for tracker in trackers:
        tracker.begin(measurement)


def goals_of(trackers: list[Tracker]) -> list[Goal]:
    """Return the adoptions at which any of these trackers has to be updated at once."""
    return [goal for tracker in trackers if (goal := tracker.goal()) is not None]
