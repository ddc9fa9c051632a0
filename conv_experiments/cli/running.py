"""The work of `convzoo run`."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
import numpy as np

from conv_agents import TeacherStudent
from conv_agents.training.result import Result
from conv_envs.complete_network import require_room_for_edges
from conv_envs.validation import InputError
from conv_experiments.cli import summary
from conv_experiments.cli.options import flag, print_json, require_writable
from conv_experiments.cli.plotting import RunsToPlot, show_live
from conv_experiments.execution import local
from conv_experiments.execution.backlog import Backlog
from conv_experiments.execution.batches import on_compiling
from conv_experiments.execution.collecting import SweepOutcome, collect
from conv_experiments.execution.dispatch import Outcomes
from conv_experiments.execution.progress import Progress, Status
from conv_experiments.execution.replay import with_revisions
from conv_experiments.naming import SHARED
from conv_experiments.planning.games import FoundGame
from conv_experiments.planning.inputs import Inputs
from conv_experiments.planning.options import Options
from conv_experiments.planning.population import parameter_key
from conv_experiments.planning.relevance import idle_settings
from conv_experiments.planning.study import PlannedCell
from conv_experiments.planning.trial import Trial
from conv_experiments.store import Cell, Store
from conv_experiments.store.records import Failure, Record
from conv_experiments.store.series import require_room_for_series
from conv_experiments.terminal import prints_to_stderr


def run_game(
    game: FoundGame,
    parameters: Sequence[str],
    record: Sequence[str],
    runs: int,
    seed: int,
    jobs: int | None,
    as_json: bool,
    out: Path | None,
    plot: Path | None,
    animate: Path | None,
    export: Path | None,
    reuse_runs: bool,
    live: bool,
    sliders: Sequence[str],
    **flags: Any,
) -> None:
    """Play `runs` runs of a game, print their summary, and write the files that were asked for.

    The arguments are the flags of `convzoo run`. `flags` has the game's settings and the run's
    options, with None for those not given.
    """
    values = {name: value for name, value in flags.items() if value is not None}
    values |= {"record": _by_name(record)} if record else {}
    progress = Progress()
    # Whatever a user's learner prints goes with the notes, and leaves the results readable.
    with on_compiling(progress.compiling), prints_to_stderr():
        trial = _trial(game, values, parameters, Inputs(note=progress.note))
        if live or sliders:
            others = {"--runs": runs > 1, "--json": as_json, "--out": out, "--plot": plot}
            _require_live_alone(live, others | {"--animate": animate, "--export": export})
            show_live(trial, seed, sliders, has_limit="limit" in values)
            return
        if trial.every and not (out or plot):
            progress.note("Note: --every does nothing here: it needs --out or --plot.")
        if plot:
            require_writable("--plot", plot, (".png", ".pdf", ".svg"))
        if animate:
            from conv_envs.rendering.picture import require_drawable

            require_drawable(trial.settings["n_agents"])
            require_writable("--animate", animate, (".gif",))
        if export:
            _require_exportable(export, trial)
        planned, latest = (
            PlannedCell(trial.cell(seed, runs), trial, seed),
            _Latest(trial, bool(export)),
        )
        to_plot = RunsToPlot(planned) if plot else None
        records, played = _play(planned, jobs, out, reuse_runs, to_plot, latest, progress)

    cell = planned.cell
    figures = summary.summarise(cell, records, played.failed)
    title = _title(cell, figures["shares_a_policy"])
    if as_json:
        settings = {"game": game.name, **trial.settings, "runs": runs, "seed": seed}
        listed = [summary.run_as_json(cell, record) for record in records]
        print_json({"settings": settings, "summary": figures, "runs": listed})
    elif records:
        from conv_experiments.cli.tables import print_table

        print_table([], summary.summary_rows(cell, figures, records), title)
    if plot and to_plot and records:
        to_plot.draw(plot, title)
        if to_plot.are_thinned:
            progress.note(
                f"Note: {out} keeps ever fewer of a run's times, so noise seems to fade in the "
                "plot. Leave out --out, or store the runs with --every."
            )
        progress.note(f"Wrote {plot}")
    if animate and records:
        _animate(planned, animate, progress)
    if export and records:
        _export(planned, records[0], latest, export, progress)
    if failure := played.first_failure:
        if not records and failure.error.startswith("InputError: "):
            raise InputError(failure.error.removeprefix("InputError: "))
        if not failure.traceback:
            raise click.ClickException(
                f"{played.failed:,} of {runs:,} run(s) failed: {failure.error}"
            )
        progress.note(failure.traceback.rstrip())
        raise click.ClickException(f"{played.failed:,} of {runs:,} run(s) failed")


def _require_live_alone(live: bool, others: dict[str, Any]) -> None:
    if not live:
        raise InputError("--slider needs --live")
    if given := [name for name, value in others.items() if value]:
        raise InputError(f"--live shows one run and keeps nothing, so it can't go with {given[0]}")


def _by_name(record: Sequence[str]) -> dict[str, str]:
    """Return the functions of `--record` by their names."""
    functions: dict[str, str] = {}
    for text in record:
        name, equals, function = (part.strip() for part in text.partition("="))
        if not equals:
            raise InputError(
                f"--record should be NAME=FUNCTION, as in m=my_module:my_function (got {text!r})"
            )
        if functions.setdefault(name, function) != function:
            raise InputError(f"--record has the name {name!r} twice")
    return functions


def _trial(
    game: FoundGame, values: dict[str, Any], parameters: Sequence[str], inputs: Inputs
) -> Trial:
    given = {}
    advice = TeacherStudent.defaults(game.spec)
    for parameter in parameters:
        name, equals, value = (part.strip() for part in parameter.partition("="))
        if not equals or not name:
            raise InputError(f"--param should be NAME=VALUE, as in alpha=0.2 (got {parameter!r})")
        owner, dot, name = name.rpartition(".")
        name = name.replace("-", "_")
        is_plain = not owner and not (values["advice"] and name in advice)
        given[parameter_key(game.spec, name) if is_plain else owner + dot + name] = value
    trial = Trial.resolve(game, values | given, inputs, strict=False)
    for key in given.keys() - trial.accepted:
        name = key.removeprefix("learner.")
        if name in game.spec.settings.model_fields or name in Options.model_fields:
            raise InputError(f"{name} is not a parameter of this learner: use {flag(name)}")
        allowed = {key.removeprefix("learner.") for key in trial.accepted if "." in key}
        Trial.require_accepted([name], allowed | advice.keys() & trial.accepted, "parameter")
    for name, needs in idle_settings(game.spec, trial.keywords, values).items():
        inputs.note(f"Note: {flag(name)} does nothing here: it needs {needs}.")
    return trial


def _play(
    planned: PlannedCell,
    jobs: int | None,
    out: Path | None,
    reuse_runs: bool,
    to_plot: RunsToPlot | None,
    latest: "_Latest",
    progress: Progress,
) -> tuple[list[Record], SweepOutcome]:
    """All the cell's runs in order: those that `out` already holds, and the rest played now."""
    records: list[Record] = []

    def play(backlog: Backlog) -> Outcomes:
        if backlog.left == 1:
            return local.in_this_process(backlog, latest.watch, jobs, latest.keep)
        if jobs:
            return local.with_jobs(backlog, jobs, progress)
        return local.wherever_is_quicker(backlog, progress)

    with ExitStack() as stack:
        write = None
        if out:
            require_room_for_series([planned], out)
            store = Store(out)
            (planned,) = with_revisions([planned], store, play, progress, reuse_runs)
            store.add(planned.cell)
            if records := store.records(planned.cell, histories=bool(to_plot)):
                stored = f"{len(records):,} of {planned.cell.planned:,}"
                progress.note(f"{stored} run(s) are already in {out}.")
            write = stack.enter_context(store.saving())
        if to_plot:
            planned = to_plot.with_whole_histories(planned)
            for record in records:
                to_plot.add_stored(record)

        def save(cell: Cell, new: Sequence[Record], failures: Sequence[Failure]) -> None:
            new = [*map(to_plot.add_played, new)] if to_plot else new
            records.extend(record._replace(history=b"") for record in new)
            if write:
                write(cell, new, failures)

        missing = np.ones(planned.cell.planned, bool)
        missing[[record.run for record in records]] = False
        backlog = Backlog([(planned, missing)])
        played = collect(
            backlog,
            play(backlog),
            save,
            progress,
            within_run=latest.status if backlog.left == 1 else None,
            name_failures=planned.cell.planned > 1,
        )
    return sorted(records, key=lambda record: record.run), played


