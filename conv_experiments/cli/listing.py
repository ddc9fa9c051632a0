"""`convzoo list` and `convzoo network`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from conv_experiments.cli.options import as_json, flag, print_json

if TYPE_CHECKING:
    from conv_envs import GameSpec


@click.command("list")
@click.option(
    "--extras", is_flag=True, help="Also load the learners that need an extra, as dqn does."
)
@as_json
def list_(extras: bool, as_json: bool) -> None:
    """Show the games and learners, with their settings and defaults."""
    from conv_agents import TeacherStudent
    from conv_envs.game.registry import installed_games
    from conv_envs.game.rules import Rules
    from conv_experiments.cli.run import offered_settings
    from conv_experiments.cli.tables import print_table
    from conv_experiments.planning.cell import as_text, plain
    from conv_experiments.planning.registry import registered

    specs = installed_games()
    learners = {name: _about(name, specs, extras) for name in sorted(registered())}
    models = {spec.name: spec.settings for spec in specs}
    advice = {game: TeacherStudent.defaults(game) for game in models}
    if as_json:
        games = {game: dict(model()) for game, model in models.items()}
        print_json(plain({"games": games, "learners": learners, "advice": advice}))
        return
    for spec in specs:
        rows = [
            [flag(name), as_text(spec.settings.model_fields[name].default), text]
            for name, text in offered_settings(spec).items()
            if name != "relink" or spec.rules_type.failures is not Rules.failures
        ]
        print_table(["Setting", "Default", "Meaning"], rows, f"convzoo run {spec.name}")
    rows = [[name, *_cells(about)] for name, about in learners.items()]
    rows.append(["--advice", "", _by_game(advice)])
    print_table(["Learner", "Observes", "Games, and the defaults of --param"], rows, "Learners")


def _about(name: str, specs: list["GameSpec"], extras: bool) -> dict[str, Any]:
    from conv_envs.validation import InputError
    from conv_experiments.planning.registry import find_learner, needed_extra

    if not extras and (extra := needed_extra(name)):  # importing torch takes seconds
        return {"extra": extra}
    try:
        cls = find_learner(name).cls
    except InputError as error:
        return {"unavailable": str(error)}
    needs = {spec.name: cls.for_game(spec).needs for spec in specs if cls.suits(spec)}
    return {
        "needs": cls.needs,
        "needs_in": {game: blocks for game, blocks in needs.items() if blocks != cls.needs},
        "defaults": {game: cls.defaults(game) for game in needs},
    }


def _cells(about: Mapping[str, Any]) -> list[str]:
    if "extra" in about:
        return ["", f"needs {about['extra']}; --extras shows its defaults"]
    if "unavailable" in about:
        return ["", f"unavailable: {about['unavailable']}"]
    elsewhere = [f"{game}: {', '.join(blocks)}" for game, blocks in about["needs_in"].items()]
    return ["\n".join([", ".join(about["needs"]), *elsewhere]), _by_game(about["defaults"])]


def _by_game(defaults: Mapping[str, Mapping[str, Any]]) -> str:
    from conv_experiments.cli.tables import assignments

    games: dict[str, list[str]] = {}
    for game, values in defaults.items():
        games.setdefault(assignments(values), []).append(game)
    return "\n".join(f"{', '.join(names)}: {text}".rstrip(": ") for text, names in games.items())


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--columns", metavar="A,B", help="The two id columns, by name or counted from 1.")
@click.option("--nodes", metavar="FILE", help="A table with a row for each node, joined by id.")
@click.option("--weight", metavar="NAME", help="The column or attribute of weights, or repeats.")
@click.option("--time-column", metavar="NAME", help="The column or attribute of times, or two.")
@click.option("--time-format", metavar="FORMAT", help="How dates are written, as in %d/%m/%Y.")
@click.option("--encoding", metavar="NAME", help="The encoding of text that isn't UTF-8.")
@as_json
def network(file: Path, columns: str | None, as_json: bool, **reading: Any) -> None:
    """Show what a network file holds, and what was merged or dropped."""
    from conv_envs.game.settings import ActionSettings
    from conv_envs.network_files import read_network
    from conv_envs.validation import check
    from conv_experiments.cli.tables import print_table
    from conv_experiments.execution.batches import on_compiling
    from conv_experiments.execution.progress import Progress
    from conv_experiments.planning.cell import plain

    progress = Progress()
    with on_compiling(progress.compiling):
        ids = check(ActionSettings, {"columns": columns}).columns
        loaded = read_network(file, ids, **reading)
        summary = plain(loaded.summary())
    if as_json:
        progress.note(loaded.describe())
        print_json(summary)
        return
    rows = [
        [name.replace("_", " "), "; ".join(value) if isinstance(value, list) else str(value)]
        for name, value in summary.items()
    ]
    print_table([], [row for row in rows if row[1]])
