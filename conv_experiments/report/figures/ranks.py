"""The figure of the learners' ranks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from conv_experiments.report import wording
from conv_experiments.report.analysis.ranking import Ranking, class_of
from conv_experiments.report.analysis.samples import Sample
from conv_experiments.report.analysis.traits import grouped
from conv_experiments.report.figures import plots
from conv_experiments.report.figures.drawing import Panel, SavedFigure, save
from conv_experiments.report.figures.layout import MAX_PANELS, ROOM_NOTE, evenly_spaced
from conv_experiments.report.labels import name_in_words
from conv_experiments.statistics import MAX_RANKED


def rank_figure(rankings: Sequence[Ranking], folder: Path) -> Iterator[SavedFigure]:
    """Draw a panel for each task of one kind into `folder`, and yield the figure, if any."""
    kind, shown = rankings[0].task.cells[0].kind, evenly_spaced(rankings, MAX_PANELS)
    ranked = [entry for _, entries in shown for entry in entries if entry.rank]
    classes = grouped(ranked, lambda entry: class_of(entry.sample))
    words = {x.name: name_in_words(x.name, x.sample) for some in classes.values() for x in some}
    names, categories = list(words), list(words.values())
    if len(names) > MAX_RANKED or not any(entry.sample.time.reached.any() for entry in ranked):
        return
    panels = []
    for task, entries in shown:
        places: dict[str, dict[float, Sample]] = defaultdict(dict)
        for entry in entries:
            if entry.rank:
                label = f"observes: {class_of(entry.sample)}"
                places[label][names.index(entry.name)] = entry.sample
        lines = [plots.points_line(x, cells, "time_median") for x, cells in places.items()]
        title, y_label = name_in_words(task.name, task.cells[0]), plots.y_label("time_median", kind)
        panels.append(Panel("points", lines, title, "", y_label, log_y=True, categories=categories))
    caption = (
        f"Tasks of the {kind.game} game, with a colour for each class of what learners observe. "
        f"{plots.POINT_NOTE} {plots.BEYOND_NOTE}"
    )
    caption += wording.measured_note(entry.sample for entry in ranked)
    caption += ROOM_NOTE if len(shown) < len(rankings) else ""
    yield save(panels, 2, folder / f"{kind.file_prefix}-ranks", caption)
