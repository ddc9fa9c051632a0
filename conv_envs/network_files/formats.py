"""Tell a file's format. Downloads are so often misnamed that content counts before the name."""

import codecs
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import BinaryIO

import numpy as np

from conv_envs.frames import FrameText
from conv_envs.network_files import archives, matrices, source
from conv_envs.network_files.adjacency import read_adjacency
from conv_envs.network_files.declared import read_adjacency_list, read_node_link
from conv_envs.network_files.edge_list import read_edge_list
from conv_envs.network_files.gml import read_gml
from conv_envs.network_files.listing import ListedGraph, listed
from conv_envs.network_files.pajek import read_pajek
from conv_envs.network_files.table import TextTable
from conv_envs.network_files.workbooks import sheet_table
from conv_envs.network_files.xml_graphs import read_xml
from conv_envs.read_options import REPEATS, ReadOptions
from conv_envs.ties import counts_repeats, not_a_weight, times_of, weights_of
from conv_envs.validation import InputError

_COMMENTS = rb"(?:\s++|[#%][^\r\n]*+)*+"
_GML_HEADING = _COMMENTS + rb'\w++\s++(?:"[^"]*+"|[\d.]++)'

# How each format begins.
_READERS = {
    rb"\s*<(\?xml|!|(\w+:)?(graphml|gexf|html)\b)|(\xff\xfe|\xfe\xff\0)<": read_xml,
    rb"MATLAB \d\.\d MAT-file": matrices.read_mat,
    rb"\s*%+ ?MatrixMarket": matrices.read_matrix_market,
    _COMMENTS + rb"(\*(network|arcs|edges)\b|(.{0,999}[\r\n]\s*+)?\*vertices\b)": read_pajek,
    rb"(?:%b){0,9}%bgraph\s*\[" % (_GML_HEADING, _COMMENTS): read_gml,
    rb'\s*(\{\s*["}]|\[\s*[\[{"])': read_node_link,
}
_READERS_BY_SUFFIX = {".gml": read_gml, ".json": read_node_link, ".adjlist": read_adjacency_list}

_NOT_READ = {
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|.{257}ustar[ \0]|PK\x03\x04": "a tar or another archive",
    rb"\xd0\xcf\x11\xe0": "an Excel workbook in the old .xls format",
    rb"MATLAB 7\.3": "MATLAB's format 7.3 (save it with -v7)",
    rb"\x93NUMPY": "a .npy file (save it with numpy.savez)",
    rb"\x80[\x02-\x05]": "a pickle",
    _COMMENTS + rb"(strict )?(di)?graph\b[^\n{]*+\s*+\{": "DOT",
    _COMMENTS + rb"nodedef>": "GDF",
    _COMMENTS + rb"dl[\s,]+(n\w*\s*=|n \d|format)": "UCINET DL",
    rb"(?:c\b[^\r\n]*+|\s++)*+p [a-z]+ \d+ \d+": "DIMACS",
}
_NOT_READ_BY_SUFFIX = {".graph": "METIS", ".metis": "METIS", ".lgl": "LGL", ".tgf": "TGF"}
_POINTER = rb"version https://git-lfs\.|(\.\./)*(\.git)?/annex/objects/"
_ZIP = b"PK\x03\x04"


def read(given: Path | FrameText, options: ReadOptions) -> ListedGraph:
    """Read a file in any format, or a data frame."""
    if isinstance(given, FrameText):
        return _from_table(_frame_table(given), options)
    with source.opened(given) as file:
        if not (data := _zip_data(file)):
            return _parse(given.name, file, options)
    if archives.is_workbook(data):
        return _from_table(sheet_table(data), options)
    files = [(name, io.BytesIO(member)) for name, member in sorted(archives.unzipped(data))]
    names = [name for name, _ in files]
    if names and all(name.endswith(".npy") for name in names):
        return _as_asked(matrices.read_npz(data), options)
    if names == ["edges.csv", "nodes.csv"]:
        nodes = TextTable(source.as_utf8(files[1][1], options.encoding))
        return archives.with_nodes(_parse(*files[0], options), nodes)
    if len(files) != 1:
        raise InputError(f"a zip should hold one network, and this holds {listed(names) or 'none'}")
    return _parse(*files[0], options)


