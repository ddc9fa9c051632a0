"""Short names for cells, and what must be said wherever they or their results are named."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from conv_experiments.planning.cell import Cell, as_text, shown_settings
from conv_experiments.terminal import printable

SHARED = "shared=true"  # beside the name of a learner whose agents share one policy
SHARED_IN_WORDS = "shared policy"  # the same, in a figure


def cell_names(cells: Sequence[Cell]) -> list[str]:
    """Return each cell's label, and enough of its settings to tell it from the rest."""
    settings = shown_settings(cells)
    parts = [[cell.label] for cell in cells]
    groups: dict[tuple[str, ...], list[int]] = {}
    for number, cell in enumerate(cells):
        groups.setdefault((cell.label,), []).append(number)
    for name in dict.fromkeys(name for own in settings for name in own):
        split: dict[tuple[str, ...], list[int]] = {}
        for key, group in groups.items():
            values = [as_text(settings[number].get(name)) for number in group]
            differs = len(set(values)) > 1
            for number, value in zip(group, values, strict=True):
                split.setdefault((*key, value) if differs else key, []).append(number)
                is_telling = differs or (name == "learner" and not cells[number].label)
                if name in settings[number] and is_telling:
                    parts[number].append(f"{name}={value}")
        groups = split
    return [printable(" ".join(own).strip()) for own in parts]


def sharing(settings: Mapping[str, Any]) -> list[str]:
    """Return the names of the settings which say that agents share one policy."""
    names = (x for x in settings if x.rpartition(".")[2] in ("shared", "shares_a_policy"))
    return [name for name in names if as_text(settings[name]) == "true"]


def shares_a_policy(cell: Cell, of_runs: Iterable[bool | None]) -> bool:
    """Return whether the cell's settings, or any of its runs, say that agents share one policy."""
    return bool(sharing(cell.settings)) or any(of_runs)


def marked(name: str, shares: bool, separator: str = ", ") -> str:
    """Return the name of a learner or a cell, with a mark if its agents share one policy."""
    return f"{name}{separator}{SHARED}" if shares and SHARED not in name else name


def measured_text(share: float | None) -> str:
    """Return such text as "25% of agents measured", or "" if all were or the share is unknown."""
    if share is None or share >= 1:
        return ""
    percent = min(round(100 * share, 1), 99.9) if share >= 0.001 else 100 * share
    return f"{percent:.3g}% of agents measured"
