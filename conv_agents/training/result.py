"""What one run measured."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from conv_agents.measurement.agent_frame import FinalAgents
from conv_agents.measurement.choices import ChoiceLog
from conv_agents.measurement.measurement import Measure
from conv_agents.measurement.recorded import REWARD_COLUMN
from conv_agents.measurement.tracker import Tracker
from conv_agents.viewing.summaries import history_summary, result_summary
from conv_envs.game.action_names import named, names_in
from conv_envs.game.metrics import THRESHOLD, LocalConventions
from conv_envs.network import Network
from conv_envs.summaries import shown_as
from conv_envs.validation import InputError

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def share_name(action: int) -> str:
    """Return the name of the column that has an action's share."""
    return f"share_{action}"


@dataclass(frozen=True, eq=False)
class History:
    """Holds the series of a run, with an entry for each unit of time that was played."""

    time: np.ndarray  # from 0 where one round's actions are measured, and otherwise from 1
    adoption: np.ndarray  # the share of the measured agents that make the commonest choice
    efficacy: np.ndarray  # how well those who played together matched
    specificity: np.ndarray | None  # None in a game without that metric
    logs: dict[str, np.ndarray] = field(default_factory=dict)  # see Learner.log; NaN for nothing
    shares: np.ndarray | None = None  # (time, actions), if the run keeps shares
    recorded: dict[str, np.ndarray] = field(default_factory=dict)  # see `train`'s `record`
    # The mean reward of a play as the game paid it, so committed agents count and a wrapper's
    # changes don't. None in a stored run that has none.
    reward: np.ndarray | None = None

    __repr__, __str__, _repr_mimebundle_ = shown_as(history_summary)


