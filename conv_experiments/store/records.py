"""A run's result as the store keeps it: named values, and a thinned history."""

import json
import math
from functools import cache
from importlib import metadata
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

import numpy as np

from conv_agents.measurement.recorded import REWARD_COLUMN
from conv_agents.training.result import Result
from conv_envs.game.metrics import THRESHOLD, LocalConventions
from conv_envs.game.registry import as_game
from conv_envs.game.spec import GameSpec
from conv_envs.validation import InputError
from conv_experiments.columns import single_values
from conv_experiments.store.histories import (
    measured_part,
    pack_history,
    shares_apart,
    unpack_history,
)


class Record(SimpleNamespace):
    """A finished run, with an attribute for each single value of its `Result`.

    So a new field there, or a game's own metric, is stored with no change here. `of` names the
    other attributes. A field that is newer than a stored run reads as None.

    Attributes:
        means: as `Result.means`, with None for NaN. It is empty for a run from before those.
    """

    @classmethod
    def of(cls, result: Result, run: int, seed: int | None, every: int | None = None) -> Self:
        """Return the record of a result, as the run with this number and seed.

        Its history keeps `every` so-many-th unit of time, or by default ever fewer.
        """
        values: dict[str, Any] = {"run": run, "seed": seed, "version": package_version()}
        for name, kind in single_values(Result).items():
            value = getattr(result, name)
            values[name] = value if value is None or type(value) is kind else kind(value)
        values.update(
            seed=seed,
            convention=" ".join(map(str, result.convention)),
            agreement=float(result.local.agreement),
            groups=int(result.local.groups),
            largest_groups=" ".join(map(str, result.local.largest)),
            learned=json.dumps(result.learned) if result.learned else "{}",
            means={name: None if math.isnan(x) else x for name, x in result.means.items()},
            history=pack_history(result, every),
        )
        if taken := sorted(result.metrics.keys() & values):
            raise InputError(
                f"the game's metric {taken[0]!r} needs another name: every run has one"
            )
        return cls(**values, **result.metrics)

    @classmethod
    def stored(cls, values: dict[str, Any], history: bytes) -> Self:
        """Return the record that has these stored values and this packed history."""
        missing = dict.fromkeys(single_values(Result)) | {"burn_in": 0, "means": {}}
        return cls(**missing | with_threshold(values), history=history)

    def values(self) -> dict[str, Any]:
        """Return everything but the history."""
        values = vars(self).copy()
        del values["history"]
        return values

    def outcome(self) -> str:
        """Return what a replay must repeat, as text in which NaN equals NaN. Needs the history."""
        measured = self.values() | dict.fromkeys(("run", "seed", "version", "seconds"))
        # Older runs have neither shares nor rewards, and must still replay.
        measured |= {"burn_in": self.burn_in or None, "means": self._split_means()[2] or None}
        known = {name: value for name, value in measured.items() if value is not None}
        return json.dumps(known, sort_keys=True) + measured_part(self.history).hex()

    def result(
        self, game: GameSpec | str, observed: tuple[str, ...], target: tuple[int, ...] | None = None
    ) -> Result:
        """Return the result again, with the thinned history, and without the game's settings."""
        game = as_game(game)
        own = vars(self).keys() & game.metrics
        shares, reward, recorded = self._split_means()
        return Result(
            **{name: getattr(self, name) for name in single_values(Result)},
            game=game.name,
            observed=observed,
            target=target,
            convention=numbers(self.convention),
            local=LocalConventions(self.agreement, self.groups, numbers(self.largest_groups)),
            history=unpack_history(self.history),
            shares=np.array(shares) if shares else None,
            reward=reward,
            recorded=recorded,
            learned=json.loads(self.learned),
            metrics={
                name: getattr(self, name) for name in own if name not in single_values(Result)
            },
        )

    def _split_means(self) -> tuple[list[float], float | None, dict[str, float]]:
        """Return the mean shares in order, the mean reward, and the recorded means by name."""
        means = {name: math.nan if x is None else x for name, x in self.means.items()}
        reward = means.pop(REWARD_COLUMN, None)
        shares, recorded = shares_apart(means)
        return shares, reward, recorded

    def _replace(self, **changes: Any) -> Self:
        return type(self)(**vars(self) | changes)


def with_threshold(values: dict[str, Any]) -> dict[str, Any]:
    """Return a run's values with `time` and `threshold`.

    Runs from before those were decided at 90%.
    """
    return values if "time" in values else values | {"threshold": THRESHOLD, "time": values["t90"]}


class Failure(NamedTuple):
    """A run that raised, or that was lost to damage. It says nothing about convergence."""

    run: int
    error: str  # one line
    traceback: str = ""


@cache
def package_version() -> str:
    """Return the installed version of Convention Zoo."""
    return metadata.version("convention-zoo")


def numbers(text: str) -> tuple[int, ...]:
    """Return the whole numbers in a text that has spaces between them."""
    return tuple(map(int, text.split()))
