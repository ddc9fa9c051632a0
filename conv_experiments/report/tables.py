"""The tables of a study's report."""

from collections import Counter
from collections.abc import Iterable, Sequence

from conv_envs.validation import counted
from conv_experiments.report import wording
from conv_experiments.report.document import Section, Table
from conv_experiments.report.samples import Sample
from conv_experiments.report.summary import Comparison
from conv_experiments.report.traits import plain_value, value_text
from conv_experiments.report.wording import number, with_interval

LONG_TABLE = 25  # rows; lesser tables are folded when longer
WINNERS_SHOWN = 4


def _about(sample: Sample) -> dict[str, str]:
    return {"Cell": sample.name, "Observes": sample.observed}


def specificity_column(*samples: Sample) -> dict[str, str]:
    if samples[0].cell.game != "lexicon":
        return {}
    return {"Specificity": " / ".join(map(wording.specificity, samples))}


def _lesser(caption: str, rows: list[dict[str, str]], note: str, text_columns: int = 2) -> Table:
    return Table(caption, rows, note, text_columns, folded=len(rows) > LONG_TABLE)


def times_table(samples: Sequence[Sample]) -> Table:
    rows = [
        _about(sample)
        | {
            "Runs": wording.run_count(sample),
            "Converged": with_interval(sample.estimates["converged_share"], 2),
            "Median": wording.median_time(sample.t90),
            "Restricted mean": with_interval(sample.estimates["t90_restricted_mean"]),
            "Mean if converged": number(sample.estimates["t90_converged_mean"].value),
            "Limit": number(sample.limit),
        }
        | specificity_column(sample)
        for sample in samples
    ]
    note = (
        "Brackets hold 95% intervals. The median is Kaplan-Meier's. The restricted mean counts a "
        "run that did not converge as the limit; the mean if converged leaves it out."
    )
    if not all(sample.complete for sample in samples):
        note += " A cell with fewer runs than planned is provisional."
    caption = f"Time to 90% adoption in the {samples[0].cell.game} game, in {samples[0].unit}"
    return Table(caption, rows, note, text_columns=2)


def comparison_table(found: Sequence[Comparison]) -> Table:
    settings = any(each.setting for each in found)
    rows = [
        ({"Setting": each.setting} if settings else {})
        | {
            "Learner": each.names[1],
            "Baseline": each.names[0],
            "Observes": f"{each.other.observed} / {each.baseline.observed}",
            "Speed-up": wording.ratio(each.speed_up),
            "Log-rank p": wording.p_value(each.p_value),
            "Holm p": wording.p_value(each.p_holm),
        }
        | specificity_column(each.other, each.baseline)
        for each in found
    ]
    note = (
        "The speed-up is the baseline's median time to 90% over the learner's, with its 95% "
        "interval; only a bound is known where a median is past the limit. Holm's p allows for "
        "all the comparisons of one setting. Pairs read learner / baseline."
    )
    if not all(each.baseline.complete and each.other.complete for each in found):
        note += " Comparisons of cells that lack runs are provisional."
    if any("results" in each.baseline.cell.identity | each.other.cell.identity for each in found):
        note += " Results saved from outside a sweep are matched on the settings given with them."
    return _lesser("Learners compared", rows, note, 3 + settings)


def takeover_table(samples: Sequence[Sample]) -> Table:
    rows = [
        _about(sample)
        | {
            "Taken over": wording.reached(sample.takeover),
            "Share": with_interval(sample.estimates["takeover_share"], 2),
            "Median": wording.median_time(sample.takeover),
            "Mean if taken over": number(sample.estimates["takeover_converged_mean"].value),
        }
        | specificity_column(sample)
        for sample in samples
        if len(sample.takeover)
    ]
    note = (
        f"Time in {samples[0].unit} from when the committed agents began until 90% of the rest "
        "held their convention. Runs in which they never began are left out."
    )
    return Table("Takeover by committed agents", rows, note, text_columns=2)


