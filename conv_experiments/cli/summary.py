"""The few figures that the terminal shows for a cell. The report has the rest, and the tests."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from conv_envs.validation import counted
from conv_experiments.cli.means import mean_rows, summarise_means
from conv_experiments.naming import measured_text, shares_a_policy
from conv_experiments.planning.outline import outline_of
from conv_experiments.planning.relevance import chance_of_winning
from conv_experiments.store import Cell
from conv_experiments.store.records import Record, numbers

CONVENTIONS_SHOWN = 3
MEANS = (
    *("adoption", "efficacy", "specificity", "measured_agents", "measured_share"),
    *("agreement", "groups", "components", "largest_component"),
)
FIXED_TIMES = {"median_t80": 0.8, "median_t90": 0.9}
# The flags of a run that a reader must know of, each with its heading and its text.
CAUTIONS = {
    "hidden_by_exploration": (
        "Exploration",
        "the policies agreed in {runs}, and exploration alone kept the actions below the "
        'threshold. To count those, give --adoption policy, or adoption = "policy" in a study',
    ),
    "contradicted_by_play": (
        "Policies and play",
        "the policies agreed in {runs}, but play didn't follow them, so that is no convention",
    ),
    "won_below_threshold": (
        "Below the threshold",
        "committed agents won {runs} with a lasting majority that never held at the threshold",
    ),
}


def censored_median(times: Iterable[int | None]) -> float | None:
    """Return the Kaplan-Meier median of runs with one limit, or None if under half got there.

    It equals `statistics.median`'s, whose imports would double the time of a small run.
    """
    ranked = sorted(math.inf if time is None else time for time in times)
    middle = {ranked[(len(ranked) - 1) // 2], ranked[len(ranked) // 2]} if ranked else set()
    return _mean(middle - {math.inf})


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None and not math.isnan(value)]
    return math.fsum(known) / len(known) if known else None


def summarise(cell: Cell, records: Sequence[Record], failed: int = 0) -> dict[str, Any]:
    """Return the figures of a cell's finished `records`, under the keys that `--json` prints.

    Times leave out the runs that agreed at the start. Means are over all finished runs.
    """
    timed = [record for record in records if not record.agreed_at_start]
    winners = Counter(cell.named(each.convention) for each in timed if each.time is not None)
    switches = [record.switches for record in records if record.switches is not None]
    summary = {
        "runs": len(records),
        "failed": failed,
        "agreed_at_start": len(records) - len(timed),
        "converged": winners.total(),
        "converged_share": winners.total() / len(timed) if timed else None,
        "threshold": cell.settings["threshold"],
        "median_time": censored_median(record.time for record in timed),
        "median_t80": censored_median(record.t80 for record in timed),
        "median_t90": censored_median(record.t90 for record in timed),
        **{flag: sum(bool(getattr(record, flag)) for record in records) for flag in CAUTIONS},
        "switches": censored_median(switches),
        "time_unit": outline_of(cell).time_unit,
        "measured_on": cell.settings["measured_on"],
        "observed": cell.settings["observe"],
        "shares_a_policy": shares_a_policy(cell, (each.shares_a_policy for each in records)),
        "conventions": dict(winners.most_common()),
    }
    for name, share in FIXED_TIMES.items():
        # A run ends with its own crossing, and so before a higher one could be seen.
        if share > summary["threshold"] and not cell.settings.get("play_on"):
            summary[name] = None
    for name in (*MEANS, *outline_of(cell).metrics):
        summary[name] = _mean(getattr(record, name, None) for record in records)
    summary["largest_group"] = _mean(max(numbers(r.largest_groups), default=0) for r in records)
    if cell.settings["committed_share"] or cell.settings["committed_agents"]:
        began = [record for record in records if record.committed_at is not None]
        summary |= {
            "committed": len(began),
            "convention_stood": sum(bool(record.convention_stood) for record in began),
            "taken_over": sum(record.t_takeover is not None for record in began),
            "won_unopposed": sum(bool(r.committed_won and not r.convention_stood) for r in began),
            "chance": chance_of_winning(cell),
        }
    return summary | summarise_means(records)


def run_as_json(cell: Cell, record: Record) -> dict[str, Any]:
    """Return a run's values as `--json` prints them."""
    values = record.values() | {"learned": json.loads(record.learned)}
    del values["version"]
    if cell.action_names:
        values["convention_name"] = cell.named(record.convention)
    return values | {name: numbers(values[name]) for name in ("convention", "largest_groups")}


