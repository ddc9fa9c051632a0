"""The tables of a study's report."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from conv_envs.validation import counted
from conv_experiments.naming import measured_text
from conv_experiments.report import wording
from conv_experiments.report.analysis.contrasts import Contrast
from conv_experiments.report.analysis.kinds import MEASURES
from conv_experiments.report.analysis.samples import Sample
from conv_experiments.report.analysis.summary import Comparison
from conv_experiments.report.analysis.traits import grouped, value_text
from conv_experiments.report.analysis.trends import Trend
from conv_experiments.report.pages.document import ReportTable
from conv_experiments.report.wording import number, with_interval
from conv_experiments.statistics import MIN_RUNS

LONG_TABLE = 25  # rows; the less important tables are folded when longer
WINNERS_SHOWN = 4
OUTCOMES = {"time": "time to convention", "takeover": "time to takeover", "won": "runs won"}


def cell_columns(sample: Sample) -> dict[str, str]:
    """Return the columns that begin a cell's row: its name, and what it observes."""
    return {"Cell": sample.name, "Observes": sample.information}


def metric_columns(*samples: Sample) -> dict[str, str]:
    """Return the means of the game's own metrics, such as specificity."""
    return {
        wording.heading(name): " / ".join(wording.metric(sample, name) for sample in samples)
        for name in samples[0].game.metrics
    }


def folding_table(
    caption: str, rows: list[dict[str, str]], note: str, text_columns: int = 2
) -> ReportTable:
    """Return a table that a page folds away if it is long."""
    return ReportTable(caption, rows, note, text_columns, folded=len(rows) > LONG_TABLE)


def times_table(samples: Sequence[Sample]) -> ReportTable:
    """Return the table of times to convention, for cells of one kind."""
    if not any(len(sample.time) for sample in samples):
        return _switches_table(samples)
    kind, unfinished = samples[0].kind, any(sample.unfinished for sample in samples)
    rows = [
        cell_columns(sample)
        | ({"Runs": wording.run_count(sample)} if unfinished else {})
        | {
            "Converged": wording.reached(sample),
            "Share": with_interval(sample.estimates["converged_share"], 2),
            "Median": wording.median_time(sample.time),
            "Restricted mean": with_interval(sample.estimates["time_restricted_mean"]),
            "Mean if converged": number(sample.estimates["time_converged_mean"].value),
            "Switches": number(sample.estimates["switches"].value),
            "Limit": number(sample.limit),
        }
        | metric_columns(sample)
        for sample in samples
    ]
    note = (
        f"Adoption is measured on {MEASURES[kind.measured_on]}. Brackets hold 95% intervals. The "
        "median is Kaplan-Meier's. The restricted mean counts a run that did not converge as the "
        "limit, and its interval allows for such runs even if none was seen; the mean if converged "
        "leaves them out. Switches is how often the leading convention changed after the crossing, "
        "in the mean run."
    )
    if any(sample.failed or sample.agreed for sample in samples):
        note += " The share and the times leave out runs that failed or agreed at the start."
    if unfinished:
        note += " A cell with runs to come is provisional."
    caption = f"Time to {kind.goal} adoption in the {kind.game} game, in {kind.unit}"
    return ReportTable(caption, rows, note, text_columns=2)


def _switches_table(samples: Sequence[Sample]) -> ReportTable:
    """What is left of the table of times where no run has one."""
    rows = [
        cell_columns(sample)
        | {
            "Runs": wording.run_count(sample),
            "Switches": number(sample.estimates["switches"].value),
        }
        | metric_columns(sample)
        for sample in samples
        if len(sample.runs)
    ]
    note = (
        "These runs agreed at the start, and so have no time to convention. Switches is how often "
        "the leading convention changed, in the mean run."
    )
    return folding_table(f"Switches in the {samples[0].kind.game} game", rows, note)


def comparison_table(found: Sequence[Comparison]) -> ReportTable:
    """Return the table of speed-ups and tests between learners."""
    settings = any(each.setting for each in found)
    rows = [
        ({"Setting": each.setting} if settings else {})
        | {
            "Learner": each.names[1],
            "Baseline": each.names[0],
            "Observes": f"{each.other.information} / {each.baseline.information}",
            "Converged": f"{wording.reached(each.other)} / {wording.reached(each.baseline)}",
            "Speed-up": wording.ratio(each.speed_up),
            "Log-rank p": wording.probability(each.p_value),
            "Holm p": wording.probability(each.p_holm),
        }
        | metric_columns(each.other, each.baseline)
        for each in found
    ]
    note = (
        "The speed-up is the baseline's median time over the learner's, with its 95% "
        "interval; only a bound is known where a median is past the limit. Holm's p allows for "
        "all the comparisons of one setting. Intervals and tests need "
        f"{MIN_RUNS} timed runs a cell. Pairs read learner / baseline."
    )
    if not all(each.baseline.complete and each.other.complete for each in found):
        note += " Comparisons of cells that lack runs are provisional."
    return folding_table("Learners compared", rows, note, 3 + settings)


