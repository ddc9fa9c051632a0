"""The lexicon paper's claims, each put to our runs."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise, product

from conv_experiments import statistics
from conv_experiments.report import wording
from conv_experiments.report.analysis.samples import Sample
from conv_experiments.reproduce import lexicon_measures as measures
from conv_experiments.reproduce.criteria import (
    Criterion,
    criterion,
    faster,
    higher,
    mean_above,
    mostly_fails,
)
from conv_experiments.reproduce.lexicon_measures import SPREADING
from conv_experiments.reproduce.side_by_side import Parts, find
from conv_experiments.reproduce.verdicts import Claim, Finding, NoVerdict, Verdict, between

NETWORKS = RANDOM, SMALL_WORLD, SCALE_FREE = "random", "small-world", "scale-free"
MQ, MQ_ADVISED = "multiple-q", "multiple-q + advice"
MR, MR_ADVISED = "multiple-r", "multiple-r + advice"
PROPOSED = (MQ, MQ_ADVISED, MR, MR_ADVISED)
PAPERS_BEST = {RANDOM: MR_ADVISED, SMALL_WORLD: MR_ADVISED, SCALE_FREE: MQ_ADVISED}
MR_RECENT = "multiple-r, memory=20"
ADDED = ("q", "independent-r", MR_RECENT)
SIZES = (4, 6, 8, 10, 12)
BUDGETS = (10, 30, 100, 1000, 3000, 6000)
SOONER = "speed-up above 1"


def claims(parts: Parts) -> list[Claim]:
    """Return the lexicon paper's claims, each with what these parts say of it."""
    return [
        *_among_the_proposed(parts["table2"]),
        *_against_spreading(parts["table2"]),
        *_specificity(parts["table2"]),
        *_our_own(parts["table2"]),
        *_efficacy(parts["table3"]),
        *_scaling(parts["figure3"]),
        *_budgets(parts["budgets"]),
    ]


def _cases(
    samples: list[Sample],
    judge: Criterion,
    comparisons: Iterable[tuple[str, ...]],
    networks: Iterable[str] = NETWORKS,
) -> dict[str, Finding]:
    """Judge each comparison, which names one method or two, on each network."""
    return {
        f"{' against '.join(methods)}, {network}": judge(
            *(find(samples, label=method, network=network) for method in methods)
        )
        for methods, network in product(comparisons, networks)
    }


def _gain_of_about(gain: float) -> tuple[str, Criterion]:
    """Return the test for a gain of about this size, in words and as a criterion.

    It allows from half of the gain to twice it, whether that means more speed or less time.
    """
    least, most = round(1 + gain / 2, 2), round(1 / (1 - 2 * gain), 2)
    return f"speed-up between {least} and {most}", partial(faster, least=least, most=most)


def _among_the_proposed(table: list[Sample]) -> Iterator[Claim]:
    yield Claim("Multiple-R is faster than multiple-Q", SOONER, _cases(table, faster, [(MR, MQ)]))
    test, judge = _gain_of_about(0.2)
    yield Claim(
        "Multiple-R's gain is 20% on random and small-world networks",
        test,
        _cases(table, judge, [(MR, MQ)], [RANDOM, SMALL_WORLD]),
    )
    yield Claim(
        "Multiple-R's gain is slight on scale-free networks",
        "speed-up between 1 and 1.25",
        _cases(table, partial(faster, most=1.25), [(MR, MQ)], [SCALE_FREE]),
    )
    with_and_without = [(MQ_ADVISED, MQ), (MR_ADVISED, MR)]
    yield Claim("Advice speeds up both learners", SOONER, _cases(table, faster, with_and_without))
    test, judge = _gain_of_about(0.15)
    yield Claim("The gain from advice is about 15%", test, _cases(table, judge, with_and_without))
    beats_the_rest: dict[str, Finding] = {}
    for network, best in PAPERS_BEST.items():
        others = [(best, method) for method in PROPOSED if method != best]
        beats_the_rest |= _cases(table, faster, others, [network])
    yield Claim(
        "In Table 2, the fastest to 90% is multiple-R with advice, "
        "or multiple-Q with advice on scale-free networks",
        f"{SOONER} over each of the other three",
        beats_the_rest,
    )


def _against_spreading(table: list[Sample]) -> Iterator[Claim]:
    yield Claim(
        "The four proposed methods are faster than the spreading methods",
        SOONER,
        _cases(table, faster, product(PROPOSED, SPREADING)),
    )
    a_third = partial(faster, least=2, most=4.5)
    yield Claim(
        "The paper's best method needs about a third of TA's time",
        "speed-up between 2 and 4.5; to 80% on scale-free networks, as in the paper",
        _cases(table, a_third, [(MR_ADVISED, "ta")], [RANDOM, SMALL_WORLD])
        | _cases(table, partial(a_third, time="t80"), [(MQ_ADVISED, "ta")], [SCALE_FREE]),
    )
    yield Claim(
        "TA is the fastest spreading method",
        f"{SOONER} to 80%, since the paper's rivals to TA never reach 90%",
        _cases(table, partial(faster, time="t80"), [("ta", "fgj"), ("ta", "sra")]),
    )
    yield Claim(
        "SRA and FGJ don't reach 90%, nor does TA on scale-free networks",
        "share of runs that converge below 0.5",
        _cases(table, mostly_fails, [("sra",), ("fgj",)])
        | _cases(table, mostly_fails, [("ta",)], [SCALE_FREE]),
    )


