"""From a path to a network."""

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from conv_envs.network import Network, logger
from conv_envs.network_files.report import NetworkFile
from conv_envs.validation import InputError

# polars' threads don't survive a fork, and a child that uses it then waits for them for ever.
_polars_at_forks: list[bool] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _polars_at_forks.append("polars" in sys.modules))

_READER = """
import pickle, sys
sys.path, path, columns = pickle.load(sys.stdin.buffer)
from conv_envs.network_files.reading import InputError, read_network
try:
    pickle.dump(read_network(path, columns), sys.stdout.buffer)
except InputError as error:
    pickle.dump(error, sys.stdout.buffer)
"""


def load_network(
    path: str | os.PathLike[str], columns: Sequence[str | int] | None = None
) -> Network:
    """Read a network file, and log what it held. That line is also the network's `report`.

    `columns` gives an edge list's two id columns, by name or counted from 1.
    """
    network = read_network(path, columns).network
    logger.info("%s", network.report)
    return network


def read_network(
    path: str | os.PathLike[str], columns: Sequence[str | int] | None = None
) -> NetworkFile:
    """Read a network file, with an account of what was merged, dropped and ignored."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a network file should be given by its path (got {path!r:.80})")
    if any(_polars_at_forks):
        return _read_in_new_process(Path(path), columns)
    from conv_envs.network_files import formats  # which imports polars

    try:
        return NetworkFile.of(Path(path), formats.read(Path(path), columns))
    except InputError as error:
        raise InputError(f"{Path(path)}: {error}") from None


def _read_in_new_process(path: Path, columns: Sequence[str | int] | None) -> NetworkFile:
    request = pickle.dumps((sys.path, path, columns))
    answer = pickle.loads(subprocess.check_output([sys.executable, "-Pc", _READER], input=request))
    if isinstance(answer, InputError):
        raise answer
    return answer
