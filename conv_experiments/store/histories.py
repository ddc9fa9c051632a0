"""A run's history as the store keeps it: thinned, and compressed.

The bytes are a zlib stream of four rows of little-endian doubles: time, adoption, efficacy and
specificity. If the learner logged figures, a second stream follows: their names as a line of JSON,
and then a row for each. If the run has series whose means are columns, that stream is there even
without figures, and a third of the same form follows, with the names of those columns.
"""

import json
import zlib
from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from conv_agents.measurement.recorded import REWARD_COLUMN
from conv_agents.training.result import History, Result, share_name

# Every time up to 64, then 16 for each doubling. All runs share it, so their curves line up.
TIME_GRID = np.concatenate([np.arange(64), np.round(2 ** np.arange(6, 40, 1 / 16))]).astype(int)
_ALL_KEPT_UP_TO = 64

Value = TypeVar("Value")


def pack_history(result: Result, every: int | None = None) -> bytes:
    """Return a result's history, compressed, and thinned to the grid or to `every` so-many-th."""
    history = result.history
    kept = _kept(result) if every is None else _multiples(history.time, every)
    time = history.time[kept]
    table = np.empty((4, len(time)), "<f8")
    table[0], table[1], table[2] = time, history.adoption[kept], history.efficacy[kept]
    table[3] = np.nan if history.specificity is None else history.specificity[kept]
    packed = _compressed(table.tobytes())
    if history.logs:
        places = np.arange(len(history.time))[kept]
        packed += _packed_rows({name: latest_logged(x, places) for name, x in history.logs.items()})
    if series := averaged_series(history):
        packed += b"" if history.logs else _NO_LOGS
        packed += _packed_rows({name: values[kept] for name, values in series.items()})
    return packed


def averaged_series(history: History) -> dict[str, np.ndarray]:
    """Return the series whose means are columns, by the names of those."""
    shares = () if history.shares is None else history.shares.T
    reward = {} if history.reward is None else {REWARD_COLUMN: history.reward}
    return reward | {share_name(action): x for action, x in enumerate(shares)} | history.recorded


def _multiples(time: np.ndarray, every: int) -> np.ndarray:
    """Which entries to keep: those at a multiple of `every`, and both ends."""
    kept = time % every == 0
    kept[:1] = kept[-1:] = True
    return kept


def _kept(result: Result) -> np.ndarray | slice:
    """Which entries to keep: the grid's times, the crossings and both ends."""
    time = result.history.time
    if not len(time) or time[-1] <= _ALL_KEPT_UP_TO:
        return slice(None)
    events = [result.t80, result.t90, result.time, result.committed_at]
    if result.committed_at is not None and result.t_takeover is not None:
        events.append(result.committed_at + result.t_takeover)
    grid = TIME_GRID[: TIME_GRID.searchsorted(time[-1]) + 1]
    wanted = np.concatenate([grid, [event for event in events if event is not None]])
    kept = np.zeros(len(time), bool)
    kept[time[:-1].searchsorted(wanted)] = True
    return kept


def latest_logged(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Return the last value logged since the place before, so that thinning misses no rare log."""
    logged = np.where(np.isnan(values), -1, np.arange(len(values)))
    latest = np.maximum.accumulate(logged)[places]
    return np.where(np.diff(latest, prepend=-1) > 0, values[latest], np.nan)


def _compressed(data: bytes) -> bytes:
    # With zlib's usual sizes and codes, getting ready takes longer than packing a short history.
    packer = zlib.compressobj(1, wbits=11, memLevel=5, strategy=zlib.Z_FIXED)
    return packer.compress(data) + packer.flush()


def _packed_rows(rows: dict[str, np.ndarray]) -> bytes:
    table = np.array([*rows.values()], "<f8")
    return _compressed(json.dumps(list(rows)).encode() + b"\n" + table.tobytes())


_NO_LOGS = _packed_rows({})


def _unpacked_rows(stream: bytes, length: int) -> dict[str, np.ndarray]:
    line, _, rows = stream.partition(b"\n")
    names = json.loads(line or "[]")
    return dict(zip(names, np.frombuffer(rows, "<f8").reshape(len(names), length), strict=True))


def _first_stream(packed: bytes) -> tuple[bytes, bytes]:
    """Return the content of the first stream, and the streams after it."""
    reader = zlib.decompressobj()
    content = reader.decompress(packed)
    if not reader.eof:
        raise zlib.error("a history is cut short")
    return content, reader.unused_data


def measured_part(packed: bytes) -> bytes:
    """Return the four rows that every history has. Logs may hold what no replay repeats."""
    return _first_stream(packed)[0]


def unpack_history(packed: bytes) -> History:
    """Return the history that `pack_history` packed."""
    measured, rest = _first_stream(packed)
    logged, rest = _first_stream(rest) if rest else (b"", b"")
    time, adoption, efficacy, specificity = np.frombuffer(measured, "<f8").reshape(4, -1)
    series = _unpacked_rows(rest and zlib.decompress(rest), len(time))
    reward = series.pop(REWARD_COLUMN, None)
    shares, recorded = shares_apart(series)
    return History(
        time.astype(np.int64),
        adoption,
        efficacy,
        None if np.isnan(specificity).all() else specificity,
        _unpacked_rows(logged, len(time)),
        np.column_stack(shares) if shares else None,
        recorded,
        reward,
    )


def shares_apart(by_name: Mapping[str, Value]) -> tuple[list[Value], dict[str, Value]]:
    """Return the values of `share_0`, `share_1` and so on in order, and the others by name."""
    others = dict(by_name)
    shares: list[Value] = []
    while (name := share_name(len(shares))) in others:
        shares.append(others.pop(name))
    return shares, others
