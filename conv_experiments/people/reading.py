"""From a file or a data frame to a table of choices."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from conv_envs.cells.values import MISSING, numbers
from conv_envs.frames import FrameText, unframed
from conv_envs.network_files.formats import opened_table
from conv_envs.network_files.headers import plain, with_corner
from conv_envs.network_files.table import TextTable
from conv_envs.validation import InputError
from conv_experiments.people import layouts
from conv_experiments.people.layouts import GivenColumns, Layout
from conv_experiments.people.meetings import SCHEMA, paired, refuse_any

NO_ANSWER = (*MISSING, "response_not_given")  # the last is the published name games'
_YES, _NO = ["true", "t", "yes", "y", "1"], ["false", "f", "no", "n", "0", *MISSING]


def read_choices(
    path: Any,
    columns: GivenColumns | None = None,
    *,
    no_answer: str | Sequence[str] | None = None,
    match_case: bool = False,
    encoding: str | None = None,
) -> pl.DataFrame:
    """Read who said what to whom, from delimited text, a workbook or a data frame.

    The layouts of `Result.choices()`, of oTree's export of one app, and of Guilbeault, Caplan and
    Yang's name games need no `columns`. No other column is kept.

    Args:
        path: the path of a file, or a pandas or polars data frame.
        columns: the column for each of these roles, where it has another name. `agent` and `choice`
            are needed, and either `partner` or `meeting`, which two partners share in a round.
            Without a `group` all are in one, without a `round` the rows are in order of time, and
            `committed` marks confederates. Where a row is a whole meeting, give two columns, as in
            `{"agent": ("a", "b"), "choice": ("a_said", "b_said")}`.
        no_answer: the texts that stand for silence, in any case, besides an empty cell. By default
            NA, N/A, #N/A, NaN, null, None, response_not_given, a hyphen and a full stop.
        match_case: keep answers apart that differ only in case. Otherwise they take their
            commonest spelling.
        encoding: the name of the Python codec for text that is not UTF-8.

    Returns:
        A row for each agent and play, in order of group and round: `group`, `round`, `agent`,
        `partner` (null for none), `choice` (null for no answer) and `committed`.
    """
    given, source = layouts.checked_columns(columns), unframed(path)
    if not isinstance(source, str | os.PathLike | FrameText):
        raise InputError(f"choices should be given by a path, or as a frame (got {path!r:.80})")
    source = source if isinstance(source, FrameText) else Path(source)
    silences = NO_ANSWER if no_answer is None else no_answer
    silences = [silences] if isinstance(silences, str) else silences
    try:
        keys = layouts.agent_columns(given)
        with opened_table(source, encoding, keys, has_free_text=True) as table:
            plays = _plays(table, given)
        plays = _without_nobody(_with_answers(plays, silences, match_case))
        plays = paired(_with_partners(_with_rounds(_with_committed(plays))))
    except InputError as error:
        name = source if isinstance(source, Path) else source.name
        raise InputError(f"{name}: {error}") from None
    first_line = pl.col("line").min().over("group")
    return plays.sort(first_line, "round", maintain_order=True).select(SCHEMA.names())


def _plays(table: TextTable, given: Layout) -> pl.DataFrame:
    """Return a row for each agent and play, with its line, and the text of each role."""
    keys = {*plain(layouts.agent_columns(given))}
    headers = (place for place, row in enumerate(table.head[:10]) if keys & {*plain(row)})
    above = next((place for place in headers if place >= table.titles), table.titles)
    header = with_corner(table.head[above], table.head[above + 1 :])
    places = layouts.places_in(header, given)
    rows = pl.concat(table.blocks()).filter(pl.col("line") > table.lines[above])
    beyond = pl.col(str(min(len(header), table.width))).str.strip_chars()
    refuse_any(rows, beyond != "", "it has more cells than the header. Put free text in quotes")
    sides = [
        rows.select("line", **{role: _text(x[side % len(x)]) for role, x in places.items()})
        for side in range(len(places["agent"]))
    ]
    if len(sides) == 2:
        sides = [sides[x].with_columns(partner=sides[1 - x]["agent"]) for x in (0, 1)]
    plays = pl.concat(sides).sort("line", maintain_order=True)
    return plays if "group" in plays else plays.with_columns(group=pl.lit("1"))


def _text(place: int) -> pl.Expr:
    """Return a column without spare blanks. pandas writes 7 as 7.0 in a column with gaps."""
    text = pl.col(str(place)).str.normalize("NFKC").str.replace_all(r"\s+", " ").str.strip_chars()
    return text.str.replace(r"^(\d+)\.0$", "$1").replace("", None)


def _with_answers(plays: pl.DataFrame, silences: Sequence[str], match_case: bool) -> pl.DataFrame:
    choice = pl.col("choice")
    folded = choice.str.to_lowercase().str.replace_all("\u2019", "'")  # as phones type it
    is_silent = folded.is_in([str(text).strip().lower() for text in silences])
    plays = plays.with_columns(pl.when(~is_silent).then(choice))
    if plays["choice"].is_null().all():
        raise InputError("there is a header but no answers")
    if match_case:
        return plays
    plays = plays.with_columns(uses=pl.len().over(choice))
    return plays.with_columns(choice.get(pl.col("uses").arg_max()).over(folded))


def _without_nobody(plays: pl.DataFrame) -> pl.DataFrame:
    """Leave out the empty side of a meeting. An id such as NA is empty unless it ever answers."""
    speakers = pl.col("agent").filter(pl.col("choice").is_not_null()).implode()
    for name in {"agent", "partner"} & {*plays.columns}:
        ids = pl.col(name)
        is_nobody = ids.str.to_lowercase().is_in(MISSING) & ~ids.is_in(speakers)
        plays = plays.with_columns(pl.when(~is_nobody).then(ids))
    return plays.filter(pl.any_horizontal(pl.col("agent", "choice").is_not_null()))


def _with_committed(plays: pl.DataFrame) -> pl.DataFrame:
    if "committed" not in plays:
        return plays.with_columns(committed=False)
    word = pl.col("committed").fill_null("").str.to_lowercase()
    problem = "committed should be true or false, or 1 or 0 (got {committed!r:.40})"
    refuse_any(plays, ~word.is_in(_YES + _NO), problem)
    return plays.with_columns(word.is_in(_YES))


def _with_rounds(plays: pl.DataFrame) -> pl.DataFrame:
    """Make the rounds whole numbers from 1 or later."""
    if "round" not in plays:
        return plays.with_columns(round=pl.int_range(1, pl.len() + 1).over("group", "agent"))
    refuse_any(plays, pl.col("round").is_null(), "the round is missing")
    number = numbers(plays["round"])
    is_whole = (number.is_between(0, 2**53) & (number % 1 == 0)).fill_null(False)
    problem = "a round should be a whole number from 0 (got {round!r:.40})"
    refuse_any(plays, ~pl.lit(is_whole), problem)
    return plays.with_columns(number.cast(pl.Int64) + (number.min() == 0))


def _with_partners(plays: pl.DataFrame) -> pl.DataFrame:
    """Turn shared meetings into partners. oTree also lists rounds that were never played."""
    if "meeting" not in plays:
        return plays
    has_answers = pl.col("choice").count() > 0
    plays = plays.filter(has_answers.over("group", "round"))
    meeting = "group", "round", "meeting"
    size = pl.when(pl.col("meeting").is_not_null()).then(pl.len().over(meeting))
    problem = "a meeting should have two players, and this one has more in round {round}"
    refuse_any(plays, (size > 2) & has_answers.over(meeting), problem)
    other = pl.col("agent").reverse().over(meeting)
    problem = "nobody in the group {group!r:.40} shares a meeting with anybody"
    refuse_any(plays, (size != 2).all().over("group"), problem)
    return plays.with_columns(partner=pl.when(size == 2).then(other))
