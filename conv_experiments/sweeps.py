"""Running a study into a folder, doing only what the folder lacks."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from conv_envs.validation import Checked, Count, InputError, check
from conv_experiments.execution import cluster, local
from conv_experiments.execution.backlog import Backlog
from conv_experiments.execution.batches import on_compiling
from conv_experiments.inputs import Inputs
from conv_experiments.progress import Progress, clock
from conv_experiments.store import Cell, Store, load
from conv_experiments.store.records import Failure, Record
from conv_experiments.study import Study
from conv_experiments.trial import run_seed

if TYPE_CHECKING:
    import polars as pl

DIFFERENT_ERRORS_SHOWN = 5


class _Workers(Checked):
    jobs: Count | None
    scheduler: str | None


class RunsFailed(RuntimeError):
    """Some runs raised. All the others were played and stored, and `load` reads them."""


@dataclass
class Tally:
    """What one call played."""

    cells: list[Cell] = field(default_factory=list)
    played: int = 0
    failed: int = 0
    first_failure: Failure | None = None

    def require_success(self) -> None:
        if failure := self.first_failure:
            error = RunsFailed(f"{self.failed:,} run(s) failed, the first with {failure.error}")
            error.add_note(failure.traceback)
            raise error


def sweep(
    study: Study | str | PathLike[str],
    out: str | PathLike[str],
    jobs: int | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
) -> "pl.DataFrame":
    """Play the runs of `study` that `out` lacks, and return all of them, a row for each.

    They go to `jobs` worker processes (by default one a core), or to the Dask cluster whose
    `scheduler` has that address. With `jobs=1` they stay in this process.
    """
    study = study if isinstance(study, Study) else Study.load(study)
    tally = fill(study, Path(out), jobs, scheduler, Progress(quiet))
    tally.require_success()
    runs = load(out).runs
    return runs.filter(runs["cell"].is_in([cell.id for cell in tally.cells]))


def fill(
    study: Study, out: Path, jobs: int | None, scheduler: str | None, progress: Progress
) -> Tally:
    """`sweep`, without reading the runs back or raising for those that failed."""
    jobs = check(_Workers, {"jobs": jobs, "scheduler": scheduler}).jobs
    if jobs and scheduler:
        raise InputError("give jobs or a scheduler, not both: a cluster has its own workers")
    with ExitStack() as stack:
        stack.enter_context(on_compiling(progress.compiling))
        plan = study.plan(Inputs(Path(study.folder), progress.note))
        client = stack.enter_context(cluster.connect(scheduler)) if scheduler else None
        store = Store(out)
        stack.enter_context(store.only_sweep())
        store.plan([planned.cell for planned in plan])
        backlog = Backlog((planned, ~store.finished(planned.cell)) for planned in plan)
        progress.note(
            f"{len(plan):,} cell(s), {backlog.total:,} run(s): "
            f"{backlog.total - backlog.left:,} stored, {backlog.left:,} to play."
        )
        if client:
            outcomes = cluster.on_cluster(backlog, client, progress)
        else:
            outcomes = local.with_jobs(backlog, jobs, progress)
        tally = collect(backlog, outcomes, stack.enter_context(store.saving()), progress)
    tally.cells = [planned.cell for planned in plan]
    return tally


def collect(
    backlog: Backlog,
    outcomes: local.Outcomes,
    save: Callable[[Cell, Sequence[Record], Sequence[Failure]], None],
    progress: Progress,
    name_failures: bool = True,
) -> Tally:
    """Save each outcome as it comes, report failures, and keep the progress bar moving."""
    tally, errors = Tally(), set[str]()
    started, worked = time.monotonic(), 0.0
    with progress.working(), closing(outcomes):
        if progress.has_bar and backlog.left > 1:  # the first run may take minutes
            progress.show(backlog.total - backlog.left, backlog.total, "runs")
        for batch, outcome in outcomes:
            save(batch.planned.cell, outcome.records, outcome.failures)
            tally.played += len(outcome.records)
            tally.failed += len(outcome.failures)
            for failure in outcome.failures:
                tally.first_failure = tally.first_failure or failure
                if (
                    name_failures
                    and failure.error not in errors
                    and len(errors) < DIFFERENT_ERRORS_SHOWN
                ):
                    errors.add(failure.error)
                    cell, seed = batch.planned.cell, run_seed(batch.planned.seed, failure.run)
                    name = cell.label or cell.settings["learner"]
                    progress.note(f"Run {failure.run} of {name}, seed {seed}: {failure.error}")
            worked += outcome.seconds
            if progress.is_due():
                details = [f"{tally.failed:,} failed"] if tally.failed else []
                if worked and (left := backlog.seconds_left()):
                    details.append(f"{clock(left * (time.monotonic() - started) / worked)} left")
                progress.show(
                    backlog.total - backlog.left, backlog.total, "runs", ", ".join(details)
                )
    return tally
