"""The one training loop."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from pettingzoo import ParallelEnv

from conv_agents.measurement.measurement import Adoption
from conv_agents.measurement.moments import Moment
from conv_agents.measurement.recorded import Quantities
from conv_agents.measurement.tracker import Tracker, units_allowed_by
from conv_agents.protocol.learner import Learner
from conv_agents.training.result import Result
from conv_agents.training.run import Run
from conv_envs.game.metrics import THRESHOLD
from conv_envs.rng import Seed


def train(
    env: ParallelEnv,
    learner: Learner,
    seed: Seed = None,
    *,
    limit: int | None = None,
    hold: int = 50,
    threshold: float = THRESHOLD,
    play_on: bool = False,
    adoption: Adoption | None = None,
    start: Any = None,
    target: int | Sequence[int] | None = None,
    burn_in: int = 0,
    record: Quantities | None = None,
    resume: bool = False,
    stories: bool = True,
    keep_choices: bool = False,
    watch: Callable[[Moment], object] | None = None,
    trackers: Iterable[Tracker] = (),
) -> Result:
    """Reset a game and a learner, and let the agents play and learn until they share a convention.

    In each round the agents act on what they see, the game pays them, and they learn. Times are in
    the game's unit, such as steps or episodes.

    A bare game is played on its arrays. One that is wrapped, or overrides `reset`, `step` or
    `publish`, is played through PettingZoo's dicts, which is slower and gives the same run. A game
    and a learner serve one run at a time, so give each thread its own.

    Args:
        env: the game, wrapped or not.
        learner: plays for all its agents.
        seed: decides the network, the game and the learner, unless that has a seed of its own.
            Without one, a new one is drawn, or a resumed run keeps its last.
        limit: how long to wait for a convention; by default the game's `max_cycles`, in units of
            time. A late crossing may finish its hold past it.
        hold: how long a convention has to last.
        threshold: the adoption that makes a convention.
        play_on: go on to the limit after a convention has formed, as for whole curves.
        adoption: measure it on the "actions" played, or on the "policy", without exploration. The
            default is "actions" in the coordination game, and otherwise "policy".
        start: each agent's first choice: a share for each action, an array, a node attribute's
            name, or a mapping by node.
        target: time the arrival of this convention, whatever stood at the start: an action, or
            one for each concept or role, in the game's numbering. It must be the commonest choice.
            If it stands at the start and holds, the time is the first in `history.time`.
        burn_in: the first units of time, which means over time leave out.
        record: functions by name, each of which gives a number for a `Moment`. Their series are
            in `Result.history.recorded`, and their means in `Result.recorded`.
        resume: let the learner keep what it has learned, and go on from where the world was.
        stories: follow each agent, for `Result.agents()`. False saves that work, in the same run.
        keep_choices: keep every play, for `Result.choices()`.
        watch: is called with a `Moment` after each unit of time.
        trackers: your own, whose answers become `Result.tracked`.

    Returns:
        What was measured.
    """
    terms = {"limit": limit, "hold": hold, "threshold": threshold, "adoption": adoption}
    options: dict[str, Any] = {**terms, "play_on": play_on, "resume": resume, "stories": stories}
    options |= {
        "target": target,
        "burn_in": burn_in,
        "record": record,
        "keep_choices": keep_choices,
    }
    with Run(env, learner, seed, start, options, trackers, watch) as run:
        play(run)
        return run.result()


def play(run: Run) -> None:
    """Play a run until one of its trackers allows no more."""
    while (units := units_allowed_by(run.trackers)) > 0:
        moments = run.play(units)
        for tracker in run.trackers:
            tracker.update_many(moments)
