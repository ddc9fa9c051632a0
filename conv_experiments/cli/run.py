"""`convzoo run GAME`: its flags. The work is in `running`."""

from typing import Any

import click

from conv_envs.settings import SETTINGS
from conv_experiments.cli.options import FILE, FOLDER, RUNS, as_json, jobs, setting_options
from conv_experiments.options import DEFAULT_LEARNERS, Options

GAMES = {
    "coordination": "Agents are paid for choosing the same action as their neighbours.",
    "lexicon": "Agents are paid for using the same word for a concept as their neighbours.",
}


@click.group()
def run() -> None:
    """Play a game with a learner, and see whether a convention emerges.

    Each game lists its own flags, as in: convzoo run lexicon --help
    """


def _add_command(game: str) -> None:
    unit = f"{SETTINGS[game].time_unit}s"
    hold = Options.model_fields["hold"].default

    @run.command(game, help=GAMES[game])
    @click.option(
        "--learner",
        metavar="NAME",
        default=DEFAULT_LEARNERS[game],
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
    @click.option("--runs", type=RUNS, default=1, metavar="N", help="Runs to play.  [default: 1]")
    @click.option(
        "--seed",
        type=click.IntRange(0, 2**53 - 1),
        default=0,
        metavar="S",
        help="The first run's seed, from which the others' follow.  [default: 0]",
    )
    @click.option("--limit", metavar="T", help=f"Give up after this many {unit}.")
    @click.option(
        "--hold", metavar="T", help=f"The {unit} that a lead must last.  [default: {hold}]"
    )
    @click.option("--play-on", is_flag=True, help="Play to the limit, even after a convention.")
    @jobs
    @as_json
    @click.option("--out", type=FOLDER, metavar="DIR", help="Store the runs, for `convzoo report`.")
    @click.option("--plot", type=FILE, help="Draw adoption and efficacy over time.")
    @click.option("--animate", type=FILE, metavar="FILE.gif", help="Film the first run.")
    def command(**options: Any) -> None:
        from conv_experiments.cli.running import run_game

        run_game(game, **options)

    command.params += setting_options(SETTINGS[game])


for _game in SETTINGS:
    _add_command(_game)
