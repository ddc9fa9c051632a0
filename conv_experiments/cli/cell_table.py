"""The table that ends `convzoo sweep`: a row for each cell."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import click

from conv_agents.partners import OWN_REWARD
from conv_experiments.cli import summary
from conv_experiments.cli.means import mean_texts
from conv_experiments.cli.tables import print_table
from conv_experiments.naming import cell_names, marked
from conv_experiments.planning.cell import as_text
from conv_experiments.planning.outline import outline_of
from conv_experiments.store import Cell
from conv_experiments.store.reading import read_records
from conv_experiments.store.records import Record

CELLS_SHOWN = 100
RUNS_READ = 100_000  # of each cell, since they are all in memory at once


def print_cells(out: Path, cells: Sequence[Cell]) -> None:
    """Print a row for each of the `cells` that are stored in the folder `out`.

    For a sweep that has ended, so that a planned run without a result has failed.
    """
    rows, flagged = [], Counter[str]()
    threshold, *others = {cell.settings["threshold"] for cell in cells}
    goal = "the threshold" if others else summary.threshold_text(threshold)
    unit, *other_units = {f"{outline_of(cell).time_unit}s" for cell in cells}
    unit = "time" if other_units else unit
    for cell, name in zip(cells[:CELLS_SHOWN], cell_names(cells), strict=False):
        read = replace(cell, planned=min(cell.planned, RUNS_READ))
        records = list(read_records(out, read))
        figures = summary.summarise(cell, records, failed=read.planned - len(records))
        first = f" (its first {RUNS_READ:,} runs)" if cell.planned > RUNS_READ else ""
        row = {"Cell": marked(name, figures["shares_a_policy"], " ") + first}
        row["Observed"] = as_text(figures["observed"]) or "none"
        if "tested_among" in cell.settings:  # where no convention is asked for
            rows.append(row | _own_reward(records))
        else:
            rows.append(row | _columns(cell, figures, goal, unit))
            flagged.update({flag: figures[flag] for flag in summary.CAUTIONS})
    if len(cells) > CELLS_SHOWN:
        rows.append({"Cell": f"and {len(cells) - CELLS_SHOWN:,} more"})
    columns = dict.fromkeys(column for row in rows for column in row)
    header = [column for column in columns if any(row.get(column) for row in rows)]
    print_table(header, [[row.get(column, "") for column in header] for row in rows])
    for _, text in summary.caution_rows(flagged):
        click.echo(f"Note: {text}.", err=True)


def _own_reward(records: list[Record]) -> dict[str, str]:
    rewards = [json.loads(record.learned)[OWN_REWARD] for record in records]
    return {"Own reward": f"{fmean(rewards):.2f}" if rewards else ""}


def _columns(cell: Cell, figures: dict[str, Any], goal: str, unit: str) -> dict[str, str]:
    """Text that is empty in every row makes no column."""
    is_timed = figures["runs"] > figures["agreed_at_start"]
    time = summary.time_text(figures["median_time"], cell) if is_timed else ""
    began, stood = figures.get("committed"), figures.get("convention_stood")
    won = summary.won_text(figures) if began != stood else ""
    return {
        "Converged": summary.converged_text(figures),
        f"Median {unit} to {goal}{summary.target_text(cell)}": time,
        **summary.metric_texts(cell, figures),
        **mean_texts(cell, figures),
        "Takeover, where a convention stood": f"{figures['taken_over']:,} of {stood:,}"
        if stood
        else "",
        "Committed choice won, where none stood": "never began"
        if began == 0 and figures["runs"]
        else won,
    }
