"""The report's tables of means over time, of a learner's findings, and of a chosen value."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from conv_envs.game.action_names import shared_action_names
from conv_experiments.means import action_of, in_words
from conv_experiments.planning.cell import digest
from conv_experiments.report import wording
from conv_experiments.report.analysis.samples import Sample
from conv_experiments.report.figures.drawing import SavedFigure
from conv_experiments.report.figures.values import METHODS, ValueFigure, label_of
from conv_experiments.report.pages.document import ReportTable, Section
from conv_experiments.report.pages.tables import cell_columns, folding_table
from conv_experiments.statistics import MIN_RUNS, Estimate

SHARES_SHOWN = 6  # the largest ones
STUDENT = "Student's, which knows only the spread that was seen"


def means_table(samples: Sequence[Sample]) -> ReportTable:
    """Return the table of each cell's shares by action, and its recorded means."""
    names = list(dict.fromkeys(name for sample in samples for name in sample.means))
    shares = [name for name in names if action_of(name) is not None]
    shares.sort(key=lambda x: -max(s.means.get(x, Estimate()).value or 0 for s in samples))
    shown = [name for name in names if name not in shares[SHARES_SHOWN:]]
    action_names = shared_action_names(sample.cell for sample in samples)
    rows = [_row(sample, sample.means, shown, action_names) for sample in samples if sample.means]
    note = (
        "Each run's mean over every unit of time after its burn-in, and then the mean across runs, "
        f"with a 95% interval from {MIN_RUNS} runs. A share's is Gaffke's, which allows for runs "
        "unlike any that was seen."
    )
    if len(shares) < len(names):
        note += f" A recorded quantity's is {STUDENT}."
    if shares[SHARES_SHOWN:]:
        note += " These are the largest shares, and summary.csv has all."
    if not all(sample.cell.settings.get("play_on") for sample in samples):
        note += " Without play_on, a run ends once its convention has held, and so does its mean."
    return folding_table("Means over time", rows, note)


def findings_table(samples: Sequence[Sample]) -> ReportTable:
    """Return the table of what the learners' `findings()` gave."""
    names = list(dict.fromkeys(name for sample in samples for name in sample.findings))
    rows = [_row(sample, sample.findings, names) for sample in samples if sample.findings]
    note = f"Means across runs. From {MIN_RUNS} runs each has a 95% interval, {STUDENT}."
    return folding_table("What the learners found", rows, note)


def _row(
    sample: Sample,
    estimates: Mapping[str, Estimate],
    names: Sequence[str],
    action_names: Sequence[str] = (),
) -> dict[str, str]:
    row = cell_columns(sample) | {"Runs": wording.run_count(sample)}
    for name in names:
        heading = in_words(name, sample.game.convention, action_names)
        is_share = action_of(name) is not None
        heading = f"Recorded {name}" if heading == name else heading
        row[heading] = wording.with_interval(estimates.get(name, Estimate()), 3 * is_share or None)
    return row


def value_path(figure: ValueFigure, folder: Path) -> Path:
    """Return the PNG file in which a report keeps the figure of a chosen value."""
    name = figure.value.name
    plain = re.sub(r"\W", "-", name, flags=re.ASCII)[:60]
    if plain != name.replace(".", "-") or plain != plain.lower():  # two names may come to one file
        plain += f"-{digest(name)[:6]}"
    return folder / f"{figure.cells[0].kind.file_prefix}-value-{plain}.png"


def value_sections(figures: Sequence[ValueFigure], folder: Path) -> Iterator[Section]:
    """Draw each figure into `folder`, and yield a section with it and its numbers."""
    for figure in figures:
        value, kind = figure.value, figure.cells[0].kind
        png, label = value_path(figure, folder), label_of(value, figure.cells)
        figure.draw([png, png.with_suffix(".pdf")])
        rows = []
        for cell in figure.cells:
            if (times := value.times(cell)) is not None:
                text = wording.median_time(times)
            else:
                text = wording.with_interval(value.estimate(cell), 3 if value.is_share else None)
            rows.append(cell_columns(cell) | {"Runs": wording.run_count(cell), "Value": text})
        table = folding_table(f"{kind.preface}{label}", rows, METHODS[value.method])
        picture = SavedFigure(png, kind.preface + figure.caption)
        yield Section(f"{kind.title}: {value.name}", tables=[table], pictures=[picture])
