"""The page of a reproduction: verdicts first, then the tables and figures, then the method."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import polars as pl

from conv_envs.game.metrics import THRESHOLD
from conv_envs.validation import InputError
from conv_experiments.csv_files import write_csv
from conv_experiments.report.analysis.kinds import Kind
from conv_experiments.report.analysis.samples import samples_of
from conv_experiments.report.analysis.summary import summary_frame
from conv_experiments.report.pages.cautions import cautions
from conv_experiments.report.pages.document import Document, ReportTable, Section, write_document
from conv_experiments.report.pages.replacing import PAGE, new_report
from conv_experiments.reproduce import classics, gist, gist_claims, lexicon, lexicon_claims
from conv_experiments.reproduce.claim_tables import case_rows, claim_tables, short_table
from conv_experiments.reproduce.criteria import papers_limit
from conv_experiments.reproduce.parts import PARTS, papers_in, parts_of
from conv_experiments.reproduce.side_by_side import Parts
from conv_experiments.reproduce.verdicts import Claim
from conv_experiments.store import FILE_NAME, Results, load


class Paper(NamedTuple):
    title: str
    introduction: str
    claims: Callable[[Parts], list[Claim]]
    sections: Callable[[Parts, Path], Iterable[Section]]  # draws its figures into the folder


PAPERS = {
    "gist": Paper(gist.TITLE, gist.INTRODUCTION, gist_claims.claims, gist.sections),
    "lexicon": Paper(lexicon.TITLE, lexicon.INTRODUCTION, lexicon_claims.claims, lexicon.sections),
    "classics": Paper(classics.TITLE, classics.INTRODUCTION, classics.claims, classics.sections),
}


def write_reproduction(paper: str, folder: str | PathLike[str]) -> Path:
    """Write report.html, reproduction.md, CSV files and figures for a paper's reproduction.

    Parts may be missing or unfinished. If another paper's are there too, it stays on the page.

    Args:
        paper: "gist", "lexicon" or "classics".
        folder: has a folder of results for each part, and gets the files.

    Returns:
        The path of report.html.
    """
    parts = parts_of(paper)
    if paper not in (papers := papers_in(Path(folder))):
        raise InputError(f"{folder} holds no part of {paper!r}: {', '.join(parts)}")
    with new_report(Path(folder)) as draft:
        _write_files(papers, Path(folder), draft)
    return Path(folder) / PAGE


def verdict_table(paper: str, folder: str | PathLike[str]) -> ReportTable:
    """Judge the claims that a reproduction has tested so far.

    Args:
        paper: "gist", "lexicon" or "classics".
        folder: has a folder of results for each part.

    Returns:
        A short table for a terminal, with `headings` and `rows`.
    """
    parts = read_parts(paper, Path(folder))
    claims = PAPERS[paper].claims(parts)
    table = classics.table(parts) if paper == "classics" else short_table(claims)
    rows = [row for row, claim in zip(table.rows, claims, strict=True) if claim.was_run]
    return replace(table, rows=rows)


def read_parts(paper: str, folder: Path) -> Parts:
    """Return the cells of each of a paper's parts under `folder`."""
    stores = _stores(paper, folder)
    return _parts(paper, {name: samples_of(results) for name, results in stores.items()})


def part_sections(paper: str, parts: Parts, draft: Path) -> list[Section]:
    """Return the sections on what these parts alone decide, with figures drawn into `draft`.

    Claims keep the numbers that they have on the whole page.
    """
    claims = enumerate(PAPERS[paper].claims(parts), 1)
    tables = claim_tables({number: claim for number, claim in claims if claim.was_run})
    return [
        Section("Verdicts", tables=tables),
        *PAPERS[paper].sections(parts, draft),
        *cautions([sample for part in parts.values() for sample in part], damage=()),
        _method(paper, parts),
    ]


