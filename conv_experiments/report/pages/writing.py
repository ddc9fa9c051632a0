"""Write everything that `convzoo report` makes of a folder."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeVar

from conv_envs.validation import InputError, counted
from conv_experiments.csv_files import write_csv
from conv_experiments.means import is_long_run
from conv_experiments.report.analysis import contrasts, ranking, trends
from conv_experiments.report.analysis.kinds import Kind
from conv_experiments.report.analysis.samples import MAX_HISTORIES, Sample, samples_of
from conv_experiments.report.analysis.summary import (
    Comparison,
    comparison_frame,
    comparisons,
    summary_frame,
    why_uncompared,
)
from conv_experiments.report.analysis.traits import grouped
from conv_experiments.report.figures.drawing import SavedFigure
from conv_experiments.report.figures.plots import figures_of
from conv_experiments.report.figures.trends import scaling_figure, tipping_figure
from conv_experiments.report.figures.values import value_figures
from conv_experiments.report.labels import with_labels
from conv_experiments.report.pages import means, tables
from conv_experiments.report.pages.cautions import cautions
from conv_experiments.report.pages.document import Document, ReportTable, Section, write_document
from conv_experiments.report.pages.ranks import rank_sections
from conv_experiments.report.pages.replacing import PAGE, new_report
from conv_experiments.report.pages.wins import win_shares_table
from conv_experiments.report.wording import measured_note
from conv_experiments.store import Results, load

LATEX = "summary.tex"

Captioned = TypeVar("Captioned", ReportTable, SavedFigure)


class _Findings(NamedTuple):
    """What takes more than one cell to find."""

    learners: list[Comparison]
    settings: list[contrasts.Contrast]
    tipping: list[trends.Trend]
    scaling: list[trends.Trend]

    def of(self, kind: Kind) -> "_Findings":
        return _Findings(
            [each for each in self.learners if each.other.kind == kind],
            [each for each in self.settings if each.series.first.kind == kind],
            [each for each in self.tipping if each.series.first.kind == kind],
            [each for each in self.scaling if each.series.first.kind == kind],
        )


def write_report(
    folder: str | PathLike[str],
    value: str | Sequence[str] = (),
    against: str | Sequence[str] = (),
    *,
    labels: Mapping[str, str] | None = None,
) -> Path:
    """Write report.html, the CSV files, summary.tex and the figures into `folder`.

    The study may be unfinished. If a file can't be written, the previous report stays whole.

    A figure's file is named after the game, any special kind of run (such as `evaluated`, `to-95`
    or `until-action-1`), and one of these:

    - `adoption`, `efficacy`, `converged`, `shares`, `recorded` and `logs`, which go over time.
    - `time-by-SETTING`, for each numeric axis, or else the other axes, or else the learners.
    - `takeover-by-SETTING` and `won-by-SETTING`, with committed agents.
    - `local-by-SETTING`, along `rewire`, `mean_degree` or `mixing`, or if runs without committed
      agents stalled.
    - `adoption-by-turnover`, and `network-by-SETTING` if the network could change.
    - `tipping-point`, `scaling`, `ranks` and `value-NAME`.

    Args:
        folder: holds the results, and gets the report.
        value: a column of the runs, or several, to draw first on the page as `plot_value` does.
        against: the one or two axes to draw it against. By default, the study's first two.
        labels: your own words for the figures, by what they replace: a setting, a learner or other
            named value, a variant's label, "SETTING=VALUE", or a drawn `value`.

    Returns:
        The path of report.html.
    """
    return report_files(Path(folder), value, against, labels)[-1]


def report_files(
    folder: Path,
    value: str | Sequence[str],
    against: str | Sequence[str],
    labels: Mapping[str, str] | None = None,
) -> list[Path]:
    """Do the work of `write_report`, and return the values' figures and then the page."""
    names = [value] if isinstance(value, str) else list(dict.fromkeys(value))
    if against and not names:
        raise InputError("against chooses the axes of a value's figure, so it needs a value")
    results = load(folder)
    samples = with_labels(samples_of(results), labels, names)
    chosen = [figure for name in names for figure in value_figures(samples, name, against)]
    findings = _Findings(
        comparisons(samples),
        contrasts.contrasts(samples),
        trends.tipping_points(samples),
        trends.scaling_exponents(samples),
    )
    rankings = [ranking.ranked_on(task) for task in ranking.tasks_of(samples) if task.label]
    frames = {
        "runs": results.runs,
        "summary": summary_frame(samples),
        "comparisons": comparison_frame(findings.learners),
        "setting_comparisons": contrasts.contrast_frame(findings.settings),
        "tipping_points": trends.trend_frame(findings.tipping),
        "scaling_exponents": trends.trend_frame(findings.scaling),
        "ranks": ranking.rank_frame(rankings),
    }
    with new_report(folder, optional=[*(f"{name}.csv" for name in frames), LATEX]) as draft:
        for name, frame in frames.items():
            if len(frame):
                write_csv(frame, draft / f"{name}.csv")
        sections = [*cautions(samples, results.damage), *means.value_sections(chosen, draft)]
        of_kinds, for_latex = [], []
        for kind, cells in grouped(samples, lambda sample: sample.kind).items():
            own = findings.of(kind)
            main = _qualified(_main_tables(cells, own), kind)
            details = _qualified(_detail_tables(cells, own), kind)
            pictures = _qualified(_pictures(cells, own, draft), kind)
            notes = kind.notes + why_uncompared(cells)
            of_kinds.append(Section(kind.title, notes, [*main, *details], pictures))
            for_latex.append(Section(kind.title, tables=main))
        ranks = list(rank_sections(rankings, draft))  # last, so that learners get the first colours
        sections += [*ranks, *of_kinds, _about(results, samples)]
        if len(results.runs):
            write_document(Document("", [*ranks, *for_latex]), draft / LATEX)
        write_document(Document(f"Study: {folder.resolve().name}", sections), draft / PAGE)
    return [*(means.value_path(figure, folder) for figure in chosen), folder / PAGE]


