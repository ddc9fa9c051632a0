"""The figures of tipping points and scaling exponents."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from conv_experiments.report import wording
from conv_experiments.report.analysis.samples import Sample
from conv_experiments.report.analysis.trends import Trend
from conv_experiments.report.figures import plots
from conv_experiments.report.figures.drawing import Line, Panel, SavedFigure, save
from conv_experiments.report.figures.grid import Key, subgrid
from conv_experiments.report.figures.layout import MAX_PANELS, ROOM_NOTE
from conv_experiments.report.labels import axis_in_words, name_in_words
from conv_experiments.statistics import Estimate


def tipping_figure(trends: Sequence[Trend], prefix: Path) -> Iterator[SavedFigure]:
    """Draw the series that have takeovers to count, and yield the figure if there are any."""

    def panel(trend: Trend) -> Panel:
        line = plots.points_line("", _numbered(trend), "takeover_share")
        return Panel(
            "points",
            [line, _guide(line.x[[0, -1]], np.full(2, 0.5))],
            _title(trend, f"tipping point {wording.tipping_text(trend)}"),
            x_label=axis_in_words("committed_share", trend.series.first),
            y_label=plots.Y_LABELS["takeover_share"],
            log_x=plots.chosen_by_ratio(line.x.tolist()),
            shares=True,
            marked=trend.estimate,
        )

    caption = (
        f"Tipping point. {plots.POINT_NOTE} The upright line is the share at which half of the "
        "runs are taken over, and the shade is its 95% interval, which goes on if it meets an edge."
    )
    opposed = [trend for trend in trends if trend.runs]
    yield from _figure(opposed, panel, Path(f"{prefix}-tipping-point"), caption)


def scaling_figure(trends: Sequence[Trend], prefix: Path) -> Iterator[SavedFigure]:
    """Draw the series that have times, with their slopes, and yield the figure if there are any."""

    def panel(trend: Trend) -> Panel:
        lines = [line := plots.points_line("", _numbered(trend), "time_median")]
        if (slope := trend.estimate.value) is not None:
            log_size, log_time = np.log(line.x), np.log(line.y)
            fitted = log_time.mean() + slope * (log_size - log_size.mean())
            lines.append(_guide(line.x, np.exp(fitted)))
        return Panel(
            "points",
            lines,
            _title(trend, f"slope {wording.scaling_text(trend)}"),
            x_label=axis_in_words("n_agents", trend.series.first),
            y_label=plots.y_label("time_median", trend.series.first.kind),
            log_x=True,
            log_y=True,
        )

    caption = f"Scaling of time with size. {plots.POINT_NOTE} The dotted line has the fitted slope."
    if any(trend.remark for trend in trends):
        caption += f" {plots.BEYOND_NOTE}"
    timed = [trend for trend in trends if trend.runs]
    if any(cell.time.reached.any() for trend in timed for cell in trend.series.cells.values()):
        yield from _figure(timed, panel, Path(f"{prefix}-scaling"), caption)


def _numbered(trend: Trend) -> dict[float, Sample]:
    return {float(value): sample for value, sample in trend.series.cells.items()}


def _guide(x: np.ndarray, y: np.ndarray) -> Line:
    no_band = np.full(len(x), np.nan)
    return Line("", x, y, no_band, no_band, reference=True)


def _title(trend: Trend, finding: str) -> str:
    name = name_in_words(trend.series.name, trend.series.first)
    return f"{name}\n{finding if trend.estimate != Estimate() else 'no estimate'}"


def _key(trend: Trend) -> Key:
    return tuple(trend.series.traits.items())


def _figure(
    trends: Sequence[Trend], panel: Callable[[Trend], Panel], stem: Path, caption: str
) -> Iterator[SavedFigure]:
    shown = subgrid(trends, list(map(_key, trends)), MAX_PANELS)
    if panels := [replace(panel(trend), key=_key(trend)) for trend in shown]:
        note = ROOM_NOTE if len(panels) < len(trends) else ""
        yield save(panels, plots.columns_for(len(panels)), stem, caption + note)
