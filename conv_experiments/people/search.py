"""Find the values that minimise a sum of losses, on all groups and with each one held out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize

STARTS = 4
GRID = 17  # values of a real parameter in one scan
STEP = 3e-5  # of a finite difference, as a share of the value. float32 tables can still show it
PRECISION = 1e-4  # of a summed loss
GAIN = 0.05  # of a summed loss, below which one point is no better than another


class Unknown(NamedTuple):
    """A number to find. It stays within `bounds`, and starts and scans lie in `likely`."""

    start: float
    bounds: tuple[float, float]
    likely: tuple[float, float]
    is_whole: bool = False
    is_cheap: bool = False  # to change, so that it is fitted anew at each point of a scan


class _Tried(NamedTuple):
    values: np.ndarray
    losses: np.ndarray  # summed by fold


class Search:
    """Descends from several starts, and scans each unknown for what a slope can't show.

    Args:
        losses: gives each observation's negative log-likelihood for an array of values.
        unknowns: what those values are.
        fold: for each observation, from 0, the part of the data that it is held out with.
    """

    def __init__(
        self,
        losses: Callable[[np.ndarray], np.ndarray],
        unknowns: Sequence[Unknown],
        fold: np.ndarray,
    ) -> None:
        self._losses, self._fold = losses, fold
        start, bounds, likely, whole, cheap = map(np.array, zip(*unknowns, strict=True))
        self._bounds, self._likely, self._is_whole = bounds.T, likely.T, whole
        self._tried: list[_Tried] = []
        self.best = self._try(start.astype(float), ~whole)
        if cheap.all():
            return
        draws = np.random.default_rng(0).uniform(
            likely[:, 0], likely[:, 1], (STARTS - 1, len(start))
        )
        for drawn in np.where(whole, draws.round(), draws):
            self._keep_if_better(self._try(np.where(cheap, start, drawn), ~whole))
        for _ in range(STARTS):
            before = self.best
            for place in np.flatnonzero(~cheap).tolist():
                scan = [self._try(values, cheap) for values in self._along(place)]
                if self._keep_if_better(min(scan, key=lambda each: each.losses.sum())):
                    self.best = self._try(self.best.values, ~whole)
            if self.best is before:
                break

    def without(self, fold: int) -> np.ndarray:
        """Return the best values for the other folds."""
        points = [self.best, *self._tried]
        losses = np.array([each.losses.sum() - each.losses[fold] for each in points])
        start = points[np.argmax(losses < losses.min() + GAIN)].values
        return self._descend(start, ~self._is_whole, self._fold != fold)

    def _keep_if_better(self, tried: _Tried) -> bool:
        if is_better := tried.losses.sum() < self.best.losses.sum() - GAIN:
            self.best = tried
        return is_better

    def _along(self, place: int) -> np.ndarray:
        """Return copies of the best values, in which one runs over its likely range."""
        low, high = self._likely[:, place]
        grid = np.linspace(low, high, GRID)
        if self._is_whole[place]:
            near = self.best.values[place] + np.arange(-3, 4)
            grid = np.unique(np.r_[grid.round(), near].clip(*self._bounds[:, place]))
        return np.where(np.arange(len(self._is_whole)) == place, grid[:, None], self.best.values)

    def _try(self, start: np.ndarray, moves: np.ndarray) -> _Tried:
        values = self._descend(start, moves, slice(None))
        self._tried.append(_Tried(values, np.bincount(self._fold, self._losses(values))))
        return self._tried[-1]

    def _descend(
        self, start: np.ndarray, moves: np.ndarray, counted: np.ndarray | slice
    ) -> np.ndarray:
        """Return the local minimum over the values that are marked in `moves`.

        SLSQP works in units of standard errors, which the outer product of the observations'
        gradients gives. Near a minimum, as each fold begins, it then needs only a few steps.
        """
        (low, high), (least, most) = self._bounds[:, moves], self._likely[:, moves]

        def gradients(values: np.ndarray) -> np.ndarray:
            steps = STEP * np.maximum(abs(values[moves]), (most - least) / 10)
            steps[values[moves] + steps > high] *= -1
            here, nudged = self._losses(values), values + steps[:, None] * np.eye(len(start))[moves]
            return (np.array([*map(self._losses, nudged)]) - here)[:, counted] / steps[:, None]

        slopes = gradients(start)
        curvature = slopes @ slopes.T
        curvature += np.diag(1e-9 * np.diag(curvature) + (most - least) ** -2.0)
        units = linalg.inv(linalg.cholesky(curvature))

        def at(point: np.ndarray) -> np.ndarray:
            values = start.copy()
            values[moves] = (start[moves] + units @ point).clip(low, high)
            return values

        def loss(point: np.ndarray) -> float:
            return self._losses(at(point))[counted].sum()

        origin, bounded = np.zeros(len(units)), np.isfinite(low) | np.isfinite(high)
        room = (low - start[moves])[bounded], (high - start[moves])[bounded]
        found = optimize.minimize(
            loss,
            origin,
            jac=lambda point: gradients(at(point)).sum(axis=1) @ units,
            method="SLSQP",
            constraints=optimize.LinearConstraint(units[bounded], *room),
            options={"ftol": PRECISION},
        )
        return at(found.x) if found.fun <= loss(origin) else start
