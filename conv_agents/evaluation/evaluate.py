"""Measures a fixed policy, as `train` measures a learner."""

from collections.abc import Iterable, Sequence

from numpy.typing import ArrayLike
from pettingzoo import ParallelEnv

from conv_agents.evaluation.policy_function import FixedPolicy, PolicyFunction, ShownObservations
from conv_agents.measurement.measurement import Adoption
from conv_agents.measurement.recorded import Quantities
from conv_agents.measurement.tracker import Tracker
from conv_agents.protocol.declarations import game_of
from conv_agents.protocol.learner import Learner
from conv_agents.training.loop import train
from conv_agents.training.result import Result
from conv_agents.training.resuming import brought
from conv_envs.env.parallel_env import is_unchanged
from conv_envs.game.metrics import THRESHOLD
from conv_envs.rng import Seed
from conv_envs.validation import InputError


def evaluate(
    env: ParallelEnv,
    function: PolicyFunction | Learner,
    seed: Seed = None,
    *,
    limit: int = 100,
    hold: int = 50,
    threshold: float = THRESHOLD,
    play_on: bool = False,
    adoption: Adoption | None = None,
    target: int | Sequence[int] | None = None,
    burn_in: int = 0,
    record: Quantities | None = None,
    tables: ArrayLike | None = None,
    trackers: Iterable[Tracker] = (),
) -> Result:
    """Play one run in which nothing is learned, and measure it as `train` does.

    Args:
        env: the game, wrapped or not.
        function: a learner, whose `frozen()` plays, or `function(observations, masks)`. That gets
            float32 (agents, size) and bool (agents, actions), and returns each agent's action
            without exploring. It gets masks only if its second parameter is required or has
            "mask" in its name. It is called once a round, so it may have a memory. These
            methods are called if it has them: `reset()` as the run begins, `forget(agents)` for
            newcomers, `rewarded(rewards, played)` after each round, and `connected(edge_index)`
            with each network's edges, as a `Batch` has them.
        seed: as in `train`, like `limit`, `hold`, `threshold`, `play_on`, `adoption`, `target`,
            `burn_in`, `record` and `trackers`.
        tables: published throughout, for a function that reads its neighbours' values.

    Returns:
        What was measured, marked as `evaluated`.
    """
    if isinstance(function, Learner) and tables is not None:
        raise InputError("tables are for a policy function: a learner publishes its own")
    if seed is None:
        require_no_labels_at_stake(env, [function])
    env, (fixed,) = fixed_learners(env, [function], tables)
    return train(
        env,
        fixed,
        seed,
        limit=limit,
        hold=hold,
        threshold=threshold,
        play_on=play_on,
        adoption=adoption,
        target=target,
        burn_in=burn_in,
        record=record,
        trackers=trackers,
    )


def require_no_labels_at_stake(
    env: ParallelEnv, policies: Iterable[PolicyFunction | Learner]
) -> None:
    """Raise if, without a seed, it is unclear whether agents keep the labels they learned in."""
    if game_of(env).settings.labels == "private":
        for each in policies:
            for _, training in brought(each, resume=True) if isinstance(each, Learner) else ():
                own = f"give {training.seed}, its last run's, for the labels that it has learned in"
                raise InputError(
                    "under private labels a trained learner needs a seed: "
                    + (f"{own}, or another" if training.labels else f"give any but {training.seed}")
                    + " for new labels"
                )


def fixed_learners(
    env: ParallelEnv, policies: Sequence[PolicyFunction | Learner], tables: ArrayLike | None = None
) -> tuple[ParallelEnv, list[Learner]]:
    """Return the environment in which to play these, and for each a learner that learns nothing."""
    if not is_unchanged(env) and not any(isinstance(each, Learner) for each in policies):
        env = ShownObservations(env)
    return env, [
        each.frozen() if isinstance(each, Learner) else FixedPolicy(env, each, tables)
        for each in policies
    ]