@dataclass(frozen=True, eq=False)
class Result:
    """Holds what one run measured, and how it was made.

    A time is None where the run was censored at `limit`, and where it `agreed_at_start`. With a
    `target`, the times are those of its arrival, but `switches` and `hidden_by_exploration` are
    still about any convention. `agents()` and `network` raise an error for a stored run, and for
    one that was played with `stories=False`.
    """

    game: str  # its name
    observed: tuple[str, ...]  # the observation blocks that were on
    limit: int  # the time in which a crossing could count
    t80: int | None  # when adoption crossed 80%; a run with a lower `threshold` may end before
    t90: int | None  # the same for 90%
    adoption: float  # at the end
    efficacy: float  # over the last 20 units of time
    specificity: float | None  # of the commonest lexicon at the end
    convention: tuple[int, ...]  # the commonest choice at the end, by concept; -1 for none
    measured_agents: int  # how many agents adoption is a share of
    local: LocalConventions  # how the population is divided at the end
    committed_at: int | None  # when committed agents began, if any did
    t_takeover: int | None  # time from then until they had overturned a standing convention
    plays: int  # agents x rounds; in the pairwise game, two for each meeting
    seconds: float  # spent playing them, without set-up or compilation
    history: History  # the series over time
    learned: dict[str, float] = field(default_factory=dict)  # see Learner.findings
    metrics: dict[str, float] = field(default_factory=dict)  # the game's other ones, at the end

    time: int | None = None  # of the crossing of `threshold`, which decides the run
    agreed_at_start: bool = False  # the policies were at the threshold before any play
    # How often the leading convention changed after the crossing, which `play_on` or committed
    # agents let a run see. If none held, it counts from when adoption first reached the threshold,
    # and is None if that never happened.
    switches: int | None = None
    barred: bool = False  # the rules forbid what led at the end, so it is no convention
    hidden_by_exploration: bool = False  # policies agreed, and only exploration kept adoption down
    contradicted_by_play: bool | None = None  # policies agreed, and play didn't follow them
    convention_stood: bool | None = None  # another one, when the committed agents began
    committed_won: bool | None = None  # their choice became the convention of the rest
    won_below_threshold: bool | None = None  # it only ended as the lasting choice of a majority
    takeover_limit: int | None = None  # the time from `committed_at` in which that could count
    components: int | None = None  # of the network at the end, if it was rewired or could relink
    largest_component: float | None = None  # the share of all agents that are in the largest
    measured_share: float | None = None  # of the agents that aren't committed, those measured

    # How the run was made. Times are comparable only where these are alike.
    measured_on: Measure = "actions"  # or "policy", or "spoken" from a Recorder
    evaluated: bool = False  # a fixed policy played, so the times are not those of learning
    resumed: bool = False  # the learner brought what it had learned in earlier runs
    shares_a_policy: bool | None = None  # some agents played one policy; None if that is unknown
    start: str | None = None  # the first choices: their shares, their attribute or their checksum
    threshold: float = THRESHOLD  # the adoption that made a convention
    hold: int = 50  # how long it had to last
    planned_limit: int | None = None  # `train`'s, which a wrapper may cut; None from a Recorder
    settings: dict[str, Any] = field(default_factory=dict)  # the game's; a given network is loaded
    network_name: str = ""  # the path of a network file, or the name of a graph
    seed: int | None = None  # replays the run; None from a Recorder

    tracked: dict[str, Any] = field(default_factory=dict)  # your trackers' answers; never stored
    final_agents: FinalAgents | None = field(default=None, repr=False)  # behind `agents()`

    target: tuple[int, ...] | None = None  # the convention that was timed, if not just any
    burn_in: int = 0  # the first units of time, which the next three leave out
    shares: np.ndarray | None = None  # the mean of `history.shares`; NaN if no unit was left
    recorded: dict[str, float] = field(default_factory=dict)  # the same for `history.recorded`
    reward: float | None = None  # the same for `history.reward`
    choice_log: ChoiceLog | None = field(default=None, repr=False)  # behind `choices()`

    __repr__, __str__, _repr_mimebundle_ = shown_as(result_summary)

    def __post_init__(self) -> None:
        if self.threshold == THRESHOLD:  # two names for one crossing
            object.__setattr__(self, "time", self.t90)

    @classmethod
    def of(cls, trackers: Iterable[Tracker], logs: dict[str, np.ndarray], **fields: Any) -> Self:
        """Return the result that these trackers give. `fields` are those that they don't know."""
        found: dict[str, Any] = {}
        series: dict[str, Any] = {}
        for tracker in trackers:
            found |= tracker.result()
            series |= found.pop("history", ())
        return cls(history=History(**series, logs=logs), **found | fields)

    def played_by(self, learners: Sequence[str], owner: np.ndarray | None) -> Self:
        """Return it with the learners' names for `agents()`, and each agent's place among them."""
        if self.final_agents is None:
            return self
        named = replace(self.final_agents, learners=tuple(learners), owner=owner)
        return replace(self, final_agents=named)

    @property
    def converged(self) -> bool:
        """Whether a convention emerged: `time` is known."""
        return self.time is not None

    @property
    def action_names(self) -> tuple[str, ...]:
        """The game's `action_names`, or () if it has none."""
        return names_in(self.settings)

    @property
    def convention_name(self) -> str:
        """The `convention` as text, by the `action_names` if there are any."""
        return named(self.convention, self.action_names)

    @property
    def means(self) -> dict[str, float]:
        """Its means over time by their columns' names: shares, the reward, and the recorded."""
        shares = [] if self.shares is None else self.shares.tolist()
        reward = {} if self.reward is None else {REWARD_COLUMN: self.reward}
        return {share_name(action): x for action, x in enumerate(shares)} | reward | self.recorded

    @property
    def spoken(self) -> bool:
        """Whether spoken lexicons were measured, and not policies: see `Recorder`."""
        return self.measured_on == "spoken"

    @property
    def network(self) -> Network:
        """The network at the end of the run."""
        return self._kept_agents().network

    def agents(self) -> "pl.DataFrame":
        """Return a row for each agent: who adopted what, and when.

        The columns are `label`, the node attributes, `degree`, `learner`, `committed`, `choice`,
        `adopted_at`, `switches`, and `reward`: the mean of its own plays after `burn_in`.
        """
        return self._kept_agents().frame()

    def choices(self) -> "pl.DataFrame":
        """Return a row for each agent and play, if the run was made with `keep_choices=True`.

        The columns are `group` (the run's seed), `round` (the game's step, from 1), `agent`,
        `partner`, `choice` and `committed`, and `concept` in a game with several. `partner` is null
        unless agents meet in pairs. Choices are in the game's numbering, or by `action_names`.
        """
        if self.choice_log is None:
            raise InputError("this result has no choices: use train(..., keep_choices=True)")
        return self.choice_log.frame(str(self.seed), self.action_names)

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw each action's share, or else adoption, with efficacy, and return the figure.

        Args:
            ax: Matplotlib axes to draw on, in place of a new figure.
        """
        from conv_agents.viewing.result_plot import plot_result

        return plot_result(self, ax)

    def _kept_agents(self) -> FinalAgents:
        if self.final_agents is None:
            raise InputError(
                "this result has neither its agents nor its network, since it was stored, or "
                "played with stories=False: play its seed again with train()"
            )
        return self.final_agents
