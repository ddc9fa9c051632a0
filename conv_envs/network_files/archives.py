"""A zip of one network, or of Netzschleuder's edges.csv and nodes.csv."""

import codecs
import io
import re
import zipfile
from collections.abc import Callable
from pathlib import PurePosixPath

import numpy as np

from conv_envs.network_files.cells import typed
from conv_envs.network_files.declared import Declared
from conv_envs.network_files.matrices import damage_reported, read_npz
from conv_envs.network_files.report import Listing, listed
from conv_envs.network_files.source import check_size, not_read
from conv_envs.network_files.table import Table
from conv_envs.validation import InputError

_NO_NETWORK = re.compile(r"\.|read.?me|licen[cs]e|citation|gprops\.csv|.*\.(md|html?|pdf|png)$")


def read_zip(data: bytes, parse: Callable[[bytes, str], Listing]) -> Listing:
    with damage_reported("zip"):
        archive = zipfile.ZipFile(io.BytesIO(data))
    members = [member for member in archive.infolist() if member.file_size]
    check_size(sum(member.file_size for member in members), len(data))
    if any(member.compress_type not in (0, zipfile.ZIP_DEFLATED) for member in members):
        raise not_read("a zip with an unusual compression")
    if {"[Content_Types].xml", "content.xml"}.intersection(archive.namelist()):
        raise not_read("a workbook or another office document")
    if members and all(member.filename.endswith(".npy") for member in members):
        return read_npz(data)

    def content(member: zipfile.ZipInfo) -> bytes:
        with damage_reported("zip"), archive.open(member) as stream:
            return stream.read(member.file_size).removeprefix(codecs.BOM_UTF8)

    files = [(PurePosixPath(member.filename).name.lower(), member) for member in members]
    files = [(name, member) for name, member in files if not _NO_NETWORK.match(name)]
    if sorted(name for name, _ in files) == ["edges.csv", "nodes.csv"]:
        edges, nodes = (content(dict(files)[name]) for name in ("edges.csv", "nodes.csv"))
        return _with_nodes(parse(edges, "edges.csv"), Table(nodes))
    if any(name.endswith((".gml", ".graphml", ".gexf", ".net", ".mtx")) for name, _ in files):
        files = [file for file in files if not file[0].endswith(".txt")]  # which describe it
    if len(files) != 1:
        names = listed([member.filename for _, member in files]) or "none"
        raise InputError(f"a zip should hold one network, and this holds {names}. Unpack it")
    name, member = files[0]
    return parse(content(member), name)


def _with_nodes(listing: Listing, table: Table) -> Listing:
    """The table gives the nodes their order, names and attributes, and adds those without edges."""
    rows = [[cell or "" for cell in row[1:]] for row in table.read(table.lines[0] - 1).iter_rows()]
    header = table.commented_names[0] if table.commented_names else rows.pop(0)
    if header[0].lower() not in ("index", "id"):
        raise InputError("the first column of nodes.csv should be named index or id")
    found = Declared(listing.format)
    for row in rows:
        cells = {name: cell for name, cell in zip(header[1:], row[1:], strict=False) if cell}
        name = next((cells[key] for key in cells if key.lower() in ("name", "label")), "")
        found.add_node(row[0], name, {key: typed(cell) for key, cell in cells.items()})
    found.ends = list(listing.labels)
    nodes = found.listing()
    place = {node: place for place, node in enumerate(found.names)}
    places = np.array([place[label] for label in listing.labels], np.int32)
    listing.sources, listing.targets = places[listing.sources], places[listing.targets]
    listing.labels, listing.node_attributes = nodes.labels, nodes.node_attributes
    listing.notes += nodes.notes
    return listing
