"""The table of methods by tasks, and the files that go with it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path

import polars as pl

from conv_envs.validation import counted
from conv_experiments import statistics
from conv_experiments.benchmark.aggregate import (
    ScoreMatrices,
    independent_scores,
    score_matrices,
)
from conv_experiments.benchmark.exports import for_marl_eval, for_rliable
from conv_experiments.benchmark.stored_runs import LEARNING, PRETRAINED, scores
from conv_experiments.benchmark.task import find_task
from conv_experiments.csv_files import write_csv
from conv_experiments.files import draft_folder, write_error
from conv_experiments.report.analysis.frames import Source
from conv_experiments.report.pages.document import Document, ReportTable, Section, write_document
from conv_experiments.report.wording import NOTHING, number

TITLES = {LEARNING: "Learning during the run", PRETRAINED: "Pretrained policies"}
BUILT_IN, FLIPPING = "built in", "*"


def write_table(
    results: Source | Sequence[Source],
    out: str | PathLike[str],
    tasks: str | Iterable[str] | None = None,
    names: Mapping[str, str] | None = None,
) -> list[Path]:
    """Write each track's table of scores, and the scores for rliable and marl-eval.

    Args:
        results: a folder of results, or several.
        out: the folder for the files, which is made if need be.
        tasks: only these.
        names: new names for some methods, by their old ones.

    Returns:
        The paths of benchmark.html, .md and .tex, of scores.csv with the rows of `scores`, and of
        rliable-TRACK.json and marl-eval-TRACK.json.
    """
    runs, folder = scores(results, tasks, names), Path(out)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with draft_folder(folder, "export") as draft:
            _write_files(runs, draft)
            for track in TITLES:  # those of an earlier table may have no successor
                for tool in "rliable", "marl-eval":
                    (folder / f"{tool}-{track}.json").unlink(missing_ok=True)
            return [file.replace(folder / file.name) for file in sorted(draft.iterdir())]
    except OSError as error:
        raise write_error(f"write the table into {folder}", error) from None


def _write_files(runs: pl.DataFrame, folder: Path) -> None:
    page, paper = Document("The benchmark"), Document("The benchmark")
    for track, title in TITLES.items():
        if (own := runs.filter(track=track)).is_empty():
            continue
        matrices = score_matrices(own)
        table = _score_table(own, matrices, title)
        paper.sections.append(Section(title, tables=[table]))
        page.sections.append(Section(title, tables=[table, _details(own)]))
        if matrices.tasks:
            exports = {"rliable": for_rliable(matrices), "marl-eval": for_marl_eval(matrices, own)}
            for tool, data in exports.items():
                (folder / f"{tool}-{track}.json").write_text(json.dumps(data))
    for document, kind in (page, "html"), (page, "md"), (paper, "tex"):
        write_document(document, folder / f"benchmark.{kind}")
    write_csv(runs, folder / "scores.csv")


def _score_table(runs: pl.DataFrame, matrices: ScoreMatrices, title: str) -> ReportTable:
    """A column for each method. Those that observe the same stand together, with the best first."""
    is_pretrained, tasks = runs["track"][0] == PRETRAINED, list(dict.fromkeys(runs["task"]))
    means = matrices.interquartile_means()
    columns = {}
    for (method,), own in runs.group_by("method", maintain_order=True):
        column = {"Observes": " / ".join(dict.fromkeys(own["observes"]))}
        if runs["shared"].any():
            column["Shared policy"] = "yes" if own["shared"].any() else ""
        counts = own.group_by("task").agg(pl.n_unique("training_seed", "run"))
        if is_pretrained:
            column["Training steps"] = _span(own["budget"])
            column["Training seeds"] = _span(counts["training_seed"])
        column["Runs"] = _span(counts["run"])
        column |= {task: _score_text(own.filter(task=task)) for task in tasks}
        mean = means.get(method, statistics.Estimate())
        column["IQM"] = NOTHING if mean.value is None else f"{mean.value:z.2f}"
        column["95% interval"] = (
            NOTHING if mean.low is None else "[{:z.2f}, {:z.2f}]".format(*mean[1:])
        )
        columns[method] = column
    classes = [column["Observes"] for column in columns.values()]
    values = {method: mean.value or 0 for method, mean in means.items()}
    order = sorted(
        columns, key=lambda x: (classes.index(columns[x]["Observes"]), -values.get(x, 0))
    )
    rows = [{"": row} | {x: columns[x][row] for x in order} for row in columns[order[0]]]
    return ReportTable(f"{title}: mean scores", rows, _note(runs, tasks, matrices))


def _span(numbers: pl.Series) -> str:
    return " to ".join(f"{x:,}" for x in dict.fromkeys([min(numbers), max(numbers)]))


def _score_text(runs: pl.DataFrame) -> str:
    if runs.is_empty():
        return NOTHING
    score = independent_scores(runs)["score"].to_numpy()
    return f"{score.mean():z.2f}" + FLIPPING * runs["flipping"].any() if len(score) else BUILT_IN


def _note(runs: pl.DataFrame, tasks: list[str], matrices: ScoreMatrices) -> str:
    notes = ["Random play scores about 0, and no score is above 1."]
    trials = "training seeds" if runs["track"][0] == PRETRAINED else "runs"
    if matrices.tasks:
        notes.append(
            f"IQM is the interquartile mean over {counted(len(matrices.tasks), 'task')} and all "
            f"{trials}. Its interval is from a bootstrap of the {trials} within each task."
        )
    if (counts := {*map(len, matrices.by_method.values())}) > {1}:
        notes.append(f"A method with only one counts as if {max(counts)} had given its scores.")
    available = independent_scores(runs.filter(pl.col("task").is_in(matrices.tasks)))
    if len(available) > sum(matrix.size for matrix in matrices.by_method.values()):
        notes.append(f"It counts only as many {trials} as a method has on every task.")
    if left_out := [task for task in tasks if task not in matrices.tasks]:
        notes.append(
            f"It leaves out tasks on which some method has no score: {', '.join(left_out)}."
        )
    if runs["flipping"].any():
        notes.append(
            f"A {FLIPPING} marks runs in which the agents flipped between actions in unison. Those "
            "earn the reward of a convention, but have none, and score 0."
        )
    if runs["score"].has_nulls():
        notes.append(
            f"With common labels, a shared or pretrained policy may have a convention {BUILT_IN}."
        )
    return " ".join(notes)


def _details(runs: pl.DataFrame) -> ReportTable:
    rows = []
    for (name, method), own in runs.group_by("task", "method", maintain_order=True):
        row = {"Task": name, "Method": method}
        row |= dict.fromkeys(["Converged", "Flipping", "Median time", "Own reward"], "")
        if (task := find_task(name)).options.tested_among:
            row["Own reward"] = number(own["own_reward"].to_numpy().mean(), 2)
        else:
            times = statistics.Times.of(own["time"].to_numpy(), [task.limit] * len(own))
            median = statistics.median(times).value
            row["Converged"] = f"{own['time'].count():,} of {len(own):,}"
            row["Flipping"] = f"{own['flipping'].sum():,}"
            row["Median time"] = f">{task.limit:,}" if median is None else number(median)
        if own["track"][0] == PRETRAINED:
            by_seed = independent_scores(own)["score"]
            row["Score of each training seed"] = " ".join(f"{x:z.2f}" for x in by_seed)
        rows.append(row)
    return ReportTable("The runs behind these scores", rows, text_columns=2, folded=True)
