"""Adding results that were played outside a sweep."""

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

from conv_agents.result import Result
from conv_envs import RULES_VERSION
from conv_envs.settings import SETTINGS
from conv_envs.validation import InputError, check
from conv_experiments.inputs import Inputs
from conv_experiments.store.cell import Cell, digest, plain
from conv_experiments.store.reading import RUN_COLUMNS
from conv_experiments.store.records import Record
from conv_experiments.store.writing import Store


def save_results(
    folder: str | PathLike[str],
    label: str,
    results: Iterable[Result],
    settings: Mapping[str, Any] | None = None,
    seeds: Iterable[int] | None = None,
) -> Cell:
    """Add results from `train` or an outside trainer to a folder, as a cell of their own.

    `settings` describe them in the report, and `learner` is the label unless it is among them.
    Hand over all the cell's runs at once: a later call with the same label and settings
    supersedes this one, whose runs are then kept but no longer reported.
    """
    results = list(results)
    if not results or not all(isinstance(result, Result) for result in results):
        raise InputError("results should be a list of one or more Result objects")
    if not isinstance(label, str) or not label.strip():
        raise InputError(f"label should be some text (got {label!r})")
    if any(result.limit < 1 for result in results):
        raise InputError(
            "a recording no longer than its hold can't confirm a convention, and so has no time "
            "to report: record for longer, or give the Recorder a smaller hold"
        )
    if len({(result.game, result.observed, result.limit) for result in results}) > 1:
        raise InputError("results of one cell should share their game, observed blocks and limit")
    if len({result.spoken for result in results}) > 1:
        raise InputError("results of one cell should all measure policies, or all spoken lexicons")
    known = [None] * len(results) if seeds is None else [int(seed) for seed in seeds]
    if len(known) != len(results) or any(not 0 <= (seed or 0) < 2**63 for seed in known):
        raise InputError(f"seeds should be {len(results)} numbers from 0 to 2**63 - 1")
    if taken := sorted(set(settings or ()) & set(RUN_COLUMNS) - {"limit"}):
        raise InputError(f"settings can't be named {', '.join(taken)}: each run has that column")

    first = results[0]
    records = [Record.of(result, run, known[run]) for run, result in enumerate(results)]
    described = {"learner": label, "advice": False, **(settings or {})}
    described |= {"observe": first.observed, "limit": first.limit}
    content = digest([repr(record._replace(seconds=0)) for record in records])
    identity: dict[str, Any] = {"results": content, "rules": RULES_VERSION}
    if first.spoken:
        identity["spoken"] = True
    if "network" in described:
        source = {"network": described["network"], "columns": described.get("columns")}
        checked = check(SETTINGS[first.game], source)
        network = Inputs().network(checked.network, checked.columns)
        described |= {"columns": checked.columns} | network.settings
        identity["network"] = network.hash
    cell = Cell(label, first.game, plain(described), identity, len(records))
    for name, value in cell.settings.items():
        if re.search(r" at 0x\w+>", str(value)):  # it would differ each time that a script ran
            raise InputError(f"the setting {name} should be a number or text (got {value!s:.80})")
    Store(folder).add(cell, records)
    return cell