@contextmanager
def opened_table(
    given: Path | FrameText,
    encoding: str | None,
    keys: Sequence[str] = ("id",),
    has_free_text: bool = False,
) -> Iterator[TextTable]:
    """Open a data frame, delimited text, or the sheet that has a column of one of the `keys`."""
    if isinstance(given, FrameText):
        yield _frame_table(given)
        return
    with source.opened(given, is_network=False) as file:
        if (data := _zip_data(file)) and archives.is_workbook(data):
            yield sheet_table(data, keys)
        else:
            _checked_start(file)
            yield TextTable(source.as_utf8(file, encoding), has_free_text=has_free_text)


def _frame_table(frame: FrameText) -> TextTable:
    return TextTable(io.BytesIO(frame.data), is_clean=True, has_header=frame.has_header)


def _zip_data(file: BinaryIO) -> bytes:
    return _ZIP + file.read() if file.read(4) == _ZIP else b""


def _begins(start: bytes, pattern: bytes) -> bool:
    return bool(re.match(pattern, start, re.IGNORECASE | re.DOTALL))


def _checked_start(file: BinaryIO) -> bytes:
    """Return a file's first bytes, unless they show that it can't be read."""
    file.seek(0)
    start = file.read(2**20).removeprefix(codecs.BOM_UTF8)
    file.seek(0)
    if _begins(start, _POINTER):
        raise InputError(
            "this is a pointer that Git LFS or git-annex left in place of the file. "
            "Download the file itself, as with `git lfs pull`"
        )
    for pattern, kind in _NOT_READ.items():
        if _begins(start, pattern):
            raise source.not_read(kind)
    return start


def _parse(name: str, file: BinaryIO, options: ReadOptions) -> ListedGraph:
    start = _checked_start(file)
    if options.encoding is not None and not start.startswith(b"MATLAB"):
        start = _checked_start(file := source.as_utf8(file, options.encoding))
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    if pattern := next((each for each in _READERS if _begins(start, each)), None):
        reader = _READERS[pattern]
    elif suffix == ".mtx" and _begins(start, _COMMENTS + rb"\d+[ \t]+\d+[ \t]+\d+\s"):
        reader = matrices.read_matrix_market
    elif options.ids or suffix not in _READERS_BY_SUFFIX | _NOT_READ_BY_SUFFIX:
        return _from_table(TextTable(file), options)
    elif suffix in _READERS_BY_SUFFIX:
        reader = _READERS_BY_SUFFIX[suffix]
    else:
        raise source.not_read(f"{_NOT_READ_BY_SUFFIX[suffix]}, to judge by its name")
    return _as_asked(reader(file.read().removeprefix(codecs.BOM_UTF8)), options)


def _from_table(table: TextTable, options: ReadOptions) -> ListedGraph:
    matrix = None if options.ids else read_adjacency(table, options.weight is not None)
    return _as_asked(matrix, options) if matrix else read_edge_list(table, options)


def _as_asked(listing: ListedGraph, options: ReadOptions) -> ListedGraph:
    """Take the weights and times that the user asked for, in a format other than an edge list."""
    weight, time = (name and name.lower() for name in (options.weight, options.time))
    if options.ids:
        raise InputError(f"--columns is for edge lists, and this is a {listing.format} file")
    listing.counts_repeats = counts_repeats(listing.edges or [], weight)
    weight = None if listing.counts_repeats else weight
    if listing.edges is not None:
        listing.weights = weights_of(listing.edges, weight)
        listing.times, listing.timed = times_of(listing.edges, options._replace(time=time))
        if time is not None:
            listing.notes.append(f"times from {options.time!r:.40}")
    elif options.needs_times:
        raise options.no_times(f"no times are read from this format ({listing.format})")
    elif listing.counts_repeats and "matrix" in listing.format.lower():
        raise InputError(f"a matrix has no {REPEATS} to count. For its cells, say --weight weight")
    elif weight is not None:
        if listing.weights is None:
            raise InputError(f"--weight finds no weights in this format ({listing.format})")
        if weight != "weight":
            raise InputError(f"this format ({listing.format}) has no names, so say --weight weight")
        if len(bad := np.flatnonzero(np.isinf(listing.weights))):
            ends = listing.labels[listing.sources[bad[0]]], listing.labels[listing.targets[bad[0]]]
            raise not_a_weight(ends, np.inf)
    if weight is None and listing.weights is not None and (listing.weights == 1).all():
        listing.weights = None
    return listing