def _winning(sample: Sample) -> str:
    return (
        f"Their choice wins if {sample.kind.goal} of the rest come to hold it, or if a majority "
        "holds it throughout the end of the run."
    )


def takeover_table(samples: Sequence[Sample]) -> ReportTable:
    """Return the table of the runs in which committed agents met a standing convention."""
    rows = [
        cell_columns(sample)
        | {
            "Taken over": wording.taken_over(sample),
            "Share": with_interval(sample.estimates["takeover_share"], 2),
            "Median": wording.median_time(sample.takeover),
            "Mean if taken over": number(sample.estimates["takeover_converged_mean"].value),
        }
        | metric_columns(sample)
        for sample in samples
        if len(sample.takeover)
    ]
    note = (
        f"Time in {samples[0].unit} from when the committed agents began until their choice had "
        f"won, in the runs where another convention stood then. {_winning(samples[0])} The share "
        "and the times leave out failed runs."
    )
    return ReportTable("Takeover by committed agents", rows, note, text_columns=2)


def wins_table(samples: Sequence[Sample]) -> ReportTable:
    """Return the table of the runs in which committed agents met no standing convention."""
    rows = [
        cell_columns(sample)
        | {
            "Won": wording.won(sample),
            "Share": with_interval(sample.estimates["won_share"], 2),
            "Chance level": wording.probability(sample.chance),
        }
        for sample in samples
        if len(sample.unopposed)
    ]
    note = (
        f"{_winning(samples[0])} The chance level is how often a convention that emerged without "
        "them would be theirs, if the learner favours no choice. It is unknown if the payoffs "
        "favour one, or if anything came before them: a start, some play or earlier training. "
        "The share leaves out failed runs."
    )
    if any(sample.unopposed["convention_stood"].has_nulls() for sample in samples):
        note += " Runs that were stored without saying whether a convention stood are counted here."
    return ReportTable(
        "Committed agents where no other convention stood", rows, note, text_columns=2
    )


def end_table(samples: Sequence[Sample]) -> ReportTable:
    """Return the table of each cell's means at the end of a run."""
    rewired = any(sample.rewired for sample in samples)

    def network(sample: Sample) -> dict[str, str]:
        largest = sample.estimates["largest_component"]
        return {"Largest component": with_interval(largest, 3)} if rewired else {}

    rows = [
        cell_columns(sample)
        | {
            "Runs": wording.run_count(sample),
            "Agents": number(sample.runs["measured_agents"].to_numpy().mean())
            + wording.remarks({}, measured_text(sample.measured_share)),
            "Adoption": with_interval(sample.estimates["adoption"], 3),
            "Efficacy": with_interval(sample.estimates["efficacy"], 3),
            "Agreement": with_interval(sample.estimates["agreement"], 3),
            "Groups": with_interval(sample.estimates["groups"]),
            "Largest group": with_interval(sample.estimates["largest_group_share"], 3),
        }
        | network(sample)
        for sample in samples
        if len(sample.runs)
    ]
    note = (
        "Means over all runs that did not fail. Agreement is the share of edges whose ends hold "
        "the same convention, and a group is a connected set of agents that hold one. High "
        "agreement with low adoption means local conventions."
    )
    return folding_table("At the end of a run", rows, note)


def winners_table(samples: Sequence[Sample]) -> ReportTable:
    """Return the table of the conventions on which each cell's runs ended."""
    rows = [
        cell_columns(each) | {"Converged": wording.reached(each), "Winners": _winners(each)}
        for each in samples
        if len(each.converged) or each.agreed
    ]
    what = samples[0].game.convention
    note = f"The commonest {what} at the end of each run that converged."
    if any(each.agreed for each in samples):
        note += " Runs that agreed at the start are given apart, with where they ended."
    return folding_table("Which convention won", rows, note, text_columns=4)


def _winners(sample: Sample) -> str:
    kind, agreed = sample.game.convention, sample.runs.filter("agreed_at_start")
    lasting = agreed.filter(agreed["adoption"] >= sample.cell.threshold)
    fell = len(agreed) - len(lasting)
    ends = [_tally(lasting["convention"], kind), f"none: {counted(fell, 'run')}" if fell else ""]
    apart = f"after agreeing at the start, {'; '.join(filter(None, ends))}" * bool(len(agreed))
    return "; ".join(filter(None, [_tally(sample.converged["convention"], kind), apart]))


