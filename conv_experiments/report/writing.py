"""Write everything that `convzoo report` makes of a folder."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from conv_envs.validation import InputError, counted
from conv_experiments.report import tables
from conv_experiments.report.document import Document, Section, write_csv, write_document
from conv_experiments.report.drawing import one_font_note
from conv_experiments.report.figures import game_figures
from conv_experiments.report.samples import MAX_HISTORIES, Sample, samples_of
from conv_experiments.report.summary import comparison_frame, comparisons, summary_frame
from conv_experiments.report.traits import grouped
from conv_experiments.store import FILE_NAME, Results, StoreError, load

PAGE = "report.html"
SPOKEN_NOTE = (
    "These runs were recorded without their policies, so adoption, its times and specificity are "
    "those of the words last spoken. Exploration makes those less alike than policies: don't "
    "compare them with the figures of other runs. Their CSV columns begin with spoken_."
)


def write_report(folder: str | PathLike[str]) -> Path:
    """Write report.html, the CSV files, summary.tex and the figures into `folder`.

    The study may be unfinished. A folder made by `convzoo reproduce` gets the reproduction's page.
    """
    from conv_experiments.reproduce import pages

    folder = Path(folder)
    if not (folder / FILE_NAME).exists() and (papers := pages.papers_in(folder)):
        return pages.write_pages(papers, folder)
    results = load(folder)
    samples = samples_of(results)
    found = comparisons(samples)
    with writing_into(folder):
        write_csv(results.runs, folder / "runs.csv")
        write_csv(summary_frame(samples), folder / "summary.csv")
        write_csv(comparison_frame(found), folder / "comparisons.csv")
        sections, for_latex = list(tables.trouble_sections(samples)), []
        games = grouped(samples, lambda sample: (sample.cell.game, sample.cell.spoken))
        for (game, spoken), cells in games.items():
            main = [tables.times_table(cells), tables.takeover_table(cells)]
            compared = tables.comparison_table([x for x in found if x.other in cells])
            lesser = [tables.end_table, tables.winners_table, tables.settings_table]
            all_tables = [*main, compared, *(table(cells) for table in lesser)]
            pictures, about = game_figures(cells, folder), f"{game} game"
            if spoken:
                main, all_tables = _as_spoken(main), _as_spoken(all_tables)
                pictures = _as_spoken(pictures)
                about += ", by spoken lexicons"
            sections.append(Section(f"The {about}", [SPOKEN_NOTE] * spoken, all_tables))
            title = f"Figures of the {about}" if len(games) > 1 else "Figures"
            if pictures:
                sections.append(Section(title, pictures=pictures))
            for_latex.append(Section(game, tables=main))
        sections.append(_about(results, samples))
        write_document(Document("", for_latex), folder / "summary.tex")
        return write_page(Document(f"Study: {folder.resolve().name}", sections), folder)


def _as_spoken(parts: Sequence[Any]) -> list[Any]:
    return [replace(part, caption=f"Spoken lexicons. {part.caption}") for part in parts]


@contextmanager
def writing_into(folder: Path) -> Iterator[None]:
    try:
        with one_font_note():
            yield
    except StoreError:
        raise
    except OSError as error:
        raise InputError(f"can't write the report into {folder}: {error}") from None


def write_page(document: Document, folder: Path) -> Path:
    """Write report.html, and remove the figures that only the page before it showed."""
    page = folder / PAGE

    def figures() -> set[bytes]:
        return set(re.findall(rb'<figure data-file="([\w-]+)">', page.read_bytes()))

    before = figures() if page.exists() else set()
    write_document(document, page)
    for stem in before - figures():
        for kind in ("png", "pdf"):
            (folder / f"{stem.decode()}.{kind}").unlink(missing_ok=True)
    return page


def _about(results: Results, samples: Sequence[Sample]) -> Section:
    versions = ", ".join(results.runs["version"].unique().sort())
    notes = [
        f"{counted(len(results.runs), 'run')} in {counted(len(samples), 'cell')}, played in "
        f"{results.runs['seconds'].sum():,.1f} s in all"
        + (f" by Convention Zoo {versions}." if versions else "."),
        "Beside this page are runs.csv, summary.csv, comparisons.csv, summary.tex and the figures.",
    ]
    if any(len(sample.runs) > MAX_HISTORIES for sample in samples):
        notes.append(f"Adoption and efficacy curves use a cell's first {MAX_HISTORIES:,} runs.")
    if earlier := len(results.earlier_runs):
        notes.append(
            f"The store also keeps {counted(earlier, 'run')} of cells that the study no longer "
            "has. Nothing here uses them."
        )
    return Section("About these results", notes)
