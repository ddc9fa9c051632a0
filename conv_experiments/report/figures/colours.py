"""The colour and the marker of each line, which it keeps through all the figures of a report."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from matplotlib import colormaps
from matplotlib.colors import to_hex

# Okabe and Ito's colours, which colour-blind readers can tell apart, and then some of Paul Tol's.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255"),
    *("#999933", "#332288", "#44AA99", "#661100", "#AA4499", "#117733", "#CC6677"),
    *("#BBCC33", "#225555", "#EE3377", "#663333", "#6699CC", "#997700"),
)
NEUTRAL = "#333333"  # for what needs no telling apart
MARKERS = "osDvPXph<>*d8H"
# Each numeric setting gets the next of these, from light to dark. Viridis is the heat maps'.
RAMPS = (("plasma", 0.85, 0.1), ("YlGnBu", 0.32, 0.95), ("Greens", 0.4, 1), ("copper", 0.9, 0.15))


class Shade(NamedTuple):
    """The place of a line among the values of a numeric setting."""

    setting: str
    rank: int
    ranks: int
    value: str = ""  # its entry in a legend that is headed by the setting, if that says it all


class LinePalette:
    """Deals out colours and markers, and remembers whose they are."""

    def __init__(self, taken: int = 0) -> None:
        self._taken = taken
        self._labels: dict[str, int] = {}
        self._settings: dict[str, int] = {}

    def look(self, label: str, shade: Shade | None) -> tuple[str, str]:
        """Return the colour and the marker of a line."""
        if shade is None:
            number = self._labels.setdefault(label, self._taken + len(self._labels))
            return COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)]
        number = self._settings.setdefault(shade.setting, len(self._settings))
        name, light, dark = RAMPS[number % len(RAMPS)]
        colour = colormaps[name](light + (dark - light) * shade.rank / max(1, shade.ranks - 1))
        return to_hex(colour), MARKERS[shade.rank % len(MARKERS)]


_shared: ContextVar[LinePalette | None] = ContextVar("palette", default=None)


@contextmanager
def one_palette() -> Iterator[None]:
    """Have all the figures that are drawn meanwhile share a palette."""
    token = _shared.set(LinePalette())
    try:
        yield
    finally:
        _shared.reset(token)


def figure_palette() -> LinePalette:
    """Return the palette for a new figure: the shared one, or else its own."""
    return _shared.get() or LinePalette()