def _has_long_runs(cells: Sequence[Sample]) -> bool:
    return any(is_long_run(sample.cell) for sample in cells)


def _main_tables(cells: Sequence[Sample], findings: _Findings) -> list[ReportTable]:
    return [
        tables.tipping_table(findings.tipping),
        tables.scaling_table(findings.scaling),
        tables.times_table(cells),
        tables.takeover_table(cells),
        tables.wins_table(cells),
        win_shares_table(cells),
        *([means.means_table(cells)] if _has_long_runs(cells) else []),
    ]


def _detail_tables(cells: Sequence[Sample], findings: _Findings) -> list[ReportTable]:
    return [
        tables.comparison_table(findings.learners),
        *tables.contrast_tables(findings.settings),
        *([] if _has_long_runs(cells) else [means.means_table(cells)]),
        means.findings_table(cells),
        tables.end_table(cells),
        tables.winners_table(cells),
        tables.settings_table(cells),
    ]


def _pictures(cells: Sequence[Sample], findings: _Findings, folder: Path) -> list[SavedFigure]:
    prefix = folder / cells[0].kind.file_prefix
    pictures = [
        *tipping_figure(findings.tipping, prefix),
        *scaling_figure(findings.scaling, prefix),
        *figures_of(cells, folder),
    ]
    return [replace(each, caption=each.caption + measured_note(cells)) for each in pictures]


def _qualified(parts: Sequence[Captioned], kind: Kind) -> list[Captioned]:
    """Tables and figures are copied into papers, so each names its own kind of run."""
    return [replace(part, caption=kind.preface + part.caption) for part in parts]


def _about(results: Results, samples: Sequence[Sample]) -> Section:
    versions = ", ".join(results.runs["version"].unique().sort())
    notes = [
        f"{counted(len(results.runs), 'run')} in {counted(len(samples), 'cell')}, played in "
        f"{results.runs['seconds'].sum():,.1f} s in all"
        + (f" by Convention Zoo {versions}." if versions else "."),
        "Beside this page are runs.csv, the tables as CSV files, summary.tex and the figures.",
    ]
    if any(len(sample.runs) > MAX_HISTORIES for sample in samples):
        notes.append(
            f"Curves of adoption, efficacy and shares use a cell's first {MAX_HISTORIES:,} runs."
        )
    if earlier := len(results.earlier_runs):
        notes.append(
            f"The store also keeps {counted(earlier, 'run')} of cells that the study no longer "
            "has. Nothing here uses them."
        )
    return Section("About these results", notes)
