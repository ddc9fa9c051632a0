"""The `convzoo` command. Commands import their work when they run, so `--help` answers at once."""

import atexit
import gc
import io
import re
import sys
import warnings
from typing import Any, NoReturn

import click

from conv_experiments.cli.elicit import elicit
from conv_experiments.cli.fit import fit
from conv_experiments.cli.listing import list_, network
from conv_experiments.cli.studies import report, reproduce, sweep, table
from conv_experiments.terminal import printable


class _OneLineErrors(click.Group):
    def main(self, *args: Any, **keywords: Any) -> Any:
        keywords["standalone_mode"] = False
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_as_note
                sys.exit(super().main(*args, **keywords))
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            sys.exit(2)
        except click.ClickException as error:
            _stop(f"Error: {error.format_message()}", error.exit_code)
        except ValueError as error:
            from conv_envs.validation import InputError

            if not isinstance(error, InputError):
                raise
            _stop(f"Error: {error}", 2)
        except OSError as error:
            _stop(f"Error: {error}", 1)
        except MemoryError as error:
            from conv_envs.memory import out_of_memory

            _stop(f"Error: {out_of_memory(error)}", 1)
        except click.Abort:
            _stop("Interrupted.", 130)


def _show_as_note(message: Warning | str, *place: Any, **more: Any) -> None:
    click.echo(printable(f"Warning: {message}"), err=True)


def _stop(message: str, status: int) -> NoReturn:
    """One line, but for the indented rows of a file that some refusals show below it."""
    lines = re.sub(r"\n(?!  )", " ", message).split("\n")
    click.echo("\n".join(map(printable, lines)), err=True)
    sys.exit(status)


class _Games(click.Group):
    """A game's flags come from its settings, which are imported only when they are wanted."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        from conv_envs.game.registry import game_names

        return game_names()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        from conv_experiments.cli.run import game_command

        return game_command(cmd_name)


@click.group(cls=_Games, subcommand_metavar="GAME [FLAGS]...")
def run() -> None:
    """Play a game, and see whether a convention emerges.

    Each game lists its own flags, as in: convzoo run lexicon --help

    A game of your own is given as my_module:MY_GAME.
    """


@click.group(
    cls=_OneLineErrors,
    commands=[run, list_, network, sweep, report, table, reproduce, elicit, fit],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="convention-zoo")
def main() -> None:
    """Watch conventions emerge among learning agents on a network.

    Begin with: convzoo run coordination
    """
    # Python's last search for garbage, through all of Numba, would be a fifth of a small run.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a label's characters
        sys.stdout.reconfigure(errors="backslashreplace")