class _Latest:
    """The last moment of a run in this process, for the progress line, and its result if wanted."""

    def __init__(self, trial: Trial, keeps_results: bool = False) -> None:
        self._limit, self._unit = trial.limit, f"{trial.spec.time_unit_for(trial.settings)}s"
        self._moments: Any = None
        self.results: list[Result] = []
        self.keep = self.results.append if keeps_results else None

    def watch(self, moments: Any) -> None:
        self._moments = moments

    def tracker(self) -> Any:
        from conv_experiments.execution.sampler import Sampler

        return Sampler(self.watch)

    def status(self) -> Status:
        if (moments := self._moments) is None:
            return Status(0, self._limit, self._unit, [])
        details = [f"adoption {moments.adoption[-1]:.0%}", f"efficacy {moments.efficacy[-1]:.0%}"]
        return Status(moments.time + moments.units - 1, self._limit, self._unit, details)


def _animate(planned: PlannedCell, path: Path, progress: Progress) -> None:
    """Play the first run again. Filming it the first time would spoil its `seconds`."""
    from conv_agents.training.animation import Animation

    env = planned.trial.environment()
    animation, latest = Animation(env), _Latest(planned.trial)

    with progress.showing(latest.status), on_compiling(progress.compiling), prints_to_stderr():
        planned.trial.run(planned.seed, animation, env, stories=False, trackers=[latest.tracker()])
        animation.save(path)
    progress.note(f"Wrote {path}")


