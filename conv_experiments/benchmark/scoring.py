"""The score of one run, which is near 0 for random play and at most 1."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from conv_agents.partners import OWN_REWARD
from conv_experiments.benchmark.task import BenchmarkTask

OUTCOME_COLUMNS: dict[str, type] = {
    "time": int,
    "efficacy": float,
    OWN_REWARD: float,
    "flipping": bool,
    "score": float,
}


def outcome_of(task: BenchmarkTask, run: Mapping[str, Any], is_shared: bool) -> dict[str, Any]:
    """Return a run's `OUTCOME_COLUMNS`.

    Args:
        task: the task that was played.
        run: its values, by their names in `Results.runs`.
        is_shared: whether its agents shared a policy, or were trained together. Under common labels
            they may then have a convention built in, and get no score.
    """
    outcome = dict.fromkeys(OUTCOME_COLUMNS) | {"efficacy": run["efficacy"]}
    if task.options.tested_among:
        reward = run[f"learned.{OWN_REWARD}"]
        return outcome | {OWN_REWARD: reward, "score": reward_score(reward, task.payoffs)}
    is_fair = task.settings.labels == "private" or not is_shared
    score = time_score(run["time"], task.limit) if is_fair else None
    return outcome | {"time": run["time"], "flipping": is_flipping(run), "score": score}


def reward_score(reward: float, payoffs: np.ndarray) -> float:
    """Return 0 for the mean payoff, which two random players earn, and 1 for the highest."""
    return float((reward - payoffs.mean()) / (payoffs.max() - payoffs.mean()))


def time_score(time: int | None, limit: int) -> float:
    """Return 1 for a convention at once, and 0 for none. Each doubling of time costs the same."""
    return 0.0 if time is None else 1 - math.log1p(time) / math.log1p(limit)


def is_flipping(run: Mapping[str, Any]) -> bool:
    """Return whether the agents ended in unison, having changed their choice back and forth."""
    in_unison = run["adoption"] >= run["threshold"] and run["efficacy"] >= run["threshold"] ** 2
    return in_unison and run["time"] is None and (run["switches"] or 0) >= 2