def converged_text(summary: dict[str, Any], with_share: bool = False) -> str:
    """Return how many of all the runs converged, naming those that can have no time.

    `with_share` adds the percentage, where every run was timed.
    """
    text = f"{summary['converged']:,} of {summary['runs'] + summary['failed']:,}"
    apart = {"failed": summary["failed"], "agreed from the start": summary["agreed_at_start"]}
    text = ", ".join([text, *(f"{count:,} {why}" for why, count in apart.items() if count)])
    if with_share and not any(apart.values()):
        text += f" ({summary['converged_share']:.0%})"
    return "; ".join(filter(None, [text, measured_text(summary["measured_share"])]))


def time_text(median: float | None, cell: Cell) -> str:
    """Return a median time as text, or "over" the cell's limit if it is None."""
    return f"over {cell.settings['limit']:,}" if median is None else _number(median)


def share_text(share: float | None) -> str:
    """Return a share as a percentage with one decimal, or "" for None."""
    return "" if share is None else f"{share:.1%}"


def threshold_text(share: float) -> str:
    """Return a threshold as a percentage, without rounding it."""
    return f"{100 * share:.12g}%"


def target_text(cell: Cell) -> str:
    """Return such words as " on action 1" if a cell timed one convention, and otherwise ""."""
    target = cell.named(cell.target or ())
    if len(target) > 40:
        return " on the target"
    return target and f" on {outline_of(cell).convention} {target}"


def metric_texts(cell: Cell, summary: dict[str, Any]) -> dict[str, str]:
    """Return the game's own metrics, such as specificity, by their headings."""
    means = {name: summary[name] for name in outline_of(cell).metrics}
    return {
        name.replace("_", " ").capitalize(): "" if mean is None else f"{mean:.2f}"
        for name, mean in means.items()
    }