def end_table(samples: Sequence[Sample]) -> Table:
    rows = [
        _about(sample)
        | {
            "Agents": number(sample.runs["measured_agents"].to_numpy().mean()),
            "Adoption": with_interval(sample.estimates["adoption"], 3),
            "Efficacy": with_interval(sample.estimates["efficacy"], 3),
            "Agreement": with_interval(sample.estimates["agreement"], 3),
            "Groups": with_interval(sample.estimates["groups"]),
            "Largest group": with_interval(sample.estimates["largest_group_share"], 3),
        }
        for sample in samples
        if len(sample.runs)
    ]
    note = (
        "Means over all runs. Agreement is the share of edges whose ends hold the same convention, "
        "and a group is a connected set of agents that hold one. High agreement with low adoption "
        "means local conventions."
    )
    return _lesser("At the end of a run", rows, note)


def winners_table(samples: Sequence[Sample]) -> Table:
    rows = [_about(each) | {"Winners": _winners(each)} for each in samples if len(each.converged)]
    what = "word for each concept" if samples[0].cell.game == "lexicon" else "action"
    note = f"The commonest {what} at the end of each run that converged."
    return _lesser("Which convention won", rows, note, text_columns=3)


def _winners(sample: Sample) -> str:
    wins = Counter(sorted(sample.converged["convention"])).most_common()
    if len(wins) > 1 and wins[0][1] == 1 and sample.cell.game == "lexicon":
        return f"a different lexicon in each of {len(wins):,} runs"
    kind = "lexicon" if sample.cell.game == "lexicon" else "action"
    parts = [f"{kind} {name}: {counted(count, 'run')}" for name, count in wins[:WINNERS_SHOWN]]
    if rest := wins[WINNERS_SHOWN:]:
        parts.append(f"{counted(len(rest), 'other')}: {counted(sum(n for _, n in rest), 'run')}")
    return "; ".join(parts)


def settings_table(samples: Sequence[Sample]) -> Table:
    values: dict[str, dict[str, None]] = {}
    for sample in samples:
        for name, value in sample.cell.settings.items():
            if value is not None and value != []:
                values.setdefault(name, {})[value_text(plain_value(value))] = None
    rows = [{"Setting": name, "Values": " | ".join(texts)} for name, texts in values.items()]
    note = "summary.csv has each cell's own."
    return Table("Settings", rows, note, text_columns=2, folded=True)


def trouble_sections(samples: Sequence[Sample]) -> Iterable[Section]:
    """What a reader must know first: that runs are missing, or have failed."""
    if unfinished := sum(sample.unfinished for sample in samples):
        planned = sum(sample.cell.planned for sample in samples)
        waiting = sum(sample.waiting for sample in samples)
        notes = [
            f"Not finished: {unfinished:,} of {counted(planned, 'run')}. Every figure for a cell "
            "that lacks runs is provisional. Repeat the command to do the rest.",
            "Fast runs finish first, so a cell counts only its runs before the first unfinished "
            f"one. That leaves out {counted(waiting, 'finished run')}, which runs.csv lists.",
        ]
        yield Section("This study is unfinished", notes[: 1 + bool(waiting)], warning=True)
    rows = []
    for sample in samples:
        if sample.failed:
            failures = sample.results.failures.filter(cell=sample.cell.id)
            first, *others = failures["error"].unique(maintain_order=True)
            error = first[:300] + (f" (and {counted(len(others), 'other')})" if others else "")
            counts = {"Failed": f"{sample.failed:,}", "First run": str(failures["run"][0])}
            rows.append(_about(sample) | {"Error": error} | counts)
    if rows:
        note = (
            "These runs raised an error. They are in no statistic, neither as converged nor as "
            "censored; if the error strikes slow or fast runs more often, the rest are biased."
        )
        table = Table("Errors by cell", rows, text_columns=3)
        yield Section("Failed runs", [note], [table], warning=True)
