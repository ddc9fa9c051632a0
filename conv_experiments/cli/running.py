"""The work of `convzoo run`."""

import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from typing import Any

import click
import numpy as np

from conv_agents import TeacherStudent
from conv_envs.settings import SETTINGS
from conv_envs.validation import InputError
from conv_experiments.cli import summary
from conv_experiments.cli.options import flag, print_json, require_writable
from conv_experiments.execution import local
from conv_experiments.execution.backlog import Backlog
from conv_experiments.execution.batches import on_compiling
from conv_experiments.inputs import Inputs
from conv_experiments.options import Options
from conv_experiments.population import parameter_key
from conv_experiments.progress import Progress
from conv_experiments.relevance import idle_settings
from conv_experiments.store import Cell, Store
from conv_experiments.store.records import Failure, Record
from conv_experiments.study import Planned
from conv_experiments.sweeps import Tally, collect
from conv_experiments.trial import Trial


def run_game(
    game: str,
    parameters: Sequence[str],
    runs: int,
    seed: int,
    jobs: int | None,
    as_json: bool,
    out: Path | None,
    plot: Path | None,
    animate: Path | None,
    **flags: Any,
) -> None:
    values = {name: value for name, value in flags.items() if value is not None}
    progress = Progress()
    # Whatever a user's learner prints goes with the notes, and leaves the results readable.
    with on_compiling(progress.compiling), redirect_stdout(sys.stderr):
        trial = _trial(game, values, parameters, Inputs(note=progress.note))
        if plot:
            require_writable("--plot", plot, (".png", ".pdf", ".svg"))
        if animate:
            from conv_envs.rendering.picture import require_drawable

            require_drawable(trial.settings["n_agents"])
            require_writable("--animate", animate, (".gif",))
        planned = Planned(trial.cell(seed, runs), trial, seed)
        records, tally = _play(planned, jobs, out, bool(plot), progress)

    cell = planned.cell
    figures = summary.summarise(cell, records, tally.failed)
    if as_json:
        settings = {"game": game, **trial.settings, "runs": runs, "seed": seed}
        listed = [summary.run_as_json(record) for record in records]
        print_json({"settings": settings, "summary": figures, "runs": listed})
    elif records:
        from conv_experiments.cli.tables import print_table

        print_table([], summary.summary_rows(cell, figures, records), _title(cell))
    if plot and records:
        from conv_experiments.report import plot_runs

        observed = tuple(cell.settings["observe"])
        plot_runs([record.result(game, observed) for record in records], plot, _title(cell))
        progress.note(f"Wrote {plot}")
    if animate and records:
        _animate(planned, animate, progress)
    if failure := tally.first_failure:
        if not records and failure.error.startswith("InputError: "):
            raise InputError(failure.error.removeprefix("InputError: "))
        progress.note(failure.traceback.rstrip())
        raise click.ClickException(f"{tally.failed:,} of {runs:,} run(s) failed")


def _trial(game: str, values: dict[str, Any], parameters: Sequence[str], inputs: Inputs) -> Trial:
    given = {}
    advice = TeacherStudent.defaults(game)
    for parameter in parameters:
        name, equals, value = (part.strip() for part in parameter.partition("="))
        if not equals or not name:
            raise InputError(f"--param should be NAME=VALUE, as in alpha=0.2 (got {parameter!r})")
        owner, dot, name = name.rpartition(".")
        name = name.replace("-", "_")
        is_plain = not owner and not (values["advice"] and name in advice)
        given[parameter_key(game, name) if is_plain else owner + dot + name] = value
    trial = Trial.resolve(game, values | given, inputs, strict=False)
    for key in given.keys() - trial.accepted:
        name = key.removeprefix("learner.")
        if name in SETTINGS[game].model_fields or name in Options.model_fields:
            raise InputError(f"{name} is not a parameter of this learner: use {flag(name)}")
        allowed = {key.removeprefix("learner.") for key in trial.accepted if "." in key}
        Trial.require_accepted([name], allowed | advice.keys() & trial.accepted, "parameter")
    for name, needs in idle_settings(trial.keywords, values).items():
        inputs.note(f"Note: {flag(name)} does nothing here: it needs {needs}.")
    return trial


def _play(
    planned: Planned, jobs: int | None, out: Path | None, histories: bool, progress: Progress
) -> tuple[list[Record], Tally]:
    """All the cell's runs in order: those that `out` already holds, and the rest played now."""
    cell = planned.cell
    records: list[Record] = []
    with ExitStack() as stack:
        write = None
        if out:
            store = Store(out)
            store.add(cell)
            if records := store.records(cell, histories):
                progress.note(f"{len(records):,} of {cell.planned:,} run(s) are already in {out}.")
            write = stack.enter_context(store.saving())

        def save(cell: Cell, new: Sequence[Record], failures: Sequence[Failure]) -> None:
            records.extend(record if histories else record._replace(history=b"") for record in new)
            if write:
                write(cell, new, failures)

        missing = np.ones(cell.planned, bool)
        missing[[record.run for record in records]] = False
        backlog = Backlog([(planned, missing)])
        if backlog.left == 1:
            outcomes = local.in_this_process(backlog, _bar(planned.trial, progress), jobs)
        elif jobs:
            outcomes = local.with_jobs(backlog, jobs, progress)
        else:
            outcomes = local.wherever_is_quicker(backlog, progress)
        tally = collect(backlog, outcomes, save, progress, name_failures=cell.planned > 1)
    return sorted(records), tally


def _bar(trial: Trial, progress: Progress) -> Callable[[Any], None]:
    unit = f"{SETTINGS[trial.game].time_unit}s"

    def watch(moment: Any) -> None:
        if progress.is_due():
            detail = f"adoption {moment.adoption:.0%}, efficacy {moment.efficacy:.0%}"
            progress.show(moment.time, trial.limit, unit, detail)

    return watch


def _animate(planned: Planned, path: Path, progress: Progress) -> None:
    """Play the first run again. Filming it the first time would spoil its `seconds`."""
    from conv_agents.animation import Animation

    env = planned.trial.environment()
    animation, bar = Animation(env), _bar(planned.trial, progress)

    def watch(moment: Any) -> None:
        animation(moment)
        bar(moment)

    with progress.working(), on_compiling(progress.compiling), redirect_stdout(sys.stderr):
        planned.trial.run(planned.seed, watch, env)
        animation.save(path)
    progress.note(f"Wrote {path}")


def _title(cell: Cell) -> str:
    settings = cell.settings
    learner = settings["learner"] + (" with advice" if settings["advice"] else "")
    game = f"{settings.get('mode', '')} {cell.game}".strip()
    network = f"{Path(settings['network']).name} network"
    return f"{learner}, {game} game, {network} of {settings['n_agents']:,} agents"
