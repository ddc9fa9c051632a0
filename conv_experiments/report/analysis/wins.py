"""How often each named action becomes the convention, which is a population's collective bias."""

import polars as pl

from conv_experiments.statistics import Estimate, share
from conv_experiments.store import Cell

WINS = "wins."  # begins the column of each name's share of wins


def win_columns(cell: Cell) -> list[str]:
    """Return the column of each action's share of wins, if a convention is one named action."""
    names = () if cell.settings.get("roles") else cell.action_names
    return [WINS + name for name in names]


def win_shares(cell: Cell, converged: pl.DataFrame) -> dict[str, Estimate]:
    """Return the share of a cell's converged runs that ended on each name, by its column."""
    if not (columns := win_columns(cell)):
        return {}
    wins = dict(converged["convention"].value_counts().rows())
    return {x: share(wins.get(x.removeprefix(WINS), 0), len(converged)) for x in columns}
