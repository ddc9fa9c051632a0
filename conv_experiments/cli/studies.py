"""`convzoo sweep`, `report` and `reproduce`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from conv_experiments.cli.options import FOLDER, RUNS, jobs

if TYPE_CHECKING:
    from conv_experiments.store import Cell
    from conv_experiments.study import Study
    from conv_experiments.sweeps import Tally

CELLS_SHOWN = 60

out = click.option("--out", type=FOLDER, required=True, metavar="DIR", help="The results' folder.")
runs = click.option("--runs", type=RUNS, metavar="N", help="Runs a cell, in place of the study's.")
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler."
)


@click.command()
@click.argument("study", metavar="STUDY.toml")
@out
@runs
@jobs
@scheduler
def sweep(study: str, out: Path, runs: int | None, jobs: int | None, scheduler: str | None) -> None:
    """Run a study file, or a shipped study such as leaderboard.

    Runs are saved as they finish, and the same command plays only those that are missing.
    """
    from conv_experiments.study import Study

    loaded = Study.load(study)
    tally = _fill(loaded.with_runs(runs) if runs else loaded, out, jobs, scheduler)
    _print_cells(out, tally.cells)
    _require_success([tally])
    click.echo(f"For intervals, tests and figures: convzoo report {out}", err=True)


@click.command()
@click.argument("folder", metavar="DIR", type=FOLDER)
def report(folder: Path) -> None:
    """Write report.html, tables and figures for the runs in a folder."""
    from conv_experiments.report import write_report

    click.echo(write_report(folder))


@click.command()
@click.argument("paper", type=click.Choice(["gist", "lexicon"]))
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
    """Run a paper's experiments, and set its figures beside ours."""
    from conv_experiments.reproduce import studies, write_reproduction

    tallies = []
    for name, study in studies(paper, runs, only):
        click.echo(f"{name}:", err=True)
        tallies.append(_fill(study, out / name, jobs, scheduler))
    click.echo(write_reproduction(paper, out))
    _require_success(tallies)


def _fill(study: "Study", out: Path, jobs: int | None, scheduler: str | None) -> "Tally":
    from conv_experiments.progress import Progress
    from conv_experiments.store import StoreError
    from conv_experiments.sweeps import fill

    try:
        return fill(study, out, jobs, scheduler, Progress())
    except (KeyboardInterrupt, StoreError, ConnectionError):
        click.echo(f"\nThe runs saved in {out} are kept. The same command resumes.", err=True)
        raise


def _require_success(tallies: list["Tally"]) -> None:
    if failures := [tally.first_failure for tally in tallies if tally.first_failure]:
        click.echo(failures[0].traceback, err=True, nl=False)
        count = sum(tally.failed for tally in tallies)
        raise click.ClickException(f"{count:,} run(s) failed. The same command tries them again.")


def _print_cells(out: Path, cells: list["Cell"]) -> None:
    from conv_envs.settings import SETTINGS
    from conv_experiments.cli.summary import censored_median, time_text
    from conv_experiments.cli.tables import assignments, print_table
    from conv_experiments.store import Store
    from conv_experiments.store.cell import as_text, shown_settings

    store, rows = Store(out), []
    committed = any(c.settings["committed_share"] or c.settings["committed_agents"] for c in cells)
    shown = [replace(c, settings=own) for c, own in zip(cells, shown_settings(cells), strict=True)]
    for cell, named, names in zip(cells[:CELLS_SHOWN], shown, _distinctions(shown), strict=False):
        times = store.column(cell, "t90")
        rows.append(
            [
                f"{cell.label} {assignments(named.settings, names)}".strip(),
                as_text(cell.settings["observe"]) or "none",
                f"{sum(time is not None for time in times):,} of {len(times):,}",
                time_text(censored_median(times), cell) if times else "",
            ]
        )
        if times and cell.game == "lexicon":
            rows[-1].append(f"{sum(store.column(cell, 'specificity')) / len(times):.2f}")
        if committed:
            taken = sum(time is not None for time in store.column(cell, "t_takeover"))
            rows[-1].append(f"{taken:,} of {len(times):,}" if times else "")
    if len(cells) > CELLS_SHOWN:
        rows.append([f"and {len(cells) - CELLS_SHOWN:,} more"])
    unit = SETTINGS[cells[0].game].time_unit
    header = ["Cell", "Observed", "Converged", f"Median {unit}s to 90%"]
    header += ["Specificity"] * (cells[0].game == "lexicon") + ["Taken over"] * committed
    print_table(header, rows)


def _distinctions(cells: list["Cell"]) -> list[list[str]]:
    """For each cell, enough of its settings to tell it from the others with its label."""
    from conv_experiments.store.cell import as_text

    chosen: dict[str, list[str]] = {cell.id: [] for cell in cells}
    groups: dict[tuple[str, ...], list[Cell]] = {}
    for cell in cells:
        groups.setdefault((cell.label,), []).append(cell)
    for name in dict.fromkeys(name for cell in cells for name in cell.settings):
        split: dict[tuple[str, ...], list[Cell]] = {}
        for key, group in groups.items():
            values = [as_text(cell.settings.get(name)) for cell in group]
            differs = len(set(values)) > 1
            for cell, value in zip(group, values, strict=True):
                split.setdefault((*key, value) if differs else key, []).append(cell)
                if name in cell.settings and (differs or (name == "learner" and not cell.label)):
                    chosen[cell.id].append(name)
        groups = split
    return list(chosen.values())