def _write_files(papers: Sequence[str], folder: Path, draft: Path) -> None:
    sections: list[Section] = []
    runs, summaries, cases = [], [], []
    for paper in papers:
        title, introduction, judge, present = PAPERS[paper]
        stores = _stores(paper, folder)
        samples = {name: samples_of(results) for name, results in stores.items()}
        parts = _parts(paper, samples)
        claims = judge(parts)
        sections += _cautions(paper, parts, stores.values())
        if paper == "classics":
            tables = [classics.table(parts)]
        else:
            tables = claim_tables(dict(enumerate(claims, 1)))
        sections.append(Section(title, [introduction], tables))
        sections += present(parts, draft)
        sections.append(_method(paper, parts))
        cases += case_rows(paper, claims)
        for name, results in stores.items():
            if samples[name]:
                part = pl.lit(name).alias("part")
                runs.append(results.runs.select(part, pl.all()))
                summaries.append(summary_frame(samples[name]).select(part, pl.all()))
    for name, frames in (("runs", runs), ("summary", summaries)):
        joined = pl.concat(frames or [pl.DataFrame()], how="diagonal_relaxed")
        write_csv(joined, draft / f"{name}.csv")
    write_csv(pl.DataFrame(cases), draft / "claims.csv")
    for name in ("reproduction.md", PAGE):
        write_document(Document("Reproduction", sections), draft / name)


def _stores(paper: str, folder: Path) -> dict[str, Results]:
    return {name: load(folder / name) for name in PARTS[paper] if _has_store(folder / name)}


def _has_store(folder: Path) -> bool:
    store = folder / FILE_NAME
    return store.is_file() and store.stat().st_size > 0


def _parts(paper: str, samples: Parts) -> Parts:
    """Return each part's cells, without results of another kind that were saved into it."""

    def is_usual(kind: Kind) -> bool:
        if paper == "classics":  # most of them are played to consensus, and some to a target
            kind = kind._replace(threshold=THRESHOLD, target=None)
        return not kind.qualifier

    return {
        name: [sample for sample in samples.get(name, []) if is_usual(sample.kind)]
        for name in PARTS[paper]
    }


def _cautions(paper: str, parts: Parts, stores: Iterable[Results]) -> Iterable[Section]:
    if missing := [f"{name} ({what})" for name, what in PARTS[paper].items() if not parts[name]]:
        yield Section("Parts not run", [f"No runs yet: {'; '.join(missing)}."], warning=True)
    damage = [sentence for results in stores for sentence in results.damage]
    yield from cautions([sample for part in parts.values() for sample in part], damage)


def _span(values: Iterable[int]) -> str:
    ordered = sorted(set(values))
    return f"{ordered[0]:,}" + (f" to {ordered[-1]:,}" if len(ordered) > 1 else "")


def _method(paper: str, parts: Parts) -> Section:
    started = {name: samples for name, samples in parts.items() if samples}
    rows = [
        {
            "Part": name,
            "For": PARTS[paper][name],
            "Cells": str(len(samples)),
            "Runs a cell": _span(len(sample.runs) + sample.failed for sample in samples),
            "Failed": f"{sum(sample.failed for sample in samples):,}",
            "Agents": _span(sample.cell.settings["n_agents"] for sample in samples),
            f"Limit ({samples[0].unit})": _span(sample.limit for sample in samples),
            "Rules version": _span(sample.cell.identity["rules"] for sample in samples),
        }
        for name, samples in started.items()
    ]
    table = ReportTable("What was run", rows, text_columns=2)
    made_by = f"Made by convzoo reproduce {paper}. Brackets hold 95% intervals."
    if paper == "classics":
        return Section("Method", [made_by], [table])
    notes = [f"{made_by} The paper's figures are only shown: they enter no computation."]
    for sample in (sample for samples in started.values() for sample in samples):
        if sample.limit < (full := papers_limit(sample)):
            notes.append(
                f"The paper lets a run last {full:,} {sample.unit}. Some of ours stop sooner, at "
                "the limits below, and one that has not converged by then is censored."
            )
            break
    return Section("Method", notes, [table])
