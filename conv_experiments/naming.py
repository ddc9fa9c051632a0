"""Short names for cells, in tables and messages."""

from collections.abc import Sequence

from conv_experiments.store.cell import Cell, as_text, shown_settings
from conv_experiments.terminal import printable


def cell_names(cells: Sequence[Cell]) -> list[str]:
    """Each cell's label, and enough of its settings to tell it from the others with that label."""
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