def _tally(conventions: Iterable[str], kind: str) -> str:
    wins = Counter(sorted(conventions)).most_common()
    if len(wins) > WINNERS_SHOWN and wins[0][1] == 1:
        return f"a different {kind} in each of {len(wins):,} runs"
    parts = [f"{kind} {name}: {counted(count, 'run')}" for name, count in wins[:WINNERS_SHOWN]]
    if rest := wins[WINNERS_SHOWN:]:
        parts.append(f"{counted(len(rest), 'other')}: {counted(sum(n for _, n in rest), 'run')}")
    return "; ".join(parts)


def settings_table(samples: Sequence[Sample]) -> ReportTable:
    """Return the table of the values that each setting has among these cells."""
    values: dict[str, dict[str, None]] = {}
    for sample in samples:
        for name, value in sample.values.items():
            values.setdefault(name, {})[value_text(value)] = None
    rows = [
        {"Setting": name, "Values": " | ".join(texts)}
        for name, texts in values.items()
        if list(texts) != ["none"]
    ]
    note = "summary.csv has each cell's own."
    return ReportTable("Settings", rows, note, text_columns=2, folded=True)


def contrast_tables(found: Sequence[Contrast]) -> Iterator[ReportTable]:
    """Yield a table for each setting and outcome along which cells were compared."""
    for (setting, outcome), some in grouped(found, lambda x: (x.setting, x.outcome)).items():
        if outcome == "won":
            note = "The test is Fisher's exact one, of the runs in which no convention stood."
        else:
            note = (
                "The speed-up is the baseline's median time over the other's, with its 95% "
                f"interval, and the test is the log-rank test. Both need {MIN_RUNS} runs a cell."
            )
        note += (
            " Holm's p allows for every comparison along this setting. Pairs read value / baseline."
        )
        if not all(sample.complete for each in some for sample in each.cells):
            note += " Comparisons of cells that lack runs are provisional."
        caption = f"Effect of {wording.setting_in_words(setting)} on {OUTCOMES[outcome]}"
        yield folding_table(caption, list(map(_contrast_row, some)), note, text_columns=3)


def _contrast_row(contrast: Contrast) -> dict[str, str]:
    cells = contrast.cells[::-1]
    if contrast.outcome == "won":
        heading, counts = "Won", map(wording.won, cells)
    elif contrast.outcome == "takeover":
        heading, counts = "Taken over", map(wording.taken_over, cells)
    else:
        heading, counts = "Converged", map(wording.reached, cells)
    return {
        "Cells": contrast.series.name,
        "Value": value_text(contrast.values[1]),
        "Baseline": value_text(contrast.values[0]),
        heading: " / ".join(counts),
        **({} if contrast.outcome == "won" else {"Speed-up": wording.ratio(contrast.speed_up)}),
        "p": wording.probability(contrast.p_value),
        "Holm p": wording.probability(contrast.p_holm),
    }


def tipping_table(trends: Sequence[Trend]) -> ReportTable:
    """Return the table of tipping points."""
    note = (
        "The committed share at which half of the runs are taken over within the limit, among "
        "those where another convention stood. The ends of its 95% interval are shares that were "
        "tried, so only a finer grid can narrow it past their spacing."
    )
    return _trend_table("Tipping point", trends, "Shares", wording.tipping_text, note)


def scaling_table(trends: Sequence[Trend]) -> ReportTable:
    """Return the table of scaling exponents."""
    note = (
        "The least-squares slope of log median time against the log of the number of agents, with "
        "a 95% interval that allows for censored runs. It describes these sizes, and doesn't show "
        "that a power law holds. Runs that agreed at the start are left out."
    )
    return _trend_table("Scaling exponent", trends, "Sizes", wording.scaling_text, note)


def _trend_table(
    what: str, trends: Sequence[Trend], axis: str, text: Callable[[Trend], str], note: str
) -> ReportTable:
    remarks, rows = any(trend.remark for trend in trends), []
    for trend in trends:
        series = trend.series
        first, *_, last = map(value_text, series.cells)
        apart = {"left out": trend.left_out, "failed": series.failed}
        apart["more to come"] = series.unfinished
        measured = wording.least_measured_text(series.cells.values())
        rows.append(
            {"Cells": series.name, "Observes": series.first.information}
            | ({"Remark": trend.remark} if remarks else {})
            | {
                axis: f"{len(series.cells)}, from {first} to {last}",
                "Runs": f"{trend.runs:,}{wording.remarks(apart, measured)}",
                what: text(trend),
            }
        )
    if any(trend.series.failed for trend in trends):
        note += " The interval allows for any outcome of the runs that failed."
    return ReportTable(what, rows, note, text_columns=2 + remarks)
