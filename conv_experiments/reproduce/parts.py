"""Each paper's reproduction is a few studies, which are swept into folders of their own."""

from collections.abc import Collection
from pathlib import Path

from conv_envs.validation import unknown
from conv_experiments.planning.study import SHIPPED, Study
from conv_experiments.store import FILE_NAME

PARTS = {
    "gist": {
        "table1": "Table 1",
        "sign": "the sign of gist-Q's c",
        "variants": "our two harder games",
    },
    "lexicon": {
        "table2": "Table 2",
        "table3": "Table 3 and Figures 1 and 2",
        "figure3": "Figure 3",
        "budgets": "advice budgets",
    },
    "classics": {
        "voter": "the voter model",
        "naming": "the naming game",
        "scaling": "its exponents",
        "minority": "its committed minority",
        "beta": "its threshold of beta",
        "memory": "best response with a memory",
        "q": "Q-learning",
        "road": "the rules of the road",
        "stationary": "the stag hunt's stationary law",
        "ising": "the Ising model",
        "majority-vote": "the majority-vote model",
        "ellison": "the waiting times of the stag hunt",
    },
}


def parts_of(paper: str) -> dict[str, str]:
    """Return the name of each of a paper's parts, with what it is for."""
    if paper not in PARTS:
        raise unknown("paper", paper, PARTS)
    return PARTS[paper]


def papers_in(folder: Path) -> list[str]:
    """Return the papers of which `folder` holds some part."""
    return [
        paper
        for paper, parts in PARTS.items()
        if any((folder / name / FILE_NAME).is_file() for name in parts)
    ]


def reproduced_paper(folder: Path) -> str | None:
    """Return a paper whose parts are in `folder`, or None if it has none or a study of its own."""
    papers = [] if (folder / FILE_NAME).exists() else papers_in(folder)
    return papers[0] if papers else None


def studies(
    paper: str, runs: int | None = None, only: Collection[str] = ()
) -> list[tuple[str, Study]]:
    """Load the studies that reproduce a paper.

    Args:
        paper: "gist", "lexicon" or "classics".
        runs: the runs in each cell, in place of the studies' own.
        only: the names of the parts that are wanted, if not all.

    Returns:
        The name and the study of each part.
    """
    parts = parts_of(paper)
    wanted = [only] if isinstance(only, str) else only
    for name in wanted:
        if name not in parts:
            raise unknown(f"part of {paper!r}:", name, parts)
    chosen = [name for name in parts if not wanted or name in wanted]
    loaded = [(name, Study.load(_file(paper, name))) for name in chosen]
    return [(name, study if runs is None else study.with_runs(runs)) for name, study in loaded]


def _file(paper: str, part: str) -> Path:
    """Return the path of a part's study file. The classics have a folder of their own."""
    return SHIPPED / (f"{paper}/{part}.toml" if paper == "classics" else f"{paper}-{part}.toml")
