"""From a path to a network."""

import os
from collections.abc import Sequence
from pathlib import Path

from conv_envs.network import Network, logger
from conv_envs.network_files.isolation import in_new_process, polars_at_forks
from conv_envs.network_files.report import NetworkFile
from conv_envs.validation import InputError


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
    if any(polars_at_forks):
        return in_new_process(read_network, Path(path), columns)
    from conv_envs.network_files import formats  # which imports polars

    try:
        return NetworkFile.of(Path(path), formats.read(Path(path), columns))
    except InputError as error:
        raise InputError(f"{Path(path)}: {error}") from None
