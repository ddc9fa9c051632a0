"""From a file or a data frame to a network."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from conv_envs.frames import FrameText, unframed
from conv_envs.network import Network, logger
from conv_envs.network_files.isolation import in_new_process, polars_at_forks
from conv_envs.network_files.report import NetworkFile
from conv_envs.read_options import ReadOptions
from conv_envs.validation import InputError

Source = Path | FrameText
Found = TypeVar("Found")


def load_network(
    path: Any,
    columns: Sequence[str | int] | None = None,
    *,
    weight: str | int | None = None,
    time_column: str | int | Sequence[str | int] | None = None,
    time_format: str | None = None,
    encoding: str | None = None,
    nodes: Any = None,
) -> Network:
    """Read a network, and log what it held. That line is also the network's `report`.

    Args:
        path: the path of a file, or a pandas or polars data frame.
        columns: an edge list's two id columns, by name or counted from 1.
        weight: the column or edge attribute with a weight for every edge. "weight" stands for
            the format's own, and "repeats" for each pair's number of rows or contacts.
        time_column: the same for times, where "time" stands for the format's own. A time may be
            in several columns, as in ("date", "time").
        time_format: how dates are written, as in `strptime`.
        encoding: the name of the Python codec for text that is not UTF-8.
        nodes: a file or a data frame with a row for each node, which is joined by id.
    """
    times: dict[str, Any] = {"time_column": time_column, "time_format": time_format}
    file = read_network(path, columns, weight=weight, encoding=encoding, nodes=nodes, **times)
    logger.info("%s", file.network.report)
    return file.network


def read_network(
    path: Any,
    columns: Sequence[str | int] | None = None,
    *,
    weight: str | int | None = None,
    time_column: str | int | Sequence[str | int] | None = None,
    time_format: str | None = None,
    encoding: str | None = None,
    nodes: Any = None,
) -> NetworkFile:
    """Read as `load_network` does, with an account of what was merged, dropped and ignored."""
    options = ReadOptions.checked(
        columns, weight=weight, time_column=time_column, time_format=time_format, encoding=encoding
    )
    file = read_file(path, options)
    if nodes is not None:
        network, note = with_node_table(file.network, nodes, encoding)
        file = replace(file, network=network, notes=(*file.notes, note))
    return file


def read_file(path: Any, options: ReadOptions) -> NetworkFile:
    """Read the network in a file or a data frame."""
    return read_safely(_read, _source(path, "a network file"), options.as_text())


def with_node_table(network: Network, nodes: Any, encoding: str | None) -> tuple[Network, str]:
    """Join a table of nodes to a network. Return the result, and the note that its report gains."""
    source = _source(nodes, "a table of nodes")
    network, note = read_safely(_join, source, network, encoding)
    note = f"from {source.name}: {note}"
    network.report = "; ".join(filter(None, [network.report, note]))
    return network, note


def _source(given: Any, kind: str) -> Source:
    if isinstance(given := unframed(given), FrameText):
        return given
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"{kind} should be given by its path, or as a frame (got {given!r:.80})")
    return Path(given)


def read_safely(read: Callable[..., Found], source: Source, *others: object) -> Found:
    """Call a reader in a process where polars works, and name the source in its errors."""
    try:
        if any(polars_at_forks):
            return in_new_process(read, source, *others)
        return read(source, *others)
    except InputError as error:
        name = source if isinstance(source, Path) else source.name
        raise InputError(f"{name}: {error}") from None


def _read(source: Source, options: ReadOptions) -> NetworkFile:
    from conv_envs.network_files import formats  # which imports polars

    path = source if isinstance(source, Path) else Path(source.name)
    return NetworkFile.of(path, formats.read(source, options), options)


def _join(source: Source, network: Network, encoding: str | None) -> tuple[Network, str]:
    from conv_envs.network_files import formats, node_table

    with formats.opened_table(source, encoding) as table:
        return node_table.joined(network, table)
