"""Which two rows of a table of choices are one meeting."""

import polars as pl

from conv_envs.validation import InputError

SCHEMA = pl.Schema(
    {
        "group": pl.String,
        "round": pl.Int64,
        "agent": pl.String,
        "partner": pl.String,
        "choice": pl.String,
        "committed": pl.Boolean,
    }
)


def refuse_any(plays: pl.DataFrame, is_bad: pl.Expr, problem: str) -> None:
    """Raise for the first bad play. `problem` is a template, which may show that row's fields."""
    if len(bad := plays.filter(is_bad)):
        row = bad.row(0, named=True)
        place = f"line {row['line']}" if "line" in row else f"row {row['row']}"
        raise InputError(f"{place}: {problem.format(**row)}")


def paired(plays: pl.DataFrame) -> pl.DataFrame:
    """Number the plays as `row`, and add the partner's row of each meeting as `other`.

    Two partners may count their rounds differently. So the kth time that one meets the other goes
    with the kth time that the other meets the one.
    """
    plays = plays.with_row_index("row")
    for name in "group", "round", "agent", "committed":
        refuse_any(plays, pl.col(name).is_null(), f"the {name} is missing")
    refuse_any(plays, pl.col("agent") == pl.col("partner"), "{agent!r:.40} is their own partner")
    refuse_any(
        plays,
        ~pl.struct("group", "agent", "round").is_first_distinct(),
        "{agent!r:.40} already has a play in round {round} of the group {group!r:.40}. "
        "If the rounds begin again, each group needs a name of its own",
    )
    keys = ["group", "agent", "partner", "k"]
    plays = plays.sort("round", maintain_order=True)
    plays = plays.with_columns(k=pl.int_range(pl.len()).over(keys[:3]))
    others = plays.select("group", "k", agent="partner", partner="agent", other="row")
    plays = plays.join(others, on=keys, how="left").drop("k").sort("row")
    refuse_any(
        plays,
        pl.col("partner").is_not_null() & pl.col("other").is_null(),
        "{agent!r:.40} has more meetings with {partner!r:.40} than the reverse, in the group "
        "{group!r:.40}. Each side needs a row, with an empty choice if they didn't answer",
    )
    return plays
