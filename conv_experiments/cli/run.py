"""`convzoo run GAME`: its flags. The work is in `running`."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal, get_args, get_origin

import click

from conv_envs.game.registry import installed_games
from conv_envs.game.settings import GameSettings
from conv_envs.game.spec import GameSpec
from conv_envs.validation import InputError
from conv_experiments.cli.options import FILE, FOLDER, RUNS, as_json, flag, jobs, reuse_runs
from conv_experiments.planning.games import locate_game
from conv_experiments.planning.options import Options


class _GameCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            raise click.UsageError(_about_unknown_flag(error)) from None


def _about_unknown_flag(error: click.NoSuchOption) -> str:
    typed = error.option_name
    name = typed.lstrip("-").replace("-", "_")
    if games := [game.name for game in installed_games() if name in game.settings.model_fields]:
        return f"{flag(name)} is a setting of the {' and the '.join(games)} game"
    return f"{error.format_message()} A learner's parameter is given as --param {name}=VALUE"


def game_command(game: str) -> click.Command:
    """Return the command that runs a game, by name or as module:NAME. Each setting is a flag."""
    found = locate_game(game)
    spec = found.spec
    unit = f"{spec.time_unit}s"
    other_units = "".join(
        f" With {flag(name)} {value}, times are in {word}s."
        for (name, value), word in spec.other_time_units.items()
    )
    hold, threshold = (Options.model_fields[name].default for name in ("hold", "threshold"))
    measures = spec.measures

    @click.command(game, cls=_GameCommand, help=spec.summary)
    @click.option(
        "--learner",
        metavar="NAME",
        default=spec.default_learner,
        show_default=True,
        help="A name from `convzoo list`, my_module:MyClass, or a mix: gist-q=0.3+q=0.7.",
    )
    @click.option("--advice", is_flag=True, help="Add teacher-student advice.")
    @click.option(
        "--param",
        "parameters",
        metavar="NAME=VALUE",
        multiple=True,
        help="A parameter of the learner or of advice. q.alpha=0.2 is for one learner of a mix.",
    )
    @click.option("--runs", type=RUNS, default=1, metavar="N", help="Runs to play.")
    @click.option(
        "--seed",
        type=click.IntRange(0, 2**53 - 1),
        default=0,
        metavar="S",
        help="The first run's seed, from which the others' follow.",
    )
    @click.option("--limit", metavar="T", help=f"Give up after this many {unit}.{other_units}")
    @click.option(
        "--hold", metavar="T", help=f"The {unit} that a lead must last.  [default: {hold}]"
    )
    @click.option(
        "--threshold",
        metavar="SHARE",
        help=f"The adoption that makes a convention.  [default: {threshold}]",
    )
    @click.option(
        "--start",
        metavar="SHARES|ATTRIBUTE",
        help="First choices: a share for each action, as in 0.7,0.3, or a node attribute.",
    )
    @click.option("--play-on", is_flag=True, help="Play to the limit, even after a convention.")
    @click.option(
        "--adoption",
        type=click.Choice(measures),
        help=f"What adoption is measured on.  [default: {measures[0]}]",
    )
    @click.option(
        "--target",
        metavar=spec.convention.upper(),
        help="Time the arrival of this convention, whatever stood at the start.",
    )
    @click.option("--burn-in", metavar="T", help=f"The first {unit}, which means leave out.")
    @click.option(
        "--record",
        metavar="NAME=FUNCTION",
        multiple=True,
        help="A quantity of your own to follow and average, as in m=my_module:my_function.",
    )
    @jobs
    @as_json
    @click.option("--out", type=FOLDER, metavar="DIR", help="Store the runs, for `convzoo report`.")
    @click.option(
        "--every",
        metavar="T",
        help=f"Store the series at intervals of so many {unit}.  [default: ever longer ones]",
    )
    @reuse_runs
    @click.option("--plot", type=FILE, help="Draw adoption and efficacy over time.")
    @click.option("--live", is_flag=True, help="Watch a run in a window, and steer it.")
    @click.option(
        "--slider",
        "sliders",
        metavar="NAME=LOW,HIGH",
        multiple=True,
        help="A parameter to steer in that window.  [default: those that are real numbers]",
    )
    @click.option("--animate", type=FILE, metavar="FILE.gif", help="Film the first run.")
    @click.option(
        "--export",
        type=FILE,
        help="Write the first run's agents as .csv, or with their network as .gexf or .graphml.",
    )
    def command(**options: Any) -> None:
        from conv_experiments.cli.running import run_game

        run_game(found, **options)

    own = setting_options(spec)
    if taken := sorted({each.opts[0] for each in own} & {each.opts[0] for each in command.params}):
        raise InputError(
            f"the {game} game's setting {taken[0]} needs another name: every run has that"
        )
    command.params += own
    return command


def offered_settings(spec: GameSpec) -> dict[str, str]:
    """Return the help of each setting that has a meaning in a game, with the choices it takes."""
    model, offered = spec.settings, {}
    refused = [] if model.takes_weights else ["weight"]
    if model.plays_contacts is GameSettings.plays_contacts:
        refused += "time_column", "time_format"
    for name, field in model.model_fields.items():
        choices = spec.blocks if name == "observe" else list(_choices(field.annotation))
        text = field.description or ""
        if name == "events" and not model.payoff_settings:
            text = text.removeprefix("new payoffs, or ")
        if name not in refused:
            offered[name] = f"{text} ({', '.join(choices)})" if len(choices) > 1 else text
    return offered


def _choices(annotation: Any) -> Iterator[str]:
    for part in get_args(annotation):
        yield from [part] if get_origin(annotation) is Literal else _choices(part)


def _list_depth(annotation: Any) -> int:
    """1 for a list, 2 for a matrix, and otherwise 0."""
    inner = max(map(_list_depth, get_args(annotation)), default=0)
    return inner + (get_origin(annotation) is tuple)


def _joined(separator: str, _context: Any, _option: Any, values: tuple[str, ...]) -> str | None:
    return separator.join(values) if values else None


def setting_options(spec: GameSpec) -> list[click.Parameter]:
    """Return an option for each of a game's settings. Those that it refuses are not shown.

    The values stay text. The game converts and checks them, as it does in Python.
    """
    options: list[click.Parameter] = []
    offered = offered_settings(spec)
    for name, field in spec.settings.model_fields.items():
        text = offered.get(name, "")
        option = partial(click.Option, [flag(name)], hidden=name not in offered)
        text = f"{text[:1].upper()}{text[1:]}."
        if name == "observe":
            text += "  [default: what the learner needs]"
        elif field.default not in (None, (), False):
            text += f"  [default: {field.default}]"
        if field.annotation is bool:
            options.append(option(is_flag=True, default=None, help=text))
        elif depth := _list_depth(field.annotation):
            join = partial(_joined, ",;"[depth - 1])
            options.append(option(metavar="LIST", multiple=True, callback=join, help=text))
        else:
            options.append(option(metavar="VALUE", help=text))
    return options