def _require_exportable(path: Path, trial: Trial) -> None:
    from conv_experiments.export import require_exportable

    require_exportable(path, trial.settings["network"])
    if trial.keywords["network"] == "complete" and path.suffix.lower() != ".csv":
        require_room_for_edges(trial.settings["n_agents"])


def _export(
    planned: PlannedCell, first: Record, latest: _Latest, path: Path, progress: Progress
) -> None:
    """A run that was stored, or was one of several, has left no stories, and is played again."""
    from conv_experiments.export import export_agents

    result = next((each for each in latest.results if each.seed == first.seed), None)
    if result is None:
        with progress.showing(latest.status), on_compiling(progress.compiling), prints_to_stderr():
            result = planned.trial.run(first.seed, trackers=[latest.tracker()])
        if (result.plays, result.efficacy) != (first.plays, first.efficacy):
            progress.note("Note: the run did not replay, so the export shows another like it.")
    export_agents(result, path)
    which = f" for the first run, with seed {first.seed}" * (planned.cell.planned > 1)
    progress.note(f"Wrote {path}{which}")


def _title(cell: Cell, shares_a_policy: bool) -> str:
    settings = cell.settings
    learner = settings["learner"] + (" with advice" if settings["advice"] else "")
    learner += f" ({SHARED})" if shares_a_policy else ""
    game = f"{settings.get('mode', '')} {cell.game}".strip()
    network = f"{Path(settings['network']).name} network"
    return f"{learner}, {game} game, {network} of {settings['n_agents']:,} agents"
