"""Edge lists: SNAP, KONECT, SocioPatterns, and edge tables from Gephi, R, pandas or Excel."""

import re
from array import array
from collections.abc import Sequence

import numpy as np

from conv_envs.network_files import edge_checks
from conv_envs.network_files.columns import Columns
from conv_envs.network_files.headers import names_two_kinds
from conv_envs.network_files.labels import TwoMode, two_mode_note
from conv_envs.network_files.layout import Layout, find_layout
from conv_envs.network_files.report import Listing, listed
from conv_envs.network_files.scanner import scan
from conv_envs.network_files.table import Table
from conv_envs.validation import InputError

MIN_SCANNED_BYTES = 2**20  # below this, plain Python is done before a kernel has loaded


def read_edge_list(table: Table, columns: Columns | None) -> Listing:
    layout = find_layout(table, columns)
    comments = list(table.comments)
    scanned = scan(table, layout) if len(table.data) >= MIN_SCANNED_BYTES else None
    labels, ends = scanned or _read_rows(table, layout, comments)
    listing = Listing("edge list", labels, ends[0], ends[1], _ignored(table, layout))
    edge_checks.check_exponents(layout, listing)
    if layout.konect:
        listing.format = "KONECT edge list"
    if layout.header or layout.pair != (0, 1):
        listing.notes.append(f"ids from {_columns(layout, layout.pair)}")
    if layout.konect == "bip" or (
        layout.names
        and max(layout.pair) < len(layout.names)
        and names_two_kinds(*(layout.names[place] for place in layout.pair))
        and np.isin(ends[0], ends[1]).any()
    ):
        _split_modes(listing, ends)
    edge_checks.check_comments(table, layout, comments)
    edge_checks.check_number_styles(layout)
    edge_checks.check_labels(layout, listing)
    edge_checks.check_second_header(layout)
    edge_checks.check_total_row(table, layout)
    edge_checks.check_first_row(table, layout, listing)
    edge_checks.check_all_pairs(table, layout, listing)
    edge_checks.check_promises(table, layout, listing)
    return listing


def _read_rows(
    table: Table, layout: Layout, comments: list[str]
) -> tuple[Sequence[str], np.ndarray]:
    """The labels in order of first appearance, and their numbers in two rows."""
    numbers: dict[str, int] = {}
    ends = array("i")
    one, other = layout.pair
    for row in table.rows(layout.after, comments):
        if row == layout.header:  # files that were joined end to end
            continue
        if len(row) != layout.width:
            edge_checks.check_odd_row(table, layout, row)
        if not row[one] or not row[other]:
            raise InputError(f"line {table.line} has an empty cell where a node id should be")
        ends.append(numbers.setdefault(row[one], len(numbers)))
        ends.append(numbers.setdefault(row[other], len(numbers)))
    for label in numbers:
        if "\n" in label:
            raise InputError(f"the label {label!r:.40} spans lines. Is a quote missing?")
    return list(numbers), np.array(ends, np.int32).reshape(-1, 2).T


def _split_modes(listing: Listing, ends: np.ndarray) -> None:
    """Make the ids of the second column different nodes from those of the first."""
    codes = (2 * ends.T + np.array([0, 1], np.int32)).ravel()
    first_seen = np.full(2 * len(listing.labels), len(codes))
    np.minimum.at(first_seen, codes, np.arange(len(codes)))
    nodes = np.argsort(first_seen)[: np.count_nonzero(first_seen < len(codes))]
    number = np.empty(len(first_seen), np.int32)
    number[nodes] = np.arange(len(nodes))
    listing.sources, listing.targets = number[codes[::2]], number[codes[1::2]]
    listing.labels = TwoMode(listing.labels, nodes).listed_if_few()
    on_right = int(np.count_nonzero(nodes & 1))
    listing.notes.append(two_mode_note(len(nodes) - on_right, on_right))


def _ignored(table: Table, layout: Layout) -> list[str]:
    is_undirected = layout.konect in ("sym", "bip") or any(
        re.match(r"#\s*undirected", comment, re.IGNORECASE) for comment in table.comments
    )
    ignored = [] if is_undirected else ["direction"]
    width = max(layout.width, *map(len, layout.edges))
    others = [place for place in range(width) if place not in layout.pair]
    if others and layout.konect:
        ignored += ["weights", "times"][: len(others)]
    elif others:
        ignored.append(_columns(layout, others) + ("" if layout.names else " (weights, times...)"))
    if table.has_tails:
        ignored.append("attributes or remarks after the ids")
    if table.titles:
        ignored.append("the title above the header")
    return ignored


def _columns(layout: Layout, places: Sequence[int]) -> str:
    noun = "column" if len(places) == 1 else "columns"
    if all(place < len(layout.names) and layout.names[place] for place in places):
        return f"{noun} {listed([layout.names[place] for place in places])}"
    return f"{noun} {listed([str(place + 1) for place in places])}".replace("'", "")
