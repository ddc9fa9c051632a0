"""Running a study into a folder, doing only what the folder lacks."""

from collections.abc import Collection
from contextlib import ExitStack, closing
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from conv_envs.validation import Checked, Count, InputError, check, unknown
from conv_experiments.execution import local
from conv_experiments.execution.backlog import Backlog
from conv_experiments.execution.batches import on_compiling
from conv_experiments.execution.cluster import Cluster
from conv_experiments.execution.collecting import SweepOutcome, collect
from conv_experiments.execution.dispatch import dispatch
from conv_experiments.execution.progress import Progress
from conv_experiments.execution.replay import with_revisions
from conv_experiments.planning.inputs import Inputs
from conv_experiments.planning.study import PlannedCell, Study
from conv_experiments.store import Store, load
from conv_experiments.store.series import require_room_for_series
from conv_experiments.terminal import printable, prints_to_stderr

if TYPE_CHECKING:
    import polars as pl


class _SweepOptions(Checked):
    jobs: Count | None
    scheduler: str | None
    reuse_runs: bool


class RunsFailed(RuntimeError):
    """Some runs raised. All the others were played and stored, and `load` reads them."""


def sweep(
    study: Study | str | PathLike[str],
    out: str | PathLike[str],
    jobs: int | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
    reuse_runs: bool = False,
) -> "pl.DataFrame":
    """Play the runs of a study that a folder lacks, and store them there.

    You can stop it at any time. That loses each worker's current run, and up to about a quarter of
    a second of its finished ones. Local workers end with the process that started them.

    Args:
        study: a `Study`, the path of a study file, or the name of one that ships with us.
        out: the folder of results, which is made if need be.
        jobs: the number of worker processes, by default one a core. With 1, the runs stay in this
            process.
        scheduler: the address of a Dask scheduler, whose workers then play the runs.
        quiet: whether to leave out the notes and the progress bar.
        reuse_runs: your word that a learner which can't replay has not changed. Otherwise the
            stored runs of your own learner are reused only if one of them replays exactly.

    Returns:
        A row for each of the study's runs, stored earlier or played now.

    Raises:
        RunsFailed: if any run raised, once all the others are stored.
    """
    study = study if isinstance(study, Study) else Study.load(study)
    played = play_missing(study, Path(out), jobs, scheduler, Progress(quiet), reuse_runs)
    if failure := played.first_failure:
        error = RunsFailed(
            f"{played.failed:,} run(s) failed, the first with {printable(failure.error)}"
        )
        error.add_note(printable(failure.traceback, keep="\n"))
        raise error
    runs = load(out).runs
    return runs.filter(runs["cell"].is_in([cell.id for cell in played.cells]))


def play_missing(
    study: Study,
    out: Path,
    jobs: int | None,
    scheduler: str | None,
    progress: Progress,
    reuse_runs: bool = False,
    only: Collection[str] = (),
) -> SweepOutcome:
    """Do the work of `sweep`, and return its cells and failures without reading or raising.

    If it plays `only` the variants with some labels, the folder's other cells stay as they are.
    """
    options = check(_SweepOptions, {"jobs": jobs, "scheduler": scheduler, "reuse_runs": reuse_runs})
    if options.jobs and scheduler:
        raise InputError("give jobs or a scheduler, not both: a cluster has its own workers")
    with ExitStack() as stack:
        stack.enter_context(on_compiling(progress.compiling))
        with prints_to_stderr():
            plan = study.plan(Inputs(Path(study.folder), progress.note))
        plan = _with_labels(plan, only) if only else plan
        require_room_for_series(plan, out)
        play = partial(local.with_jobs, jobs=options.jobs, progress=progress)
        if scheduler:
            cluster = stack.enter_context(closing(Cluster(scheduler, progress)))
            play = partial(dispatch, pool=cluster)
        store = Store(out)
        stack.enter_context(store.only_sweep())
        plan = with_revisions(plan, store, play, progress, options.reuse_runs)
        kept = [cell for cell in store.cells() if only and cell.current and cell.label not in only]
        store.plan([*kept, *(planned.cell for planned in plan)])
        backlog = Backlog((planned, ~store.finished(planned.cell)) for planned in plan)
        progress.note(
            f"{len(plan):,} cell(s), {backlog.total:,} run(s): "
            f"{backlog.total - backlog.left:,} stored, {backlog.left:,} to play."
        )
        played = collect(backlog, play(backlog), stack.enter_context(store.saving()), progress)
    played.cells = [planned.cell for planned in plan]
    return played


def _with_labels(plan: list[PlannedCell], labels: Collection[str]) -> list[PlannedCell]:
    known = dict.fromkeys(planned.cell.label for planned in plan if planned.cell.label)
    if not known:
        raise InputError("a task is the label of a variant, and this study has none")
    if missing := [label for label in labels if label not in known]:
        raise unknown("task", missing[0], known)
    return [planned for planned in plan if planned.cell.label in labels]
