"""The lexicon paper's claims, each put to our runs."""

from collections.abc import Callable, Iterable
from itertools import product

import numpy as np
import polars as pl

from conv_experiments import statistics
from conv_experiments.report import wording
from conv_experiments.report.samples import Sample
from conv_experiments.reproduce import verdicts
from conv_experiments.reproduce.side_by_side import Parts
from conv_experiments.reproduce.verdicts import NOT_RUN, Claim, Finding, Verdict, faster, find

NETWORKS = ("random", "small-world", "scale-free")
MQ, MQ_ADVISED = "multiple-q", "multiple-q + advice"
MR, MR_ADVISED = "multiple-r", "multiple-r + advice"
PROPOSED = (MQ, MQ_ADVISED, MR, MR_ADVISED)
SPREADING = ("ta", "fgj", "sra")
MR_RECENT = "multiple-r, memory=20"
ADDED = ("q", "independent-r", MR_RECENT)
SETTLING = 300  # episodes after its crossing before a run's efficacy counts as settled

Judge = Callable[[Sample | None, Sample | None], Finding]


def settled_efficacy(sample: Sample) -> np.ndarray:
    """Final efficacy of the runs that played on well past their convergence."""
    return sample.runs.filter(pl.col("t90") + SETTLING <= pl.col("limit"))["efficacy"].to_numpy()


def _higher(values: Callable[[Sample], np.ndarray]) -> Judge:
    def judge(first: Sample | None, second: Sample | None) -> Finding:
        if first is None or second is None:
            return NOT_RUN
        return verdicts.higher(values(first), values(second), [first, second])

    return judge


def _one_to_one(sample: Sample | None) -> Finding:
    if sample is None:
        return NOT_RUN
    perfect, count = int((sample.converged["specificity"] == 1).sum()), len(sample.converged)
    verdict = Verdict.HOLDS if count >= statistics.MIN_RUNS else Verdict.UNKNOWN
    evidence = f"{perfect} of {count} converged runs end one-to-one"
    return Finding(Verdict.FAILS if perfect < count else verdict, evidence, [sample])


def _efficacy_comes_first(sample: Sample | None) -> Finding:
    if sample is None:
        return NOT_RUN
    best = [run.efficacy[run.adoption < 0.5].max(initial=0) for run in sample.histories()]
    return verdicts.mean_above(sample, np.array(best), 0.75)


def _grows_slower(ours: list[Sample | None], theirs: list[Sample | None]) -> Finding:
    """Each list holds a method's cells for the small game and the large one."""
    cells = [sample for sample in (*ours, *theirs) if sample]
    if len(cells) < 4:
        return NOT_RUN
    our_small, our_large, their_small, their_large = (sample.t90 for sample in cells)
    ratio = statistics.median_ratio([their_large, our_small], [their_small, our_large])
    evidence = f"ta's growth over this method's: {wording.ratio(ratio)}"
    return Finding(verdicts.between(ratio, 1), evidence, cells[1::2])


def claims(parts: Parts) -> list[Claim]:
    def cell(method: str, network: str, part: str = "table2") -> Sample | None:
        return find(parts[part], label=method, network=network)

    def pairs(
        methods: Iterable[tuple[str, str]], judge: Judge = faster, part: str = "table2"
    ) -> dict[str, Finding]:
        return {
            f"{first} against {second}, {network}": judge(
                cell(first, network, part), cell(second, network, part)
            )
            for (first, second), network in product(methods, NETWORKS)
        }

    def each(methods: Iterable[str], judge: Callable[..., Finding]) -> dict[str, Finding]:
        return {
            f"{method}, {network}": judge(cell(method, network))
            for method, network in product(methods, NETWORKS)
        }

    def budgets(more: int, fewer: int, judge: Judge = faster) -> dict[str, Finding]:
        return {
            f"{learner}, {more:,} against {fewer:,}": judge(
                *(find(parts["budgets"], learner=learner, ask_budget=n) for n in (more, fewer))
            )
            for learner in (MQ, MR)
        }

    def sizes(method: str) -> list[Sample | None]:
        return [find(parts["figure3"], method=method, n_concepts=size) for size in (4, 12)]

    sooner, advised = "speed-up above 1", (MQ_ADVISED, MR_ADVISED)
    return [
        Claim("Multiple-R is faster than multiple-Q", sooner, pairs([(MR, MQ)])),
        Claim(
            "Advice speeds up both learners", sooner, pairs([(MQ_ADVISED, MQ), (MR_ADVISED, MR)])
        ),
        Claim(
            "The four proposed methods beat the spreading methods",
            sooner,
            pairs(product(PROPOSED, SPREADING)),
        ),
        Claim(
            "With advice they need about a third of TA's time, or less",
            "speed-up above 2.5",
            pairs(product(advised, ["ta"]), lambda ours, ta: faster(ours, ta, 2.5)),
        ),
        Claim("TA is the fastest spreading method", sooner, pairs([("ta", "fgj"), ("ta", "sra")])),
        Claim(
            "SRA and FGJ never reach 90%, nor does TA on scale-free networks",
            "under half of the runs converge",
            each(["sra", "fgj"], verdicts.mostly_fails)
            | {"ta, scale-free": verdicts.mostly_fails(cell("ta", "scale-free"))},
        ),
        Claim(
            "The proposed methods and FGJ reach specificity 1",
            "in every run that converges",
            each([*PROPOSED, "fgj"], _one_to_one),
        ),
        Claim(
            "The proposed methods have higher specificity than TA and SRA",
            "higher median at the end",
            pairs(
                product(PROPOSED, ["ta", "sra"]),
                _higher(lambda sample: sample.runs["specificity"].to_numpy()),
            ),
        ),
        Claim(
            "After convergence the proposed methods have higher efficacy than TA",
            "higher median",
            pairs(product(PROPOSED, ["ta"]), _higher(settled_efficacy), "table3"),
        ),
        Claim(
            "Efficacy is high even without a dominant lexicon",
            "above 0.75 while adoption is under half",
            {
                f"{method}, small-world": _efficacy_comes_first(
                    cell(method, "small-world", "table3")
                )
                for method in (MR_ADVISED, *SPREADING)
            },
        ),
        Claim(
            "Larger advice budgets speed up convergence, up to 3,000",
            sooner,
            budgets(100, 10) | budgets(1000, 100) | budgets(3000, 1000),
        ),
        Claim(
            "Budgets above 3,000 make little difference",
            "medians within a factor of 1.25",
            budgets(6000, 3000, lambda more, fewer: verdicts.alike(more, fewer, 1.25)),
        ),
        Claim(
            "Time grows with the convention space",
            "4 x 4 is faster than 12 x 12",
            {method: faster(sizes(method)[0], sizes(method)[1]) for method in (*advised, "ta")},
        ),
        Claim(
            "It grows more slowly for the proposed methods than for TA",
            "by a smaller factor from 4 x 4 to 12 x 12",
            {method: _grows_slower(sizes(method), sizes("ta")) for method in advised},
        ),
        Claim(
            "Ours, not the paper's: neighbours' Q values make multiple-Q faster than plain Q",
            sooner,
            pairs([(MQ, "q")]),
        ),
        Claim(
            "Ours, not the paper's: neighbours' R values make multiple-R faster than independent-R",
            f"{sooner}, both with memory=20",
            pairs([(MR_RECENT, "independent-r")]),
        ),
    ]
