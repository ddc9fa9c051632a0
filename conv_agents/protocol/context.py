"""What a run lends a learner, and what a learner keeps of its last run."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from conv_envs.engine.checkpoint import Checkpoint
from conv_envs.engine.labels import Labels
from conv_envs.engine.world import World
from conv_envs.rng import Seed, check_seed
from conv_envs.validation import InputError, require_memory


class Logbook:
    """Averages a learner's own figures, such as a loss, over each unit of time of one run.

    What is added counts for `unit`, the number of units that have been played.
    """

    def __init__(self) -> None:
        self.unit = 0
        self._totals: dict[tuple[str, str], dict[int, list[float]]] = defaultdict(dict)

    def add(self, learner: str, figures: Mapping[str, Any]) -> None:
        """Note these figures, by name, for the learner of this name."""
        for name, value in figures.items():
            self.add_totals(learner, name, self.unit, [[_number(name, value), 1]])

    def add_totals(self, learner: str, name: str, first_unit: int, series: list[list]) -> None:
        """Note a figure's total and count for each of several units of time."""
        for unit, (total, count) in enumerate(series, first_unit):
            if count:
                total_and_count = self._totals[learner, name].setdefault(unit, [0.0, 0])
                total_and_count[0] += total
                total_and_count[1] += count

    def means(self) -> dict[str, np.ndarray]:
        """Return each figure's series. A name that several learners use becomes "DQN.loss"."""
        users, means = Counter(name for _, name in self._totals), {}
        for (learner, name), by_unit in self._totals.items():
            series = np.full(self.unit + 1, np.nan)
            series[list(by_unit)] = [total / count for total, count in by_unit.values()]
            means[name if users[name] == 1 else f"{learner}.{name}"] = series[:-1]
        return means


def _number(name: str, value: Any) -> float:
    try:
        # `item` takes a tensor from any device, and doesn't mind its gradient.
        return float(value.item() if hasattr(value, "item") else value)
    except (TypeError, ValueError, RuntimeError):
        raise InputError(f"log({name}=...) should be one number (got {value!r:.60})") from None


@dataclass(frozen=True, eq=False)
class RunContext:
    """What a run lends a learner, which has it as `self.run_context`.

    Attributes:
        seed: for the learner's draws, unless it has a seed of its own.
        labels: how the agents number the actions. None where they are private and not yet drawn.
        payoffs: the game's, as `Rules.payoff_matrices` gives them.
        own: in a mixed population, marks the agents that this learner plays for. Otherwise None.
        logbook: takes what the learner logs.
        resumes: while the run begins, whether a learner that has played keeps what it has learned.
        sees_start: whether the very first gist shows the choices that the agents begin with.
    """

    seed: int | None = None
    labels: Labels | None = field(default_factory=Labels)
    payoffs: np.ndarray | None = None
    own: np.ndarray | None = None
    logbook: Logbook | None = None
    resumes: bool = False
    sees_start: bool = False

    @classmethod
    def of(cls, world: World, seed: Seed = None, **fields: Any) -> Self:
        """Return the context of the run that `world`, such as `env.core`, has been reset for."""
        payoffs = world.rules.payoff_matrices(world.rules.settings)
        return cls(
            check_seed(seed), world.labels, payoffs, sees_start=world.rules.shows_start, **fields
        )

    def restricted_to(self, agents: np.ndarray) -> Self:
        """Return the context for a learner that plays for only the marked ones of its agents."""
        return replace(self, own=agents if self.own is None else self.own & agents)

    def not_its_own(self, committed: np.ndarray) -> np.ndarray:
        """Mark the agents that a learner doesn't speak for: the committed, and other learners'."""
        return committed if self.own is None else committed | ~self.own


class Training(NamedTuple):
    """The run that a learner's tables come from. Pickles hold these fields by their order."""

    seed: int | None
    resume_count: int
    in_a_mix: bool
    labels: Labels | None = None  # in which its agents learned, if they were private
    checkpoint: Checkpoint | None = None  # where the world was as that run ended


class LentLabels:
    """A learner's `labels`. An attribute of the learner's own with that name hides it."""

    def __get__(self, learner: Any, owner: type | None = None) -> Labels:
        if learner is None:
            return Labels()
        if (labels := learner.run_context.labels) is None:
            raise InputError(
                f"{type(learner).__name__} reads private labels, which a run draws: in place of "
                "reset(), call begin_run(learner, env.network, RunContext.of(env.core))"
            )
        return labels


class NoPayoffs(InputError):
    """A learner read the payoffs in a game that has none to show it."""


def readable_payoffs(name: str, payoffs: np.ndarray | None, is_private: bool) -> np.ndarray:
    """Return what `Rules.payoff_matrices` gave, if the learner of this name may read it."""
    if payoffs is None:
        raise NoPayoffs(f"{name} reads the payoffs, and no matrix gives this game's rewards")
    if len(payoffs) and is_private:
        raise NoPayoffs(f"{name} reads the payoffs by action: it needs labels='common'")
    return payoffs


class LentPayoffs:
    """A learner's payoff matrix for one role. An attribute of the learner's own hides it."""

    def __init__(self, role: int) -> None:
        self._role = role

    def __get__(self, learner: Any, owner: type | None = None) -> Any:
        if learner is None:
            return self
        context = learner.run_context
        is_private = context.labels is None or context.labels.game_action is not None
        payoffs = readable_payoffs(type(learner).__name__, context.payoffs, is_private)
        if not len(payoffs):
            require_memory(16 * learner.n_actions**2, f"the payoffs of {learner.n_actions} actions")
            return 2 * np.eye(learner.n_actions) - 1
        return payoffs[self._role]
