"""Judge a claim by where the 95% intervals of our runs lie. No published figure is read here."""

import math
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from conv_envs.engine.registry import find_game
from conv_envs.validation import counted
from conv_experiments import statistics
from conv_experiments.report import wording
from conv_experiments.report.samples import Sample
from conv_experiments.statistics import MIN_RUNS, Estimate


class Verdict(StrEnum):
    HOLDS = "holds"
    FAILS = "doesn't hold"
    UNKNOWN = "can't tell"


class Finding(NamedTuple):
    verdict: Verdict
    evidence: str
    samples: Sequence[Sample] = ()


NOT_RUN = Finding(Verdict.UNKNOWN, "not run")


class Claim(NamedTuple):
    text: str
    test: str  # what we take it to mean
    cases: dict[str, Finding]

    @property
    def verdict(self) -> Verdict:
        """One case against it is enough; it holds only if every case does."""
        verdicts = {case.verdict for case in self.cases.values()}
        if Verdict.FAILS in verdicts:
            return Verdict.FAILS
        return Verdict.HOLDS if verdicts == {Verdict.HOLDS} else Verdict.UNKNOWN

    @property
    def exceptions(self) -> str:
        """The cases against it, by name if they are few."""
        names = [name for name, case in self.cases.items() if case.verdict is Verdict.FAILS]
        if len(names) == len(self.cases):
            return "every case"
        return "; ".join(names) if len(names) <= 4 else f"{len(names)} cases"

    @property
    def tally(self) -> str:
        counts = Counter(case.verdict for case in self.cases.values())
        return " / ".join(str(counts[verdict]) for verdict in Verdict)


def find(samples: Sequence[Sample], **wanted: Any) -> Sample | None:
    """The cell with these settings, `label` or `method` (learner and advice), if it has runs."""
    for sample in samples:
        known = {"label": sample.cell.label, "method": sample.traits["learner"]}
        if len(sample.runs) and wanted.items() <= (sample.cell.settings | known).items():
            return sample
    return None


def between(estimate: Estimate, least: float = -math.inf, most: float = math.inf) -> Verdict:
    """Whether the true value is above `least` and below `most`."""
    if estimate.low is None:
        return Verdict.UNKNOWN
    low, high = estimate.low, math.inf if estimate.high is None else estimate.high
    if low > least and (high < most or most == math.inf):
        return Verdict.HOLDS
    return Verdict.FAILS if high <= least or low >= most else Verdict.UNKNOWN


def faster(
    fast: Sample | None, slow: Sample | None, least: float = 1, most: float = math.inf
) -> Finding:
    """Whether the speed-up in median time to 90% is between `least` and `most`."""
    if fast is None or slow is None:
        return NOT_RUN
    if len(fast.converged) >= MIN_RUNS and _same_runs(fast, slow):
        evidence = "the same time for every seed"
        return Finding(between(Estimate(1, 1, 1), least, most), evidence, [fast, slow])
    ratio = statistics.speed_up(slow.t90, fast.t90)
    converged = f"{wording.reached(fast)} and {wording.reached(slow)} converged"
    evidence = f"speed-up {wording.ratio(ratio)}; {converged}"
    return Finding(between(ratio, least, most), evidence, [fast, slow])


def _same_runs(first: Sample, second: Sample) -> bool:
    """As when a budget is never used up. The interval would take such runs for independent."""
    outcome = ("seed", "t80", "t90", "plays", "efficacy")
    return first.runs.select(outcome).equals(second.runs.select(outcome))


def alike(first: Sample | None, second: Sample | None, factor: float) -> Finding:
    return faster(first, second, 1 / factor, factor)


def sooner_than(sample: Sample | None, time: float) -> Finding:
    if sample is None:
        return NOT_RUN
    evidence = f"median {wording.median_time(sample.t90)}"
    return Finding(between(sample.estimates["t90_median"], most=time), evidence, [sample])


def mostly_fails(sample: Sample | None) -> Finding:
    """Whether most runs miss 90% in the game's full time. A lower limit can only refute that."""
    if sample is None:
        return NOT_RUN
    verdict = between(sample.estimates["converged_share"], most=0.5)
    defaults = find_game(sample.cell.game).settings()
    if verdict is Verdict.HOLDS and sample.limit * defaults.rounds_per_unit < defaults.max_cycles:
        verdict = Verdict.UNKNOWN
    evidence = f"{wording.reached(sample)} converged within {sample.limit:,} {sample.unit}"
    return Finding(verdict, evidence, [sample])


def mean_above(sample: Sample, shares: np.ndarray, least: float) -> Finding:
    """Whether the mean of `shares`, one for each run, is above `least`."""
    estimate = statistics.mean(shares, most=1)
    verdict = between(estimate, least) if len(shares) >= MIN_RUNS else Verdict.UNKNOWN
    evidence = f"{wording.with_interval(estimate, 3)} over {counted(len(shares), 'run')}"
    return Finding(verdict, evidence, [sample])


def higher(first: np.ndarray, second: np.ndarray, samples: Sequence[Sample]) -> Finding:
    """Whether the median of `first` is above that of `second`.

    Means would not do: one unseen run in twenty could outweigh a gap of a few hundredths.
    """
    counts = f"{len(first)} and {len(second)} runs"
    if min(len(first), len(second)) < MIN_RUNS:
        return Finding(Verdict.UNKNOWN, f"only {counts} to compare", samples)
    estimate = statistics.median_difference(first, second)
    evidence = f"difference {wording.with_interval(estimate, 3)} over {counts}"
    return Finding(between(estimate, 0), evidence, samples)
