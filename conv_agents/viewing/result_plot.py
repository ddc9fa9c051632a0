"""One run as one panel."""

from typing import Any

import numpy as np
from matplotlib import rc_context, ticker
from matplotlib.axes import Axes

from conv_agents.viewing.summaries import name_in, outcome, time_unit
from conv_envs.rendering.figure import PLAIN_TEXT, new_figure
from conv_envs.rendering.picture import COLOURS, OTHER


def frame_for_shares(ax: Axes, unit: str) -> None:
    """Label and scale axes that show shares over time."""
    ax.set(xlabel=f"Time ({unit}s)", ylabel="Share", ylim=(-0.02, 1.02))
    ax.xaxis.set_major_locator(ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(ticker.EngFormatter(sep=""))
    ax.spines[["top", "right"]].set_visible(False)


def plot_result(result: Any, ax: Axes | None) -> Any:
    """Draw every entry of a `Result`'s history, and return the figure."""
    # Outside the context, which would undo what a notebook sets as pyplot starts.
    axes = ax or new_figure(shown=True).add_subplot()
    with rc_context(PLAIN_TEXT):
        lines = _draw(result, axes)
        if ax is None:
            axes.figure.set(size_inches=(7.5, 3.6), layout_engine="constrained")
            axes.set_title(f"{result.game.capitalize()} game: {outcome(result)}", fontsize="medium")
        beside: Any = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
        axes.legend(handles=lines, fontsize="small", **{"loc": "best"} if ax else beside)
    return axes.figure.figure


def _draw(result: Any, ax: Axes) -> list[Any]:
    history = result.history
    dots: Any = {"marker": "o"} if len(history.time) == 1 else {}
    lines = []
    if history.shares is None or history.shares.shape[1] > OTHER:
        lines += ax.plot(history.time, history.adoption, "k", label="adoption", **dots)
    else:  # in the colours of the network's pictures
        for action, share in enumerate(np.transpose(history.shares)):
            style: Any = {"color": COLOURS[action] / 255, "label": name_in(result, [action])}
            lines += ax.plot(history.time, share, linewidth=1.2, **style, **dots)
    lines += ax.plot(
        history.time, history.efficacy, "0.55", linewidth=0.9, zorder=1.9, label="efficacy", **dots
    )
    for label, time, dashes in (
        (f"{100 * result.threshold:.12g}% reached", result.time, "--"),
        ("agents commit", result.committed_at, ":"),
    ):
        if time is not None:
            lines.append(ax.axvline(time, color="k", linestyle=dashes, linewidth=0.9, label=label))
    frame_for_shares(ax, time_unit(result))
    return lines
