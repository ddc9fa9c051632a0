"""One track's scores, in the forms that rliable and marl-eval read."""

from typing import Any

import polars as pl

from conv_experiments.benchmark.aggregate import ScoreMatrices

ENVIRONMENT = "convention-zoo"


def for_rliable(matrices: ScoreMatrices) -> dict[str, Any]:
    """Return the tasks, and each method's scores as lists of (runs, tasks)."""
    scores = {method: matrix.tolist() for method, matrix in matrices.comparable().items()}
    return {"tasks": matrices.tasks, "scores": scores}


def for_marl_eval(matrices: ScoreMatrices, runs: pl.DataFrame) -> dict[str, Any]:
    """Return marl-eval's raw data, with one evaluation of the metric `score` for each run.

    It wants as many runs of every method, so each gets the fewest that any has.
    """
    by_method = matrices.comparable()
    count = min(map(len, by_method.values()))
    by_task: dict[str, Any] = {task: {} for task in matrices.tasks}
    for method, name in _marl_eval_names(list(by_method)).items():
        for task, scores in zip(matrices.tasks, by_method[method].T, strict=True):
            budget = runs.filter(method=method, task=task)["budget"].max() or 0
            by_task[task][name] = {
                f"run_{number}": {
                    "step_1": {"step_count": budget, "score": [score]},
                    "absolute_metrics": {"score": [score]},
                }
                for number, score in enumerate(scores[:count].tolist())
            }
    return {ENVIRONMENT: by_task}


def _marl_eval_names(methods: list[str]) -> dict[str, str]:
    """It refuses commas, and would merge names that differ only in their case."""
    names: dict[str, str] = {}
    for method in methods:
        name = method.replace(",", ";")
        while name.lower() in map(str.lower, names.values()):
            name += "'"
        names[method] = name
    return names
