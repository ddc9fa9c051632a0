"""Write the manual's pages of results: `python -m conv_experiments.reproduce.manual DIR...`.

Each part has a page of its own, so that one part can be rerun without the others.
"""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from conv_envs.validation import InputError
from conv_experiments.report.analysis.samples import Sample
from conv_experiments.report.figures.colours import one_palette
from conv_experiments.report.pages.document import Document, write_document
from conv_experiments.reproduce import pages
from conv_experiments.reproduce.parts import PARTS, studies
from conv_experiments.reproduce.side_by_side import Parts

PAPERS = ("gist", "lexicon")
FIGURES = "figures"  # the manual's folder for them


def write_pages(folder: Path, docs: Path) -> Iterator[str]:
    """Replace the page of each part that `folder` holds in full, and say what became of each."""
    for paper in PAPERS:
        parts = pages.read_parts(paper, folder)
        for name, study in studies(paper):
            if not parts[name]:
                continue
            if _has_all_runs(parts[name], study.runs):
                page = docs / f"{paper}-{name}.md"
                _write_page(paper, name, {other: [] for other in parts} | {name: parts[name]}, page)
                yield f"Wrote {page}"
            else:
                yield f"Left out {folder / name}: it needs {study.runs} finished runs in every cell"


def _has_all_runs(samples: Sequence[Sample], runs: int) -> bool:
    return all(sample.complete and len(sample.runs) >= runs for sample in samples)


def _write_page(paper: str, part: str, parts: Parts, page: Path) -> None:
    title = f"{pages.PAPERS[paper].title}: {PARTS[paper][part]}"
    with TemporaryDirectory() as name, one_palette():
        draft = Path(name)
        write_document(Document(title, pages.part_sections(paper, parts, draft)), draft / page.name)
        text = (draft / page.name).read_text("utf-8")
        (page.parent / FIGURES).mkdir(exist_ok=True)
        for figure in draft.glob("*.png"):
            shutil.copy(figure, page.parent / FIGURES)
            text = text.replace(f"]({figure.name})", f"]({FIGURES}/{figure.name})")
    pointer = "\n\nThis page is generated. [Reproduction](../reproduction.md) explains it.\n\n"
    page.write_text(text.replace("\n\n", pointer, 1), "utf-8")


A_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=A_FOLDER)
@click.option("--docs", type=A_FOLDER, default="docs/results/tables", help="Where they go.")
def main(folders: Sequence[Path], docs: Path) -> None:
    """Write the manual's tables and figures from the folders of `convzoo reproduce`."""
    for folder in folders:
        try:
            outcomes = list(write_pages(folder, docs))
        except InputError as error:
            raise click.ClickException(str(error)) from None
        if not outcomes:
            raise click.ClickException(f"{folder} holds no part of the gist or the lexicon paper")
        click.echo("\n".join(outcomes))


if __name__ == "__main__":
    main()
