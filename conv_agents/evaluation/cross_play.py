"""Whether populations that were trained apart can play together."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations_with_replacement
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np
from pettingzoo import ParallelEnv

from conv_agents.evaluation.evaluate import fixed_learners, require_no_labels_at_stake
from conv_agents.evaluation.policy_function import PolicyFunction
from conv_agents.mixed import Mixed
from conv_agents.protocol.learner import Learner
from conv_agents.training.loop import train
from conv_envs.rng import check_seed
from conv_envs.validation import InputError, counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class CrossPlay:
    """Efficacy within each population, on the diagonal, and in an even mix of each two.

    `table["a", "b"]` is the mean of one pair over the seeds.
    """

    names: tuple[str, ...]
    seeds: tuple[int, ...]
    by_seed: np.ndarray  # (populations, populations, seeds)

    @property
    def efficacy(self) -> np.ndarray:
        """The mean over the seeds: (populations, populations)."""
        return self.by_seed.mean(axis=2)

    def __getitem__(self, pair: tuple[str, str]) -> float:
        one, other = map(self.names.index, pair)
        return float(self.efficacy[one, other])

    def __str__(self) -> str:
        width = max(4, *map(len, self.names))
        rows = [["", *self.names]]
        for name, efficacies in zip(self.names, self.efficacy, strict=True):
            rows.append([name, *(f"{each:.2f}" for each in efficacies)])
        return "\n".join("  ".join(text.rjust(width) for text in row) for row in rows)

    def plot(self, path: str | Path | None = None, *, ax: "Axes | None" = None) -> "Figure":
        """Draw a heat map. Each square has the mean, and below it the range over the seeds.

        Args:
            path: a file to write. Without it, the figure is shown as pyplot's are.
            ax: Matplotlib axes to draw on.

        Returns:
            The figure.
        """
        from conv_envs.rendering.figure import new_figure

        count, axes = len(self.names), ax
        if axes is None:
            figure = new_figure(shown=path is None)
            figure.set(
                size_inches=(2.6 + 0.9 * count, 1.6 + 0.9 * count), layout_engine="constrained"
            )
            axes = figure.subplots()
        image = axes.imshow(self.efficacy, cmap="viridis", vmin=0, vmax=1)
        for (row, column), mean in np.ndenumerate(self.efficacy):
            runs = self.by_seed[row, column]
            colour = "black" if mean > 0.6 else "white"
            axes.text(column, row, f"{mean:.2f}", ha="center", va="center", color=colour)
            if len(runs) > 1:
                spread = f"{runs.min():.2f} to {runs.max():.2f}"
                axes.text(column, row + 0.28, spread, ha="center", color=colour, size=7)
        axes.set_xticks(range(count), self.names, rotation=30, ha="right", parse_math=False)
        axes.set_yticks(range(count), self.names, parse_math=False)
        axes.set_title(f"Cross-play, {counted(len(self.seeds), 'run')} each")
        axes.figure.colorbar(image, label="Efficacy")
        figure = cast("Figure", axes.figure.figure)
        if path is not None:
            figure.savefig(path)
        return figure


def cross_play(
    env: ParallelEnv,
    populations: Mapping[str, Learner | PolicyFunction],
    seeds: Iterable[int] | None = None,
    *,
    limit: int = 40,
) -> CrossPlay:
    """Play each population alone, and each two with half of the agents each, dealt at random.

    If they publish different kinds of table, such as Q and R, none of them publishes.

    Args:
        env: the game.
        populations: by name: learners, which play frozen, or functions as for `evaluate`.
        seeds: each pair plays one run for each; by default 0 to 4.
        limit: the units of time in a run. Its efficacy is that of the last 20.

    Returns:
        The efficacy of every run.
    """
    if not isinstance(populations, Mapping) or not populations:
        raise InputError('populations should be a dict by name, such as {"a": one, "b": another}')
    if seeds is None:
        require_no_labels_at_stake(env, populations.values())
        seeds = range(5)
    if not isinstance(seeds, Iterable) or not (seeds := tuple(seeds)) or None in seeds:
        raise InputError(f"seeds should be a list of one or more, such as [0] (got {seeds!r:.60})")
    for seed in seeds:
        check_seed(seed)
    env, fixed = fixed_learners(env, list(populations.values()))
    for learner in fixed:
        learner.require_fit(env)
    if len({learner.publishes for learner in fixed} - {None}) > 1:  # unlike values don't add up
        for learner in fixed:
            learner.publishes = None  # type: ignore[misc]

    by_seed = np.empty((len(fixed), len(fixed), len(seeds)))
    for i, j in combinations_with_replacement(range(len(fixed)), 2):
        players = fixed[i] if i == j else Mixed(env, [(fixed[i], 0.5), (fixed[j], 0.5)])
        by_seed[i, j] = by_seed[j, i] = [
            train(env, players, seed, limit=limit, hold=0, play_on=True, stories=False).efficacy
            for seed in seeds
        ]
    return CrossPlay(tuple(map(str, populations)), seeds, by_seed)
