"""The report's table of each name's share of wins."""

from collections import defaultdict
from collections.abc import Sequence

from conv_experiments.report import wording
from conv_experiments.report.analysis.samples import Sample
from conv_experiments.report.analysis.wins import WINS, win_columns
from conv_experiments.report.pages.document import ReportTable
from conv_experiments.report.pages.tables import cell_columns, folding_table

NAMES_SHOWN = 6  # those that won most


def win_shares_table(samples: Sequence[Sample]) -> ReportTable:
    """Return the table of the share of converged runs that ended on each of the `action_names`."""
    cells = [sample for sample in samples if win_columns(sample.cell) and len(sample.converged)]
    highest = defaultdict[str, float](float)
    for sample in cells:
        for column in win_columns(sample.cell):
            highest[column] = max(highest[column], sample.estimates[column].value or 0)
    left_out = {*sorted(highest, key=lambda column: -highest[column])[NAMES_SHOWN:]}
    rows = [
        cell_columns(sample)
        | {"Converged": wording.reached(sample)}
        | {
            f"Won by {column.removeprefix(WINS)}": _text(sample, column)
            for column in highest
            if column not in left_out
        }
        for sample in cells
    ]
    note = (
        "The share of converged runs that ended on each name, with its exact 95% interval. Runs "
        "that didn't converge, or that agreed at the start, are left out."
    )
    note += " These names won most, and summary.csv has all." * bool(left_out)
    return folding_table("Shares of wins", rows, note)


def _text(sample: Sample, column: str) -> str:
    return wording.with_interval(sample.estimates[column], 2) if column in sample.estimates else ""
