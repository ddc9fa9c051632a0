"""One figure for a method over many tasks."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.stats import trim_mean

from conv_envs.validation import InputError
from conv_experiments.statistics import TAIL, Estimate

BATCHES, RESAMPLES_IN_A_BATCH = 100, 100


class ScoreMatrices(NamedTuple):
    """One track's scores, on the tasks that all its methods have."""

    tasks: list[str]
    by_method: dict[str, np.ndarray]  # (runs, tasks)

    def comparable(self) -> dict[str, np.ndarray]:
        """Return the matrices, with a single row repeated to the length of the longest.

        An IQM drops whole scores, so it would drop a smaller share of one row, or none at all.
        """
        most = max(map(len, self.by_method.values()), default=1)
        return {
            method: scores.repeat(most, axis=0) if len(scores) == 1 else scores
            for method, scores in self.by_method.items()
        }

    def interquartile_means(self) -> dict[str, Estimate]:
        """Return each method's IQM. One with a single row has no interval."""
        means = {method: interquartile_mean(x) for method, x in self.comparable().items()}
        return {
            method: mean if len(self.by_method[method]) > 1 else Estimate(mean.value)
            for method, mean in means.items()
        }


def independent_scores(runs: pl.DataFrame) -> pl.DataFrame:
    """Return one track's scores, with one row for all the runs of a pretrained policy.

    Those runs share their training, so only training seeds vary independently.
    """
    trial = pl.coalesce("training_seed", "run").alias("trial")
    scored = runs.drop_nulls("score").group_by("method", "task", trial, maintain_order=True)
    return scored.agg(pl.mean("score")).sort("trial", maintain_order=True)


def score_matrices(runs: pl.DataFrame) -> ScoreMatrices:
    """Return one track's `independent_scores`. Each method has its fewest on any of the tasks."""
    found = independent_scores(runs).group_by("method", "task").agg("score")
    columns = {(method, task): scores for method, task, scores in found.iter_rows()}
    methods = [x for x in runs["method"].unique(maintain_order=True) if x in found["method"]]
    played = runs["task"].unique(maintain_order=True) if methods else ()
    tasks = [task for task in played if all((method, task) in columns for method in methods)]
    matrices = {
        method: np.array([*zip(*(columns[method, task] for task in tasks), strict=False)])
        for method in methods
        if tasks
    }
    return ScoreMatrices(tasks, matrices)


def interquartile_mean(scores: ArrayLike) -> Estimate:
    """Estimate the mean of the middle half of all scores, as rliable's `aggregate_iqm` does.

    Args:
        scores: a row for each run or training seed, and a column for each task.

    Returns:
        The mean, with the 95% percentile interval of 10,000 bootstrap samples that are drawn within
        each task. One row gives no interval.
    """
    table = np.asarray(scores, float)
    if table.ndim != 2 or not table.size or not np.isfinite(table).all():
        raise InputError("scores should be finite numbers: a row for each run, a column a task")
    value = float(trim_mean(table, 0.25, axis=None))
    if len(table) == 1:
        return Estimate(value)
    rng, tasks, resampled = np.random.default_rng(0), np.arange(table.shape[1]), []
    for _ in range(BATCHES):
        rows = rng.integers(len(table), size=(RESAMPLES_IN_A_BATCH, *table.shape))
        resampled.append(trim_mean(table[rows, tasks].reshape(len(rows), -1), 0.25, axis=1))
    return Estimate(value, *np.quantile(resampled, [TAIL, 1 - TAIL]).tolist())
