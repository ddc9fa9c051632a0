"""The gist paper: its Table 1, its claims, and two harder games of our own."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from conv_experiments import statistics
from conv_experiments.report import figures, wording
from conv_experiments.report.document import Picture, Section, Table
from conv_experiments.report.drawing import Panel
from conv_experiments.report.samples import Sample
from conv_experiments.reproduce import side_by_side, verdicts
from conv_experiments.reproduce.side_by_side import Parts
from conv_experiments.reproduce.verdicts import NOT_RUN, Claim, Finding, faster, find

TITLE = "The gist paper"
INTRODUCTION = (
    "The paper compares gist-based Q-learning with three other learners in the coordination game. "
    "It gives no learning rate or exploration rate, so those are our choice, and collective "
    "learning is our reconstruction."
)
MODES = ("bilateral", "multilateral")
SHARES = (0.05, 0.2, 0.5, 1.0)
RIVALS = ("q", "collective", "multiple-q")
LEARNERS = (*RIVALS, "gist-q")
VARIANTS = ("unanimity", "four actions")


def _cell(parts: Parts, mode: str, share: float, learner: str) -> Sample | None:
    return find(parts["table1"], mode=mode, initiator_share=share, learner=learner)


def _negative_c(sample: Sample) -> np.ndarray:
    """For each run that converged, the share of agents whose c sums below zero at its end."""
    runs, column = sample.converged, "learned.negative_c"
    return runs[column].to_numpy() if column in runs else np.empty(0)


def _c_is_negative(parts: Parts, mode: str, hold: int) -> Finding:
    sample = find(parts["sign"], mode=mode, hold=hold)
    return NOT_RUN if sample is None else verdicts.mean_above(sample, _negative_c(sample), 0.5)


def claims(parts: Parts) -> list[Claim]:
    def bi(share: float, learner: str) -> Sample | None:
        return _cell(parts, "bilateral", share, learner)

    def multi(share: float, learner: str) -> Sample | None:
        return _cell(parts, "multilateral", share, learner)

    def against_rivals(least: float) -> dict[str, Finding]:
        return {
            f"against {rival}, share {share:g}": faster(
                multi(share, "gist-q"), multi(share, rival), least
            )
            for share, rival in product(SHARES, RIVALS)
        }

    return [
        Claim(
            "Bilateral conventions form in about ten steps, whatever the learner",
            "median below 20",
            {
                f"{learner}, share {share:g}": verdicts.sooner_than(bi(share, learner), 20)
                for share, learner in product(SHARES, LEARNERS)
            },
        ),
        Claim(
            "In bilateral games gist-Q is comparable to the others",
            "medians within a factor of 2",
            {
                f"against {rival}, share {share:g}": verdicts.alike(
                    bi(share, "gist-q"), bi(share, rival), 2
                )
                for share, rival in product(SHARES, RIVALS)
            },
        ),
        Claim("In multilateral games gist-Q is the fastest", "speed-up above 1", against_rivals(1)),
        Claim("In multilateral games gist-Q is much faster", "speed-up above 2", against_rivals(2)),
        Claim(
            "In multilateral games multiple-Q beats Q and collective learning (Table 1)",
            "speed-up above 1",
            {
                f"against {rival}, share {share:g}": faster(
                    multi(share, "multiple-q"), multi(share, rival)
                )
                for share, rival in product(SHARES, ("q", "collective"))
            },
        ),
        Claim(
            "Q and collective learning generally fail in multilateral games at share 0.05",
            "under half of the runs converge",
            {name: verdicts.mostly_fails(multi(0.05, name)) for name in ("q", "collective")},
        ),
        Claim(
            "Multilateral games take far longer than bilateral ones (Table 1)",
            "over 10 times as long",
            {
                f"{learner}, share {share:g}": faster(bi(share, learner), multi(share, learner), 10)
                for share, learner in product(SHARES, LEARNERS)
            },
        ),
        Claim(
            "More initiators make conventions form sooner (Table 1)",
            "share 1 beats share 0.05",
            {
                f"{learner}, {mode}": faster(
                    _cell(parts, mode, 1.0, learner), _cell(parts, mode, 0.05, learner)
                )
                for mode, learner in product(MODES, LEARNERS)
            },
        ),
        Claim(
            "Gist-Q's agents develop negative c",
            "most agents, 500 steps after the crossing",
            {mode: _c_is_negative(parts, mode, 500) for mode in MODES},
        ),
        Claim(
            "Negative c comes in time to explain gist-Q's multilateral speed",
            "most agents, at the crossing",
            {"multilateral": _c_is_negative(parts, "multilateral", 0)},
        ),
        Claim(
            "Ours, not the paper's: gist-Q is much faster in the two harder games",
            "speed-up above 2",
            {
                f"against {rival}, {label}": faster(
                    find(parts["variants"], label=label, learner="gist-q"),
                    find(parts["variants"], label=label, learner=rival),
                    2,
                )
                for label, rival in product(VARIANTS, ("q", "multiple-q"))
            },
        ),
    ]


def sections(parts: Parts, folder: Path) -> Iterator[Section]:
    if parts["table1"]:
        tables = [_table_1(parts, mode) for mode in MODES]
        yield Section("Table 1", tables=tables, pictures=[_figure(parts, folder)])
    if parts["sign"]:
        yield Section("The sign of c", tables=[_sign_table(parts["sign"])])
    if parts["variants"]:
        rows = [
            {"Game": sample.cell.label, "Learner": sample.method}
            | side_by_side.observed(sample)
            | side_by_side.our_times(sample)
            for sample in parts["variants"]
        ]
        note = "The paper has neither game. Unanimity is quorum=1.0; four actions is n_actions=4."
        caption = "Steps to 90% in multilateral games at initiator share 0.2"
        yield Section(
            "Our own variants", [note], [Table(caption, rows, side_by_side.TIMES_NOTE, 3)]
        )


def _table_1(parts: Parts, mode: str) -> Table:
    paper = side_by_side.published()["gist"]["steps"][mode]
    rows = [
        {"Initiator share": f"{share:g}", "Learner": learner}
        | side_by_side.observed(sample := _cell(parts, mode, share, learner))
        | {"Paper's mean": side_by_side.printed(paper[learner][f"{share:g}"])}
        | side_by_side.our_times(sample)
        for share, learner in product(SHARES, LEARNERS)
    ]
    note = side_by_side.TIMES_NOTE
    if mode == "multilateral":
        note += " N/A is the paper's mark for runs that generally fail."
    return Table(f"Steps to 90% in {mode} games", rows, note, text_columns=3)


def _figure(parts: Parts, folder: Path) -> Picture:
    paper = side_by_side.published()["gist"]["steps"]
    panels = []
    for mode in MODES:
        theirs, ours = [], []
        for learner in LEARNERS:
            printed = {float(share): steps for share, steps in paper[mode][learner].items()}
            cells = {x: cell for x in SHARES if (cell := _cell(parts, mode, x, learner))}
            theirs.append(side_by_side.printed_line(learner, printed, "gist"))
            ours.append(figures.points_line(learner, cells, "t90_median"))
        for whose, lines in (("the paper's means", theirs), ("our medians", ours)):
            title = f"{mode.capitalize()}: {whose}"
            panels.append(
                Panel("points", lines, title, "Initiator share", "Steps to 90%", log_y=True)
            )
    caption = f"Table 1 as the paper prints it and as we measure it. {side_by_side.FIGURE_NOTE}"
    return figures.save(panels, 2, folder / "gist-table1", caption)


def _sign_table(samples: list[Sample]) -> Table:
    rows = [
        {"Mode": sample.cell.settings["mode"]}
        | side_by_side.observed(sample)
        | {
            "Steps after the crossing": str(sample.cell.settings["hold"]),
            "Agents with negative c": wording.with_interval(
                statistics.mean(_negative_c(sample), most=1), 3
            ),
            "Converged": wording.reached(sample),
        }
        for sample in samples
    ]
    note = "An agent counts if its entries of c sum below zero. The paper gives no figure."
    return Table("Gist-Q's c at initiator share 0.2", rows, note, text_columns=2)
