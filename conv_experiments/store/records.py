"""A run's result as a row of the store, with its history thinned."""

import json
import zlib
from functools import cache
from importlib import metadata
from typing import NamedTuple, Self

import numpy as np

from conv_agents.result import History, Result
from conv_envs.metrics import LocalConventions

# Every time up to 64, then 16 for each doubling. All runs share it, so their curves line up.
TIME_GRID = np.concatenate([np.arange(64), np.round(2 ** np.arange(6, 40, 1 / 16))]).astype(int)


class Record(NamedTuple):
    """A finished run."""

    run: int
    seed: int | None  # None where an outside trainer gave none
    version: str
    t80: int | None
    t90: int | None
    limit: int
    adoption: float
    efficacy: float
    specificity: float | None
    convention: str  # the choice for each concept, with spaces between
    measured_agents: int
    agreement: float
    groups: int
    largest_groups: str
    committed_at: int | None
    t_takeover: int | None
    plays: int
    seconds: float
    learned: str  # the learner's findings, as JSON
    history: bytes

    @classmethod
    def of(cls, result: Result, run: int, seed: int | None) -> Self:
        return cls(
            run=run,
            seed=seed,
            version=package_version(),
            t80=_whole(result.t80),
            t90=_whole(result.t90),
            limit=int(result.limit),
            adoption=float(result.adoption),
            efficacy=float(result.efficacy),
            specificity=None if result.specificity is None else float(result.specificity),
            convention=" ".join(map(str, result.convention)),
            measured_agents=int(result.measured_agents),
            agreement=float(result.local.agreement),
            groups=int(result.local.groups),
            largest_groups=" ".join(map(str, result.local.largest)),
            committed_at=_whole(result.committed_at),
            t_takeover=_whole(result.t_takeover),
            plays=int(result.plays),
            seconds=float(result.seconds),
            learned=json.dumps({name: float(value) for name, value in result.learned.items()}),
            history=pack_history(result),
        )

    def result(self, game: str, observed: tuple[str, ...]) -> Result:
        """The result again, with the thinned history."""
        return Result(
            game=game,
            observed=observed,
            limit=self.limit,
            t80=self.t80,
            t90=self.t90,
            adoption=self.adoption,
            efficacy=self.efficacy,
            specificity=self.specificity,
            convention=numbers(self.convention),
            measured_agents=self.measured_agents,
            local=LocalConventions(self.agreement, self.groups, numbers(self.largest_groups)),
            committed_at=self.committed_at,
            t_takeover=self.t_takeover,
            plays=self.plays,
            seconds=self.seconds,
            history=unpack_history(self.history),
            learned=json.loads(self.learned),
        )


class Failure(NamedTuple):
    """A run that raised. It says nothing about convergence."""

    run: int
    error: str  # one line
    traceback: str = ""


@cache
def package_version() -> str:
    return metadata.version("convention-zoo")


def numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split()))


def _whole(time: int | None) -> int | None:
    return None if time is None else int(time)  # SQLite would take a NumPy integer for bytes


def pack_history(result: Result) -> bytes:
    """Keep the grid's times, the crossings and both ends, as four rows of little-endian doubles."""
    history, time = result.history, result.history.time
    events = [result.t80, result.t90, result.committed_at]
    if result.committed_at is not None and result.t_takeover is not None:
        events.append(result.committed_at + result.t_takeover)
    wanted = np.concatenate([TIME_GRID, [event for event in events if event is not None]])
    kept = np.zeros(len(time), bool)
    if len(time):
        kept[np.minimum(np.searchsorted(time, wanted), len(time) - 1)] = True
    table = np.full((4, np.count_nonzero(kept)), np.nan, "<f8")
    table[:3] = time[kept], history.adoption[kept], history.efficacy[kept]
    if history.specificity is not None:
        table[3] = history.specificity[kept]
    return zlib.compress(table.tobytes(), 1)


def unpack_history(packed: bytes) -> History:
    time, adoption, efficacy, specificity = np.frombuffer(zlib.decompress(packed), "<f8").reshape(
        4, -1
    )
    measured = not np.isnan(specificity).all()
    return History(time.astype(np.int64), adoption, efficacy, specificity if measured else None)
