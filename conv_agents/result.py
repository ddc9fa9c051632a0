"""What one run measured."""

from dataclasses import dataclass, field

import numpy as np

from conv_envs.metrics import LocalConventions


@dataclass(frozen=True, eq=False)
class History:
    """One entry for each unit of time played: a step, or an episode of the lexicon game."""

    time: np.ndarray
    adoption: np.ndarray
    efficacy: np.ndarray
    specificity: np.ndarray | None  # None in the coordination game


@dataclass(frozen=True, eq=False)
class Result:
    """The outcome of a run. A time is None where the run was censored at `limit`."""

    game: str
    observed: tuple[str, ...]  # the observation blocks that were on
    limit: int  # the steps or episodes in which a crossing could count
    t80: int | None
    t90: int | None
    adoption: float  # at the end
    efficacy: float  # over the last 20 units of time
    specificity: float | None  # of the commonest lexicon at the end
    convention: tuple[int, ...]  # the commonest choice at the end, for each concept
    measured_agents: int  # how many agents adoption is a share of
    local: LocalConventions
    committed_at: int | None  # when committed agents began, if any did
    t_takeover: int | None  # time from then until 90% of the rest held their convention
    plays: int  # agents x rounds
    seconds: float  # spent playing them, without start-up
    history: History
    learned: dict[str, float] = field(default_factory=dict)  # see Learner.findings
    spoken: bool = False  # it measured spoken lexicons, not policies: see Recorder

    @property
    def converged(self) -> bool:
        return self.t90 is not None
