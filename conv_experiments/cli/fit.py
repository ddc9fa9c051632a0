"""`convzoo fit`."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import click

from conv_experiments.cli.options import FOLDER, require_writable
from conv_experiments.terminal import printable


@click.command()
@click.argument("file", type=Path)
@click.option(
    "--learner", required=True, metavar="NAME", help="Such as recency-logit, or my_module:Mine."
)
@click.option("--out", type=FOLDER, required=True, metavar="DIR", help="The report's folder.")
@click.option(
    "--free",
    metavar="NAME",
    multiple=True,
    help="A parameter to fit, or none. May be repeated.  [default: each number without a --param]",
)
@click.option(
    "--param", "parameters", metavar="NAME=VALUE", multiple=True, help="A parameter of the learner."
)
@click.option(
    "--column",
    "columns",
    metavar="ROLE=NAME",
    multiple=True,
    help="The column of group, round, agent, partner, meeting, choice or committed. Where a row is "
    "a whole meeting, give one for each side, as in agent=a,b.",
)
@click.option("--action-names", metavar="Q,M", help="The list that people chose from, if any.")
@click.option(
    "--no-answer",
    metavar="TEXT",
    multiple=True,
    help="A text that stands for silence. May be repeated.  [default: NA and the like]",
)
@click.option("--match-case", is_flag=True, help="Keep answers apart that differ only in case.")
@click.option("--encoding", metavar="NAME", help="The file's, if not UTF-8, such as cp1252.")
@click.option(
    "--runs",
    type=click.IntRange(1, 1000),
    default=20,
    metavar="N",
    show_default=True,
    help="How often to rerun each group with the fitted learner.",
)
@click.option(
    "--seed",
    type=click.IntRange(0, 2**31 - 1),
    default=0,
    metavar="S",
    show_default=True,
    help="The seed of those reruns.",
)
def fit(
    file: Path,
    learner: str,
    out: Path,
    free: tuple[str, ...],
    parameters: tuple[str, ...],
    columns: tuple[str, ...],
    action_names: str | None,
    no_answer: tuple[str, ...],
    match_case: bool,
    encoding: str | None,
    runs: int,
    seed: int,
) -> None:
    """Fit a learner to people's choices, and rerun their groups.

    FILE is a table of who said what to whom, such as oTree's export of one app.
    """
    from conv_envs.validation import counted
    from conv_experiments.cli.tables import print_table
    from conv_experiments.execution.progress import Progress, Status
    from conv_experiments.people import report
    from conv_experiments.people.fitting import MAX_FOLDS
    from conv_experiments.people.plays import RecordedPlays
    from conv_experiments.people.reading import read_choices
    from conv_experiments.people.rerunning import RerunOptions
    from conv_experiments.people.views import learner_class

    kind = learner_class(learner)
    given = {x.replace("-", "_"): y for x, y in _assigned("--param", parameters).items()}
    names = [name.replace("-", "_") for name in _split(",".join(free)) if name.lower() != "none"]
    to_fit = names if free else None
    named = {role: _split(text) for role, text in _assigned("--column", columns).items()}
    choices = read_choices(
        file, named, no_answer=no_answer or None, match_case=match_case, encoding=encoding
    )
    plays = RecordedPlays(choices, _split(action_names or "") or None)
    _require_own_folder(out, file)
    sizes = {"group": len(plays.groups), "agent": plays.n_people, "play": len(choices)}
    sizes["name"] = choices["choice"].drop_nulls().n_unique()
    found = ", ".join(counted(size, noun) for noun, size in sizes.items())
    silent = counted(choices["choice"].null_count(), "play")
    click.echo(printable(f"{file.name}: {found}; {silent} without an answer"), err=True)
    options, done = RerunOptions(runs=runs, seed=seed), Counter[str]()

    def status() -> Status:
        details = [counted(done[noun], noun) for noun in ("replay", "rerun")]
        return Status(done["fold"], min(len(plays.groups), MAX_FOLDS), "fits", details)

    with Progress().showing(status):
        results = report.fit_and_rerun(learner, kind, plays, to_fit, given, options, done)
    for table in report.scores_table(results), report.values_table(results):
        print_table(table.headings, [list(row.values()) for row in table.rows], table.caption)
        click.echo(f"{table.note}\n")
    click.echo(printable(str(report.write_fit_report(results, out))))


def _split(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def _assigned(option: str, texts: Iterable[str]) -> dict[str, str]:
    values = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals or not name:
            raise click.UsageError(f"{option} should be NAME=VALUE (got {text!r})")
        values[name] = value
    return values


def _require_own_folder(out: Path, file: Path) -> None:
    """A report replaces files of the same names, so it may only follow another of its kind."""
    from conv_experiments.people.report import FILES

    there = [name for name in FILES if (out / name).exists()]
    if there and (there != list(FILES) or any(file.samefile(out / name) for name in there)):
        raise click.UsageError(f"the report would replace {out / there[0]}: give another --out")
    require_writable("--out", out / FILES[0], [".html"])