def _number(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")


def summary_rows(cell: Cell, summary: dict[str, Any], records: Sequence[Record]) -> list[list[str]]:
    """Return the heading and the text of each line that `convzoo run` prints."""
    runs, unit, threshold = summary["runs"], summary["time_unit"], summary["threshold"]
    median, mean = (" (median)", " (mean)") if runs > 1 else ("", "")
    rows = [["Converged", converged_text(summary, with_share=True)]]
    if cell.target:
        rows.append(["Target", f"{outline_of(cell).convention} {cell.named(cell.target)}"])
    if summary["agreed_at_start"] < runs:
        lower = {name: share for name, share in FIXED_TIMES.items() if share < threshold}
        for name, share in (lower | {"median_time": threshold}).items():
            time = time_text(summary[name], cell)
            heading = f"Time to {threshold_text(share)}{median}"
            rows.append([heading, f"{time} {unit}{'' if time == '1' else 's'}"])
    rows += caution_rows(summary)
    if most := max(record.switches or 0 for record in records):
        text = f"{_number(summary['switches'])} change(s) of leader after reaching "
        text += threshold_text(threshold)
        rows.append([f"Switches{median}", f"{text}; at most {most:,}" if runs > 1 else text])
    share = summary["measured_share"]
    agents = f"{'all ' if share == 1 else ''}{_number(summary['measured_agents'])} agents"
    agents += " that are not committed" if "committed" in summary else ""
    agents += ", by their policies" if summary["measured_on"] == "policy" else ""
    rows.append([f"Adoption{mean}", f"{share_text(summary['adoption'])} of {agents}"])
    rows.append([f"Efficacy{mean}", share_text(summary["efficacy"])])
    rows += [[name + mean, text] for name, text in metric_texts(cell, summary).items()]
    rows += mean_rows(cell, summary)
    rows.append(convention := ["Convention", _winners(cell, records)])
    if summary["agreed_at_start"]:
        rows.append(["Agreed from the start", _endings_of_the_agreed(cell, threshold, records)])
    if barred := sum(bool(record.barred) for record in records):
        kind = outline_of(cell).convention
        convention[1] += f"; the rules bar the {kind} that led in {counted(barred, 'run')}"
    local = (
        f"{_number(summary['groups'])} group(s), the largest of "
        f"{_number(summary['largest_group'])} agents; "
        f"{share_text(summary['agreement'])} of edges agree"
    )
    rows.append([f"Local conventions{mean}", local])
    if summary["components"]:
        largest = share_text(summary["largest_component"])
        text = (
            f"{_number(summary['components'])} component(s), the largest with {largest} of agents"
        )
        rows.append([f"Network at the end{mean}", text])
    if "committed" in summary:
        rows += _committed_rows(summary, records)
    rows.append(["Observed", ", ".join(summary["observed"]) or "no blocks"])
    plays, seconds = sum(r.plays for r in records), sum(r.seconds for r in records)
    rows.append(["Work", f"{plays:,} plays in {seconds:.3g} s"])
    return rows


def _winners(cell: Cell, records: Sequence[Record]) -> str:
    """A run that agreed at the start, or missed its target, has no time but may end on one too."""
    kind = outline_of(cell).convention
    winners = Counter(
        cell.named(each.convention)
        for each in records
        if each.time is not None
        or (
            (each.agreed_at_start or cell.target)
            and each.adoption >= cell.threshold
            and not each.barred
        )
    ).most_common()
    if len(records) == 1 and winners:
        return f"{kind} {winners[0][0]}"
    if len(winners) > CONVENTIONS_SHOWN and winners[0][1] == 1:
        return "a different one in each converged run"
    parts = [f"{kind} {choice} in {count:,} run(s)" for choice, count in winners]
    if len(parts) > CONVENTIONS_SHOWN:
        parts[CONVENTIONS_SHOWN:] = [f"{len(parts) - CONVENTIONS_SHOWN:,} other(s)"]
    return ", ".join(parts) or "none"


def _endings_of_the_agreed(cell: Cell, threshold: float, records: Sequence[Record]) -> str:
    """No convention emerged in these runs, but theirs may have lasted, changed or fallen apart."""
    kind = outline_of(cell).convention
    endings = Counter(
        f"on {kind} {cell.named(each.convention)}"
        if each.adoption >= threshold
        else "below the threshold"
        for each in records
        if each.agreed_at_start
    )
    parts = [f"{count:,} ended {how}" for how, count in endings.most_common(CONVENTIONS_SHOWN)]
    return ", ".join(parts + ["..."] * (len(endings) > CONVENTIONS_SHOWN))


def caution_rows(counts: Mapping[str, Any]) -> list[list[str]]:
    """Return a heading and a text for each of the `CAUTIONS` that has any runs in `counts`."""
    return [
        [heading, text.format(runs=counted(counts[flag], "run"))]
        for flag, (heading, text) in CAUTIONS.items()
        if counts[flag]
    ]


def won_text(summary: dict[str, Any]) -> str:
    """Return how often committed agents won where no convention stood, with the chance level."""
    won, unopposed = summary["won_unopposed"], summary["committed"] - summary["convention_stood"]
    chance = summary["chance"]
    level = "unknown" if chance is None else f"{100 * chance:.3g}%"
    return f"{won:,} of {unopposed:,} ({won / unopposed:.0%}; chance is {level})"


def _committed_rows(summary: dict[str, Any], records: Sequence[Record]) -> list[list[str]]:
    if not summary["committed"]:
        return [["Committed agents", "never began"]]
    rows = []
    if stood := summary["convention_stood"]:
        text = f"in {summary['taken_over']:,} of {counted(stood, 'run')} where a convention stood"
        if (mean := _mean(record.t_takeover for record in records)) is not None:
            text += f"; those took {_number(mean)} {summary['time_unit']}s on average"
        rows.append(["Takeover", text])
    if summary["committed"] > stood:
        rows.append(["Committed choice", f"won {won_text(summary)} where no other stood"])
    return rows
