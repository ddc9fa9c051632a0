"""What `print` and a notebook show of the results in a folder."""

from typing import Any

from conv_envs.summaries import Summary, listed
from conv_envs.validation import counted
from conv_experiments.planning.cell import as_text, shown_settings


def results_summary(results: Any) -> Summary:
    """Describe `Results`: what was varied, and how far the runs have got."""
    cells, runs = [cell for cell in results.cells if cell.current], results.runs
    settings, planned = shown_settings(cells), sum(cell.planned for cell in cells)
    times = runs["spoken_time"].fill_null(runs["time"]) if "spoken_time" in runs else runs["time"]
    agreed = runs["agreed_at_start"].sum()
    rows = {
        "Games": listed(dict.fromkeys(cell.game for cell in cells)),
        "Labels": listed(dict.fromkeys(cell.label for cell in cells if cell.label)),
    }
    for name in [*dict.fromkeys(["learner", *results.axes])][:8]:
        rows[name] = listed(dict.fromkeys(as_text(each[name]) for each in settings if name in each))
    rows |= {
        "Converged": f"{times.count():,} of {len(runs):,}"
        + f"; {agreed:,} agreed from the start" * bool(agreed),
        "Unfinished": _runs(planned - len(runs) - len(results.failures)),
        "Failed": _runs(len(results.failures), "failures"),
        "Not current": _runs(len(results.earlier_runs), "earlier_runs"),
        "Damage": " ".join(results.damage),
        "Frames": f".runs, with {runs.width:,} columns, and .series()",
    }
    size = f"{counted(len(runs), 'run')} in {counted(len(cells), 'cell')}"
    return Summary(f"<Results in {results.folder}: {size}>", rows)


def _runs(count: int, frame: str = "") -> str:
    return counted(count, "run") + f", in .{frame}" * bool(frame) if count > 0 else ""
