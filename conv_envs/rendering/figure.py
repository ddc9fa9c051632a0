"""The Matplotlib figures that plotting functions return."""

from io import BytesIO
from typing import Any

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

PRINT_DPI = 200
PLAIN_TEXT: Any = {"text.parse_math": False, "text.usetex": False}  # a label with $ stays text


class PlotFigure(Figure):
    """A figure that a notebook shows exactly once, and that is saved fit for print."""

    def savefig(self, *arguments: Any, **keywords: Any) -> None:
        keywords.setdefault("dpi", PRINT_DPI)
        with matplotlib.rc_context({"pdf.fonttype": 42}):  # publishers refuse Type 3 fonts
            super().savefig(*arguments, **keywords)

    def _repr_png_(self) -> bytes:
        # IPython draws figures by itself only once pyplot has made one.
        self.savefig(png := BytesIO(), format="png", dpi=self.dpi)
        return png.getvalue()

    def _repr_mimebundle_(self, **_: Any) -> None:
        # It is a cell's value, so pyplot must not show it again when the cell ends.
        if self.canvas.manager and "inline" in matplotlib.get_backend():
            from matplotlib import pyplot

            pyplot.close(self)


def new_figure(shown: bool) -> Figure:
    """Return an empty figure. If it is to be `shown`, pyplot knows of it, as of `plt.figure()`."""
    if not shown:
        return FigureCanvasAgg(PlotFigure()).figure
    from matplotlib import pyplot

    return pyplot.figure(FigureClass=PlotFigure)
