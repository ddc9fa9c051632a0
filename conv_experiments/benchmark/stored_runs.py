"""The benchmark's runs among those that are stored, each with its track, method and score."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any

import polars as pl

from conv_envs import RULES_VERSION
from conv_envs.game.registry import find_game
from conv_envs.validation import InputError, unknown
from conv_experiments.benchmark.scoring import OUTCOME_COLUMNS, outcome_of
from conv_experiments.benchmark.task import BenchmarkTask, all_tasks, find_tasks, held_out_seeds
from conv_experiments.planning.cell import as_text, plain
from conv_experiments.planning.relevance import applied_settings
from conv_experiments.report.analysis.frames import Source, samples_in
from conv_experiments.report.analysis.samples import Sample
from conv_experiments.report.analysis.traits import (
    INCIDENTAL,
    SEEN_BY_LEARNER,
    describe,
    grouped,
    part,
    varying,
)
from conv_experiments.store import Results

LEARNING, PRETRAINED = "learning", "pretrained"
_OF_TRAINING = {"training_seed", "budget"}
_COLUMNS: dict[str, type] = {
    **{"track": str, "method": str, "observes": str, "shared": bool, "task": str},
    **{"training_seed": int, "budget": int, "run": int},
    **OUTCOME_COLUMNS,
}


def scores(
    results: Source | Sequence[Source],
    tasks: str | Iterable[str] | None = None,
    names: Mapping[str, str] | None = None,
) -> pl.DataFrame:
    """Return a row for each stored run of the benchmark.

    The columns are `track`, `method`, `observes`, `shared`, `task`, `training_seed`, `budget`,
    `run`, `time`, `efficacy`, `own_reward`, `flipping` and `score`. A cell that has a task's
    label, but other settings or seeds, is left out with a warning.

    Args:
        results: a folder of results, or several.
        tasks: only these.
        names: new names for some methods, by their old ones.
    """
    sources = [results] if isinstance(results, str | PathLike | Results) else results
    chosen = all_tasks() if tasks is None else {task.name: task for task in find_tasks(tasks)}
    found = grouped((x for each in sources for x in samples_in(each)), lambda x: x.cell.label)
    samples = [x for name, task in chosen.items() for x in found.get(name, ()) if _counts(x, task)]
    if not samples:
        raise InputError(
            "these results have no run of the benchmark's tasks" + " that you named" * bool(tasks)
        )
    methods = _renamed(_method_names(samples), names or {})
    rows = [row for x in samples for row in _rows(x, chosen[x.cell.label], methods[x])]
    runs = pl.DataFrame(rows, _COLUMNS)
    keys = runs.select("track", "method", "task", "training_seed", "run")
    if len(twice := keys.filter(keys.is_duplicated())):
        raise InputError(
            f"two sets of runs of {twice['task'][0]} are named {twice['method'][0]!r}: keep one"
        )
    return runs


def _track(sample: Sample) -> str:
    return PRETRAINED if sample.cell.evaluated or sample.cell.resumed else LEARNING


def _counts(sample: Sample, task: BenchmarkTask) -> bool:
    """Return whether a cell has runs of the task as it is defined, and warn of any gap."""
    cell = f"{sample.values['learner']} on {task.name}"
    if departure := _departure(sample, task):
        warnings.warn(f"{cell} is left out: {departure}", stacklevel=4)
    elif not sample.complete:
        count = f"{len(sample.runs):,} of its {sample.cell.planned:,}"
        warnings.warn(f"{cell} is scored on {count} runs: the rest are missing", stacklevel=4)
    return not departure and len(sample.runs) > 0


def _departure(sample: Sample, task: BenchmarkTask) -> str:
    cell = sample.cell
    if cell.identity.get("rules") != RULES_VERSION:
        return "it was played under other rules"
    of_game = applied_settings(task.settings, task.limit)
    wanted = {"game": task.game, "measured_on": find_game(task.game).measures[0]}
    wanted |= {x: of_game[x] for x in of_game if x not in (*SEEN_BY_LEARNER, *INCIDENTAL)}
    terms = {"limit", "hold", "threshold", "start", "target", "tested_among"}
    played = cell.settings | {"game": cell.game}
    for name, value in plain(wanted | task.options.model_dump(include=terms)).items():
        if played.get(name) != value:
            return f"its {name} is {as_text(played.get(name)):.60}, and not {as_text(value)}"
    if not {*sample.runs["seed"]} <= {*held_out_seeds(cell.planned)}:
        return "its seeds are not the benchmark's"
    if _track(sample) == PRETRAINED and not played.keys() >= _OF_TRAINING:
        return "it has no training seed and budget, which benchmark.evaluate stores"
    return ""


def _method_names(samples: Sequence[Sample]) -> dict[Sample, str]:
    """Name each by its learner, and by the settings in which that has several cells on a task."""
    names: dict[Sample, str] = {}
    for own in grouped(samples, lambda x: (_track(x), x.values["learner"])).values():
        rivals = grouped(own, lambda x: (x.cell.label, x.values.get("training_seed"))).values()
        telling = [name for cells in rivals for name in varying([x.values for x in cells])]
        names |= {x: describe(part(x.values, ["learner", *telling])) for x in own}
    return names


def _renamed(methods: dict[Sample, str], names: Mapping[str, str]) -> dict[Sample, str]:
    for old, new in names.items():
        if old not in methods.values():
            raise unknown("method", old, dict.fromkeys(methods.values()))
        if not isinstance(new, str) or not new.strip():
            raise InputError(f"the new name of {old!r} should be some text (got {new!r:.60})")
    renamed = {sample: names.get(old, old) for sample, old in methods.items()}
    for (_, new), own in grouped(methods, lambda x: (_track(x), renamed[x])).items():
        if len({methods[sample] for sample in own}) > 1:
            raise InputError(f"two methods would be named {new!r}")
    return renamed


def _rows(sample: Sample, task: BenchmarkTask, method: str) -> list[dict[str, Any]]:
    is_pretrained, shared = _track(sample) == PRETRAINED, sample.shares_a_policy
    about: dict[str, Any] = {"track": _track(sample), "method": method, "task": task.name}
    about |= {"observes": sample.information, "shared": shared}
    if is_pretrained:
        about |= {name: sample.cell.settings[name] for name in _OF_TRAINING}
    return [
        about | {"run": run["run"]} | outcome_of(task, run, shared or is_pretrained)
        for run in sample.runs.iter_rows(named=True)
    ]