@criterion
def _fully_specific(sample: Sample) -> Finding:
    """Judge whether equation 1 gives 1, as it must for a learner with one word a concept."""
    values = measures.equation_1(sample)
    perfect = int((values == 1).sum())
    evidence = f"equation 1 gives 1 in {perfect} of {len(values)} converged runs"
    if not len(values):
        return Finding(Verdict.UNKNOWN, evidence, [sample])
    if perfect < len(values):
        return Finding(Verdict.FAILS, evidence, [sample], values.mean())
    return Finding(Verdict.HOLDS, evidence, [sample], 1, NoVerdict.BY_DEFINITION)


def _specificity(table: list[Sample]) -> Iterator[Claim]:
    yield Claim(
        "The proposed methods and FGJ reach specificity 1",
        "equation 1 gives 1, as it must for a lexicon with one word for each concept",
        _cases(table, _fully_specific, product([*PROPOSED, "fgj"])),
    )
    yield Claim(
        "The proposed methods have higher specificity than TA and SRA",
        "difference in the median of equation 1 above 0",
        _cases(
            table, partial(higher, measure=measures.equation_1), product(PROPOSED, ["ta", "sra"])
        ),
    )


def _our_own(table: list[Sample]) -> Iterator[Claim]:
    one_to_one = partial(mean_above, measure=measures.ends_one_to_one, least=0.9)
    yield Claim(
        "Ours, not the paper's: the proposed methods end on a lexicon without homonyms",
        "share of all runs above 0.9",
        _cases(table, one_to_one, product(PROPOSED)),
    )
    yield Claim(
        "Ours, not the paper's: neighbours' Q values make multiple-Q faster than plain Q",
        SOONER,
        _cases(table, faster, [(MQ, "q")]),
    )
    yield Claim(
        "Ours, not the paper's: neighbours' R values make multiple-R faster than independent-R",
        f"{SOONER}, both with memory=20",
        _cases(table, faster, [(MR_RECENT, "independent-r")]),
    )


def _efficacy(table: list[Sample]) -> Iterator[Claim]:
    judge = partial(higher, measure=measures.efficacy_without_exploration)
    yield Claim(
        "After convergence the proposed methods have higher efficacy than TA",
        "difference in the median above 0, with neither side exploring",
        _cases(table, judge, product(PROPOSED, ["ta"])),
    )
    judge = partial(mean_above, measure=measures.efficacy_without_a_majority, least=0.75)
    yield Claim(
        "Efficacy is high even without a dominant lexicon",
        "a run's highest efficacy while adoption is under a half, on average above 0.75",
        _cases(table, judge, product([MR_ADVISED, *SPREADING]), [SMALL_WORLD]),
    )


@criterion
def _grows_less(small: Sample, large: Sample, ta_small: Sample, ta_large: Sample) -> Finding:
    """Judge whether a larger lexicon adds fewer episodes for a method than for TA.

    The paper speaks of episodes added. The evidence also gives the growth as a ratio.
    """
    gap = statistics.median_difference(
        measures.added_episodes(ta_small, ta_large), measures.added_episodes(small, large)
    )
    ratio = statistics.median_ratio([ta_large.t90, small.t90], [ta_small.t90, large.t90])
    evidence = (
        f"ta adds {wording.with_interval(gap, 0)} more episodes; "
        f"its factor of growth is {wording.ratio(ratio)} times this method's"
    )
    return Finding(between(gap, 0), evidence, [large, ta_large], gap.value)


def _scaling(samples: list[Sample]) -> Iterator[Claim]:
    def cells(method: str, sizes: Iterable[int]) -> list[Sample | None]:
        return [find(samples, method=method, n_concepts=size) for size in sizes]

    advised, ends = (MQ_ADVISED, MR_ADVISED), (SIZES[0], SIZES[-1])
    yield Claim(
        "Time grows with the convention space",
        f"{SOONER} for each size over the next",
        {
            f"{method}, {small} against {large} concepts": faster(*cells(method, (small, large)))
            for method, (small, large) in product((*advised, "ta"), pairwise(SIZES))
        },
    )
    yield Claim(
        "Time increases more slowly for the proposed methods than for TA",
        "episodes that TA adds from 4 to 12 concepts, less those that the method adds, above 0",
        {method: _grows_less(*cells(method, ends), *cells("ta", ends)) for method in advised},
    )


@criterion
def _faster_if_binding(more: Sample, fewer: Sample, **bounds: float) -> Finding:
    """Judge the speed-up from a larger budget, if the smaller one runs out in most runs.

    Otherwise both medians come from the very same runs.
    """
    finding, changed = faster(more, fewer, **bounds), measures.changed_runs(more, fewer)
    if 2 * changed > min(len(more.runs), len(fewer.runs)):
        return finding
    evidence = f"the smaller budget changed {changed} of {len(fewer.runs)} runs"
    return finding._replace(evidence=evidence, withheld=NoVerdict.NOT_TESTABLE)


def _budgets(samples: list[Sample]) -> Iterator[Claim]:
    def cases(budgets: Iterable[int], **bounds: float) -> dict[str, Finding]:
        return {
            f"{learner}, {more:,} against {fewer:,}": _faster_if_binding(
                *(find(samples, learner=learner, ask_budget=n) for n in (more, fewer)), **bounds
            )
            for learner, (fewer, more) in product((MQ, MR), pairwise(budgets))
        }

    yield Claim(
        "Larger advice budgets speed up convergence, up to 3,000",
        f"{SOONER} for each budget over the one before, if that one runs out in most runs",
        cases(budget for budget in BUDGETS if budget <= 3000),
    )
    yield Claim(
        "Budgets above 3,000 have a negligible effect",
        "speed-up between 0.8 and 1.25, if a budget of 3,000 runs out in most runs",
        cases((budget for budget in BUDGETS if budget >= 3000), least=0.8, most=1.25),
    )
