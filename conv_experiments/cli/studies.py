"""`convzoo sweep`, `report` and `reproduce`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from conv_experiments.cli.options import FOLDER, RUNS, jobs, reuse_runs
from conv_experiments.terminal import printable

if TYPE_CHECKING:
    from conv_experiments.execution.collecting import SweepOutcome
    from conv_experiments.planning.study import Study

out = click.option("--out", type=FOLDER, required=True, metavar="DIR", help="The results' folder.")
runs = click.option("--runs", type=RUNS, metavar="N", help="Runs a cell, in place of the study's.")
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler."
)
task = click.option(
    "--task", "tasks", metavar="NAME", multiple=True, help="Only this task. May be repeated."
)


@click.command()
@click.argument("study", metavar="STUDY.toml")
@out
@click.option(
    "--learner",
    "learners",
    metavar="NAME",
    multiple=True,
    help="Add this learner, such as my_module:Mine, wherever it can play. May be repeated.",
)
@task
@runs
@jobs
@scheduler
@reuse_runs
def sweep(
    study: str,
    out: Path,
    learners: tuple[str, ...],
    tasks: tuple[str, ...],
    runs: int | None,
    jobs: int | None,
    scheduler: str | None,
    reuse_runs: bool,
) -> None:
    """Run a study file, or a shipped study such as benchmark.

    Runs are saved as they finish, and the same command plays only those that are missing. A task
    is the label of a variant, and --task leaves the folder's other cells as they are.
    """
    from conv_experiments.cli.cell_table import print_cells
    from conv_experiments.planning.study import Study

    loaded = Study.load(study).with_learners(*learners)
    played = _play_missing(
        loaded.with_runs(runs) if runs else loaded, out, jobs, scheduler, reuse_runs, tasks
    )
    print_cells(out, played.cells)
    _require_success([played])
    _note(f"For intervals, tests and figures: convzoo report {out}")
    if study == "benchmark":
        _note(f"For the scores of all methods on all tasks: convzoo table {out}")


@click.command()
@click.argument("folder", metavar="DIR", type=FOLDER)
@click.option(
    "--value",
    metavar="NAME",
    multiple=True,
    help="Also draw this column of the runs: as curves against one axis, or as a heat map against "
    "two. May be repeated.",
)
@click.option(
    "--against",
    metavar="AXIS",
    multiple=True,
    help="An axis for --value. Give it once or twice.  [default: the study's first two]",
)
@click.option(
    "--label",
    metavar="NAME TEXT",
    nargs=2,
    multiple=True,
    help="Your own words in the figures for a learner, a setting or SETTING=VALUE, as in "
    "--label q Q-learning. May be repeated.",
)
def report(
    folder: Path,
    value: tuple[str, ...],
    against: tuple[str, ...],
    label: tuple[tuple[str, str], ...],
) -> None:
    """Write report.html, tables and figures for the runs in a folder."""
    from conv_experiments.report.pages.writing import report_files
    from conv_experiments.reproduce import reproduced_paper, write_reproduction

    paper = reproduced_paper(folder)
    if against and not value:
        raise click.UsageError("--against chooses the axes for --value, so it needs that too")
    if paper and (value or label):
        option = "--value draws" if value else "--label is for"
        raise click.UsageError(f"{option} one part of a reproduction: give {folder / 'PART'}")
    if paper:
        paths = [write_reproduction(paper, folder)]
    else:
        paths = report_files(folder, value, against, dict(label) or None)
    for path in paths:
        click.echo(printable(str(path)))


@click.command()
@click.argument("folders", metavar="DIR...", type=FOLDER, nargs=-1, required=True)
@task
@click.option(
    "--name",
    "names",
    metavar="OLD NEW",
    nargs=2,
    multiple=True,
    help="Give a method another name. May be repeated.",
)
@click.option("--out", type=FOLDER, metavar="DIR", help="Where to write.  [default: the first DIR]")
def table(
    folders: tuple[Path, ...],
    tasks: tuple[str, ...],
    names: tuple[tuple[str, str], ...],
    out: Path | None,
) -> None:
    """Write the benchmark's scores as a table of methods by tasks.

    It comes as HTML, Markdown and LaTeX, with the scores for rliable and marl-eval.
    """
    from conv_experiments.benchmark import write_table

    for path in write_table(folders, out or folders[0], tasks or None, dict(names)):
        click.echo(printable(str(path)))


@click.command()
@click.argument("paper", type=click.Choice(["gist", "lexicon", "classics"]))
@out
@runs
@jobs
@scheduler
@click.option("--only", metavar="PART", multiple=True, help="Run just this part. May be repeated.")
def reproduce(
    paper: str,
    out: Path,
    runs: int | None,
    jobs: int | None,
    scheduler: str | None,
    only: tuple[str, ...],
) -> None:
    """Run a paper's experiments, and set its figures beside ours.

    The classics are models with known answers, such as the voter, Ising and naming models.
    """
    from conv_experiments.cli.tables import print_table
    from conv_experiments.reproduce import studies, verdict_table, write_reproduction

    outcomes = []
    for name, study in studies(paper, runs, only):
        _note(f"{name}:")
        outcomes.append(_play_missing(study, out / name, jobs, scheduler))
    if (table := verdict_table(paper, out)).rows:
        print_table(table.headings, [list(row.values()) for row in table.rows], table.caption)
    click.echo(printable(str(write_reproduction(paper, out))))
    _require_success(outcomes)


def _play_missing(
    study: "Study",
    out: Path,
    jobs: int | None,
    scheduler: str | None,
    reuse_runs: bool = False,
    only: tuple[str, ...] = (),
) -> "SweepOutcome":
    from conv_experiments.execution.progress import Progress
    from conv_experiments.execution.sweeps import play_missing
    from conv_experiments.store import StoreError

    try:
        return play_missing(study, out, jobs, scheduler, Progress(), reuse_runs, only)
    except (KeyboardInterrupt, StoreError, ConnectionError):
        _note(f"\nThe runs saved in {out} are kept. The same command resumes.")
        raise


def _require_success(outcomes: list["SweepOutcome"]) -> None:
    if failures := [played.first_failure for played in outcomes if played.first_failure]:
        if traceback := failures[0].traceback:
            _note(traceback.rstrip())
        count = sum(played.failed for played in outcomes)
        raise click.ClickException(f"{count:,} run(s) failed. The same command tries them again.")


def _note(text: str) -> None:
    click.echo(printable(text, keep="\n"), err=True)
