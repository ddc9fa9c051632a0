"""From a path to a network: tell the format, parse it, and account for every entry."""

import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from conv_envs.network import Network
from conv_envs.network_files.adjacency import read_adjacency
from conv_envs.network_files.columns import Columns, check_columns
from conv_envs.network_files.edge_list import read_edge_list
from conv_envs.network_files.gml import read_gml
from conv_envs.network_files.matrix_market import read_matrix_market
from conv_envs.network_files.pajek import read_pajek
from conv_envs.network_files.report import Listing, NetworkFile
from conv_envs.network_files.source import FORMATS, check_nodes, check_text, read_bytes
from conv_envs.network_files.table import Table
from conv_envs.network_files.xml_graphs import read_xml
from conv_envs.validation import InputError

logger = logging.getLogger("conv_envs.network_files")

# How files begin, after any comments. Downloads are so often misnamed that content comes first.
_XML = re.compile(rb"\s*<(\?xml|!|(\w+:)?(graphml|gexf|html)\b)|(\xff\xfe|\xfe\xff\0)<", re.I)
_BANNER = re.compile(rb"\s*%+ ?MatrixMarket", re.I)
_COMMENTS = rb"(?:\s++|[#%][^\r\n]*+)*+"
_PAJEK = re.compile(_COMMENTS + rb"\*(vertices|network|arcs|edges)\b", re.I)
_GML = re.compile(
    rb'(?:%b\w++\s++(?:"[^"]*+"|[\d.]++)){0,9}%bgraph\s*\[' % (_COMMENTS, _COMMENTS), re.I
)
_FOREIGN = re.compile(
    _COMMENTS
    + rb'(\{\s*"|\[\s*[\[{"]|(strict )?(di)?graph\b[^\n{]*+\s*+\{|nodedef>|dl[\s,]+n\w*\s*=)',
    re.I,
)
_FOREIGN_SUFFIXES = {".adjlist", ".dl", ".dot", ".gdf", ".gv", ".json", ".lgl", ".metis", ".tgf"}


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
    file, chosen = Path(path), check_columns(columns)
    try:
        return _build(file, _parse(read_bytes(file), file, chosen))
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _parse(data: bytes, path: Path, columns: Columns | None) -> Listing:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if _XML.match(data):
        reader = read_xml
    else:
        check_text(data)
        if _PAJEK.match(data):
            reader = read_pajek
        elif _GML.match(data) or suffix == ".gml":
            reader = read_gml
        elif _BANNER.match(data) or (suffix == ".mtx" and _starts_with_sizes(data)):
            reader = read_matrix_market
        elif not columns and (_FOREIGN.match(data) or suffix in _FOREIGN_SUFFIXES):
            raise InputError(f"this format can't be read. Allowed: {FORMATS}")
        else:
            table = Table(data)
            return (None if columns else read_adjacency(table)) or read_edge_list(table, columns)
    listing = reader(data)
    if columns:
        raise InputError(f"--columns is for edge lists, and this is a {listing.format} file")
    return listing


def _starts_with_sizes(data: bytes) -> bool:
    return bool(re.match(_COMMENTS + rb"\d+[ \t]+\d+[ \t]+\d+\s", data))


def _build(path: Path, listing: Listing) -> NetworkFile:
    check_nodes(len(listing.labels))
    sources, targets = np.asarray(listing.sources), np.asarray(listing.targets)
    network = Network(listing.labels, sources, targets)
    if not network.n_edges:
        raise InputError("there is no edge between two different nodes")
    self_loops = len(np.unique(sources[sources == targets]))
    file = NetworkFile(
        path=path,
        network=network,
        format=listing.format,
        self_loops=self_loops,
        repeats=len(sources) - self_loops - network.n_edges,
        ignored=tuple(dict.fromkeys(listing.ignored)),
        notes=tuple(listing.notes),
    )
    network.report = file.describe()
    return file
