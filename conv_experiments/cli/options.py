"""Options that several commands share, and the flags made from the games' settings."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from conv_envs.settings import GameSettings
from conv_envs.validation import InputError

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
jobs = click.option(
    "--jobs", type=click.IntRange(1, 1024), metavar="J", help="Cores to use.  [default: all]"
)
FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
RUNS = click.IntRange(1, 10_000_000)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def setting_help(field: FieldInfo) -> str:
    choices = list(_choices(field.annotation))
    text = field.description or ""
    return f"{text} ({', '.join(choices)})" if len(choices) > 1 else text


def _choices(annotation: Any) -> Iterator[str]:
    for part in get_args(annotation):
        yield from [part] if get_origin(annotation) is Literal else _choices(part)


def setting_options(model: type[GameSettings]) -> list[click.Parameter]:
    """The values stay text. The model converts and checks them, as it does in Python."""
    options: list[click.Parameter] = []
    for name, field in model.model_fields.items():
        text = setting_help(field)
        text = f"{text[:1].upper()}{text[1:]}."
        if name == "observe":
            text += "  [default: what the learner needs]"
        elif field.default not in (None, (), False):
            text += f"  [default: {field.default}]"
        if field.annotation is bool:
            options.append(click.Option([flag(name)], is_flag=True, default=None, help=text))
        else:
            options.append(click.Option([flag(name)], metavar="VALUE", help=text))
    return options


def require_writable(option: str, path: Path, suffixes: Collection[str]) -> None:
    """Refuse an output file now, not after the runs. Its folder is made if need be."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{option} should end in {', '.join(suffixes)} (got {str(path)!r})")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        existed = os.path.lexists(path)
        path.open("ab").close()
        if not existed:
            path.unlink()
    except OSError as error:
        raise InputError(f"{option}: can't write {path}: {error.strerror}") from None
